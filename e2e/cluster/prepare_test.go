package cluster

import (
	"maps"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/sandbox"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	deploy          = "nvidia.com/gpu.deploy."
	deployDriver    = deploy + "driver"
	deployToolkit   = deploy + "container-toolkit"
	deployPlugin    = deploy + "device-plugin"
	deployGFD       = deploy + "gpu-feature-discovery"
	deployValidator = deploy + "operator-validator"
	deployExporter  = deploy + "dcgm-exporter"
	deployMIG       = deploy + "mig-manager"
	deployDRA       = deploy + "dra-driver"

	prepareNode = "prepare-node"
)

// rhelGPU holds what NFD says of a RHEL 9.6 node with an NVIDIA GPU.
var rhelGPU = labels{nvidiaPresent: "true", osID: "rhel", osVersion: "9.6", osVersion + ".major": "9"}

// seeded returns the label of every operand, which is true unless it is among the exceptions.
func seeded(exceptions labels) labels {
	all := labels{}
	for _, operand := range operands {
		all[operand.label] = "true"
	}
	maps.Copy(all, exceptions)
	return all
}

func TestPrepareNodeSeedsOnlyAbsentAndEmptyLabels(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ before, want labels }{
		"absent": {
			before: labels{},
			want:   seeded(nil),
		},
		"empty and false": {
			before: labels{deployToolkit: "", deployPlugin: "false", deployGFD: ""},
			want:   seeded(labels{deployPlugin: "false"}),
		},
		"nothing to seed": {
			before: seeded(labels{deployToolkit: pausedForDriver, deployPlugin: pausedForMIG, deployGFD: "false"}),
			want:   seeded(labels{deployToolkit: pausedForDriver, deployPlugin: pausedForMIG, deployGFD: "false"}),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := install(t, stack.Example(t, "rhel"))
			c.AddNode("gpu", rhelGPU, tc.before)
			c.AddNode("other", rhelGPU)

			require.Zero(t, driverPod(t, c, "gpu", fakehost.Host{OS: fakehost.RHEL9}).Run(prepareNode))

			assert.Equal(t, tc.want, deployLabels(c, "gpu"))
			assert.Empty(t, deployLabels(c, "other"))
			c.AssertNothingForbidden(driver)
		})
	}
}

func TestPrepareNodeUnderTheOpenShiftAccount(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "openshift"), "openshift-4.19")

	require.Zero(t, driverPod(t, c, "ocp-gpu-0", fakehost.Host{OS: fakehost.RHCOS419("9.6.20250715-0")}).Run(prepareNode))

	assert.Equal(t, seeded(nil), deployLabels(c, "ocp-gpu-0"))
	c.AssertNothingForbidden(driver)
}

func TestDriverPodStandsAsideForTheHostsDriver(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "rhel"))
	c.AddNode("own-driver", rhelGPU)
	c.AddNode("other", rhelGPU)
	// It fails, as it does while the module is still loading. That it exists must be enough.
	host := fakehost.Host{OS: fakehost.RHEL9, Programs: map[string]string{"/usr/bin/nvidia-smi": "#!/bin/sh\nexit 9\n"}}

	script := driverPod(t, c, "own-driver", host).Start(prepareNode)
	c.AwaitLabels("own-driver", labels{deployDriver: "pre-installed"})

	c.RequirePlacement(placement{
		"own-driver": {worker, toolkit, plugin, gfd, validator},
		"other":      {worker, driver, toolkit, plugin, gfd, validator},
	})
	code, exited := script.ExitCode()
	assert.False(t, exited && code == 0, "the script succeeded, which would let the driver manager run")
	c.AssertNothingForbidden(driver)
}

// driverPod returns a node's driver pod, ready to run prepare-node. Its later containers have no stand-in image,
// so they cannot be run by mistake.
func driverPod(t *testing.T, c *controlplane.Cluster, node string, host fakehost.Host) *sandbox.Pod {
	t.Helper()
	pod := sandbox.New(t, c, c.BoundPod(driver, node), host.Write(t))
	pod.RunInitBefore(prepareNode)
	return pod
}

func deployLabels(c *controlplane.Cluster, node string) labels {
	found := c.Labels(node)
	maps.DeleteFunc(found, func(key, _ string) bool { return !strings.HasPrefix(key, deploy) })
	return found
}
