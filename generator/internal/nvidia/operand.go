package nvidia

import "github.com/gpuloom/gpuloom/generator/internal/kube"

const deployPrefix = "nvidia.com/gpu.deploy."

// operand is how NVIDIA's driver manager and MIG manager know a pod that they
// must stop: they change a node label, then wait for pods with an app label to go.
type operand struct {
	deploy string
	app    string
}

var (
	toolkitOperand      = operand{"container-toolkit", "nvidia-container-toolkit-daemonset"}
	devicePluginOperand = operand{"device-plugin", "nvidia-device-plugin-daemonset"}
	gfdOperand          = operand{"gpu-feature-discovery", "gpu-feature-discovery"}
	validatorOperand    = operand{"operator-validator", "nvidia-operator-validator"}
	exporterOperand     = operand{"dcgm-exporter", "nvidia-dcgm-exporter"}
	migManagerOperand   = operand{"mig-manager", "nvidia-mig-manager"}
	draOperand          = operand{"dra-driver", "nvidia-dra-driver-kubelet-plugin"}

	// operands does not depend on the spec, so that turning one on leaves the driver alone.
	operands = []operand{toolkitOperand, devicePluginOperand, gfdOperand, validatorOperand, exporterOperand, migManagerOperand, draOperand}
)

func (o operand) labels() map[string]string { return map[string]string{"app": o.app} }

// nodes uses NotIn, which also matches where nobody has set the label.
func (o operand) nodes(s kube.Scope) kube.Nodes {
	return gpuNodes(s).And(s.RightOS(), kube.NotIn(deployPrefix+o.deploy,
		"false",
		"paused-for-driver-upgrade",
		"paused-for-mig-change",
		"paused-for-mig-change_paused-for-driver-upgrade",
	))
}

// gpuNodes leaves out nodes that opt out, or that pass their GPUs to virtual machines.
func gpuNodes(s kube.Scope) kube.Nodes {
	return Detection.Nodes(s.Plan.NFD, s.NVIDIA.Vendor).And(
		kube.NotIn(deployPrefix+"operands", "false"),
		kube.NotIn("nvidia.com/gpu.workload.config", "vm-passthrough", "vm-vgpu"),
	)
}
