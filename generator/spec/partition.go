package spec

// Sharing lets several containers use one NVIDIA GPU or MIG device.
type Sharing struct {
	// timeSlicing takes turns and isolates nothing; mps runs them together,
	// each with an equal share of memory. Default: timeSlicing.
	Strategy string `json:"strategy,omitzero" enum:"timeSlicing,mps"`
	// Containers for each GPU, from 2 to 1000, or to 48 with mps.
	Replicas *int `json:"replicas,omitzero"`
	// Offer nvidia.com/gpu.shared in place of nvidia.com/gpu. Default: false.
	Rename bool `json:"rename,omitzero"`
	// Refuse a container that asks for more than one, which would get no more
	// of the GPU. Default: false for timeSlicing, true for mps.
	FailRequestsGreaterThanOne *bool `json:"failRequestsGreaterThanOne,omitzero"`
}

// MIG configures Multi-Instance GPU.
type MIG struct {
	// single offers alike MIG devices as nvidia.com/gpu; mixed offers each
	// profile as nvidia.com/mig-1g.10gb and so on. Default: none.
	Strategy string `json:"strategy,omitzero" enum:"none,single,mixed"`
	// Partition the GPUs by a stock layout: all-disabled, all-balanced, or
	// all- and a profile, such as all-1g.10gb.
	Layout string `json:"layout,omitzero"`
	// Partition the GPUs by a layout of your own. MIG is turned off on the others.
	Devices []MIGDevices `json:"devices,omitzero"`
}

// MIGDevices partitions some of a node's GPUs.
type MIGDevices struct {
	// Indexes as nvidia-smi shows them. Default: all.
	GPUs []int `json:"gpus,omitzero" default:"all"`
	// How many devices of each profile, such as `1g.10gb: 7`. With none, the
	// GPUs stay whole.
	Profiles map[string]int `json:"profiles,omitzero"`
}
