package spec

// Intel configures Intel GPUs, whose driver is part of the host's kernel.
type Intel struct {
	Vendor
	// How workloads ask for GPUs: as a resource, or with a ResourceClaim, which
	// needs Kubernetes 1.34. Default: devicePlugin.
	Allocation string `json:"allocation,omitzero" enum:"devicePlugin,dra"`
	// Let several containers use one GPU. Not with `allocation: dra`.
	Sharing *IntelSharing `json:"sharing,omitzero"`
	// Which GPUs to offer. Not with `allocation: dra`. Default: all.
	Devices *IntelDevices `json:"devices,omitzero"`
	// Prometheus metrics, from XPU Manager. They have no workload labels.
	Metrics *Metrics `json:"metrics,omitzero"`
}

// IntelSharing configures the sharing of Intel GPUs.
type IntelSharing struct {
	// Containers for each GPU, up to 1000. Default: 1.
	Replicas *int `json:"replicas,omitzero"`
	// balanced spreads containers over a node's GPUs; packed fills one first.
	// Default: none.
	Policy string `json:"policy,omitzero" enum:"none,balanced,packed"`
}

// IntelDevices filters GPUs by PCI device ID, to tell an Arc card from an integrated GPU.
type IntelDevices struct {
	// Offer only these, such as "0x56a6", and run only on nodes that have one.
	Allow []string `json:"allow,omitzero"`
	// Offer all but these. A node with no other GPU still gets the pods, and
	// its validator is never Ready.
	Deny []string `json:"deny,omitzero"`
}
