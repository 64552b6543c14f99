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
	{exporter, deployExporter, "nvidia-dcgm-exporter"},
	{migManager, deployMIG, "nvidia-mig-manager"},
	{dra, deployDRA, "nvidia-dra-driver-kubelet-plugin"},
	// Neither manager knows of the MPS daemon, so it has to pass for the plugin.
	{mps, deployPlugin, "nvidia-device-plugin-daemonset"},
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

// everyOperand returns a cluster whose nodes have every NVIDIA component between them, and what runs on each.
func everyOperand(t *testing.T) (*controlplane.Cluster, placement) {
	t.Helper()
	c := install(t, stack.Inline(t, `{profile: rhel, osVersions: ["9"], nvidia: {metrics: {enabled: true}}, pools: [
		{name: mps, nvidia: {sharing: {strategy: mps, replicas: 2}, mig: {layout: all-disabled}}},
		{name: mig, nvidia: {mig: {strategy: single, layout: all-1g.5gb}}},
		{name: dra, nvidia: {allocation: dra}}]}`))
	running := placement{
		"mps": {worker, driver, toolkit, plugin, gfd, validator, exporter, migManager, mps},
		"mig": {worker, driver, toolkit, plugin, gfd, validator, exporter, migManager},
		"dra": {worker, driver, toolkit, dra, gfd, validator, exporter},
	}
	for pool := range running {
		c.AddNode(pool, rhelGPU, labels{poolLabel: pool})
	}
	c.RequirePlacement(running)
	return c, running
}

func TestDriverRestartPausesEveryKindOfOperand(t *testing.T) {
	t.Parallel()
	c, running := everyOperand(t)

	for node := range running {
		require.Zero(t, driverPod(t, c, node, fakehost.Host{OS: fakehost.RHEL9}).Run(prepareNode))
		driverManager(c, node, pause)
	}
	c.RequirePlacement(placement{"mps": {worker, driver}, "mig": {worker, driver}, "dra": {worker, driver}})

	for node := range running {
		driverManager(c, node, resume)
	}
	c.RequirePlacement(running)
}

// Under another label or namespace, a manager would go ahead while an operand still holds the GPU.
func TestManagersCanFindTheOperands(t *testing.T) {
	t.Parallel()
	c, _ := everyOperand(t)

	namespace := c.BoundPod(driver, "mps").Namespace
	for _, operand := range operands {
		node := "mps"
		if operand.component == dra {
			node = "dra"
		}
		pod := c.BoundPod(operand.component, node)
		assert.Equal(t, operand.app, pod.Labels["app"], operand.component)
		assert.Equal(t, namespace, pod.Namespace, operand.component)
	}
}

// migChange models mig-parted v0.15.0, which overwrites every value but false, an absent one included.
func migChange(c *controlplane.Cluster, node, value string) {
	before, after := c.Labels(node), labels{}
	for _, label := range []string{deployPlugin, deployGFD, deployExporter, deploy + "dcgm", deploy + "nvsm"} {
		if before[label] != "false" {
			after[label] = value
		}
	}
	c.Label(node, after)
}

func TestMIGChangePausesAndResumesTheGPUsClients(t *testing.T) {
	t.Parallel()
	c, running := everyOperand(t)
	before := c.BoundPod(migManager, "mig")
	stay := []string{worker, driver, toolkit, validator, migManager}

	migChange(c, "mig", pausedForMIG)
	migChange(c, "mps", pausedForMIG)
	c.RequirePlacement(placement{"mig": stay, "mps": stay, "dra": running["dra"]})

	migChange(c, "mig", "true")
	migChange(c, "mps", "true")
	c.RequirePlacement(running)
	assert.Equal(t, before.UID, c.BoundPod(migManager, "mig").UID, "the change replaced the manager's own pod")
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
