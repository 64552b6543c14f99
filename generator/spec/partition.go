package spec

// Sharing lets several containers use one NVIDIA GPU or MIG device.
type Sharing struct {
	// How containers share a GPU. With timeSlicing, they take turns, and nothing isolates them. With mps (Multi-Process
	// Service), they run at the same time, each with an equal share of the memory. Default: timeSlicing.
	Strategy string `json:"strategy,omitzero" enum:"timeSlicing,mps"`
	// How many containers may use each GPU. Write from 2 to 1000, or from 2 to 48 with mps.
	Replicas *int `json:"replicas,omitzero"`
	// If true, nodes offer nvidia.com/gpu.shared in place of nvidia.com/gpu. Default: false.
	Rename bool `json:"rename,omitzero"`
	// If true, the plugin refuses a container that requests more than one shared GPU, since that would not give it a larger
	// share. Default: false for timeSlicing, and true for mps.
	FailRequestsGreaterThanOne *bool `json:"failRequestsGreaterThanOne,omitzero"`
}

// MIG configures Multi-Instance GPU.
type MIG struct {
	// How MIG devices are offered. With single, they must all be alike, and each is an nvidia.com/gpu. With mixed, each MIG
	// profile has its own resource, such as nvidia.com/mig-1g.10gb. Default: none.
	Strategy string `json:"strategy,omitzero" enum:"none,single,mixed"`
	// One of NVIDIA's stock layouts to partition the GPUs by. Write all-disabled, all-balanced, or all- followed by a MIG
	// profile, as in all-1g.10gb. With from-label, each node gets the stock layout that its label nvidia.com/mig.config names.
	Layout string `json:"layout,omitzero"`
	// A layout of your own to partition the GPUs by. MIG is turned off on any GPU that no entry lists.
	Devices []MIGDevices `json:"devices,omitzero"`
	// Several layouts of your own. Each node gets the one that its label nvidia.com/mig.config names. The layout
	// all-disabled is always there too. A node without the label is left as it is.
	Layouts []MIGLayout `json:"layouts,omitzero"`
}

// MIGLayout is a layout that a node can ask for by name.
type MIGLayout struct {
	// The value of the label nvidia.com/mig.config that chooses this layout. Entries may share a name if their deviceIDs differ.
	Name string `json:"name,omitzero"`
	// The PCI device IDs of the GPUs that this entry is for, such as "0x20b0". Default: every model.
	DeviceIDs []string `json:"deviceIDs,omitzero"`
	// How to partition those GPUs. MIG is turned off on any of them that no entry lists.
	Devices []MIGDevices `json:"devices,omitzero"`
}

// MIGDevices partitions some of a node's GPUs.
type MIGDevices struct {
	// The GPUs that this entry partitions, by the indexes that nvidia-smi shows. Default: all.
	GPUs []int `json:"gpus,omitzero" default:"all"`
	// How many devices of each MIG profile to make on each of those GPUs, such as `1g.10gb: 7`. If you list none, the GPUs
	// stay whole.
	Profiles map[string]int `json:"profiles,omitzero"`
}
