package model

// Board is a kind of machine that has, or may have, a GPU which is not on the PCI bus. NFD cannot find
// that GPU, and no driver container can drive it.
type Board struct {
	// Title is its name in a sentence.
	Title  string
	Vendor *Vendor
	// Kernel is a regular expression for the whole of its kernel's release.
	Kernel string
	// AlwaysHasGPU is false if the machine may have no GPU, or another vendor's.
	AlwaysHasGPU bool
	// SMIPath is where its own driver has nvidia-smi.
	SMIPath string
	// Failing are the components that its users report to fail on it, each with what to do instead.
	Failing map[*Component]string
}

// Boards lists them all.
var Boards = []*Board{
	{Title: "Jetson", Vendor: NVIDIA, Kernel: `.+-tegra\b.*`, AlwaysHasGPU: true, SMIPath: "/usr/sbin/nvidia-smi", Failing: map[*Component]string{
		NVIDIAMPS:      "share the GPU with `strategy: timeSlicing`", // NVIDIA/k8s-device-plugin#1412
		NVIDIAExporter: "turn nvidia.metrics off",                    // NVIDIA/dcgm-exporter#101 and #234
	}},
	{Title: "WSL", Vendor: NVIDIA, Kernel: `.+-microsoft-standard\b.*`, SMIPath: "/usr/lib/wsl/lib/nvidia-smi"},
}
