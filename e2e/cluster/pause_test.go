package cluster

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	pausedForDriver = "paused-for-driver-upgrade"
	pausedForMIG    = "paused-for-mig-change"
)

// operands are the pods that NVIDIA's driver manager pauses by a node label, and then awaits by their app label.
var operands = []struct{ component, label, app string }{
	{toolkit, deployToolkit, "nvidia-container-toolkit-daemonset"},
	{plugin, deployPlugin, "nvidia-device-plugin-daemonset"},
	{gfd, deployGFD, "gpu-feature-discovery"},
	{validator, deployValidator, "nvidia-operator-validator"},
}

// pause and resume model k8s-driver-manager v0.12.0. It writes an absent label as empty, which pauses nothing.
func pause(value string) string {
	switch value {
	case "", "false":
		return value
	case "true":
		return pausedForDriver
	default:
		return value + "_" + pausedForDriver
	}
}

func resume(value string) string {
	if value == pausedForDriver {
		return "true"
	}
	return strings.TrimSuffix(value, "_"+pausedForDriver)
}

func driverManager(c *controlplane.Cluster, node string, change func(string) string) {
	before, after := c.Labels(node), labels{}
	for _, operand := range operands {
		after[operand.label] = change(before[operand.label])
	}
	c.Label(node, after)
}

func TestDriverRestartPausesAndResumesTheOperands(t *testing.T) {
	t.Parallel()
	all := []string{worker, driver, toolkit, plugin, gfd, validator}
	for name, tc := range map[string]struct {
		labels  labels
		running []string
	}{
		"new node":                    {labels{}, all},
		"labels left empty":           {labels{deployToolkit: "", deployPlugin: "", deployGFD: "", deployValidator: ""}, all},
		"GFD turned off":              {labels{deployGFD: "false"}, []string{worker, driver, toolkit, plugin, validator}},
		"in the midst of MIG changes": {labels{deployPlugin: pausedForMIG, deployGFD: pausedForMIG}, []string{worker, driver, toolkit, validator}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := install(t, stack.Example(t, "rhel"))
			c.AddNode("gpu", rhelGPU, tc.labels)
			c.AddNode("other", rhelGPU)
			c.RequirePlacement(placement{"gpu": tc.running, "other": all})
			before := c.BoundPod(driver, "gpu")

			require.Zero(t, driverPod(t, c, "gpu", fakehost.Host{OS: fakehost.RHEL9}).Run(prepareNode))
			driverManager(c, "gpu", pause)
			c.RequirePlacement(placement{"gpu": {worker, driver}, "other": all})

			driverManager(c, "gpu", resume)
			c.RequirePlacement(placement{"gpu": tc.running, "other": all})
			assert.Equal(t, before.UID, c.BoundPod(driver, "gpu").UID, "the pause replaced the driver's own pod")
		})
	}
}

// Under another label or namespace, the driver manager would unload the module while an operand still holds it.
func TestDriverManagerCanFindTheOperands(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "rhel"))
	c.AddNode("gpu", rhelGPU)

	namespace := c.BoundPod(driver, "gpu").Namespace
	for _, operand := range operands {
		pod := c.BoundPod(operand.component, "gpu")
		assert.Equal(t, operand.app, pod.Labels["app"])
		assert.Equal(t, namespace, pod.Namespace)
	}
}

func TestNodeLabelsTurnNVIDIAPodsOff(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "rhel"))
	c.AddNode("no-operands", rhelGPU, labels{deploy + "operands": "false"})
	c.AddNode("passthrough", rhelGPU, labels{"nvidia.com/gpu.workload.config": "vm-passthrough"})
	c.AddNode("vgpu", rhelGPU, labels{"nvidia.com/gpu.workload.config": "vm-vgpu"})
	c.AddNode("container", rhelGPU, labels{"nvidia.com/gpu.workload.config": "container"})
	c.AddNode("no-driver", rhelGPU, labels{deployDriver: "false"})

	c.RequirePlacement(placement{
		"no-operands": {worker}, "passthrough": {worker}, "vgpu": {worker},
		"container": {worker, driver, toolkit, plugin, gfd, validator},
		"no-driver": {worker, toolkit, plugin, gfd, validator},
	})
}
