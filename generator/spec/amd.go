package spec

// AMD configures AMD GPUs, whose driver the host supplies.
type AMD struct {
	Vendor
	// How workloads ask for GPUs: as a resource, or with a ResourceClaim, which
	// needs Kubernetes 1.34. Default: devicePlugin.
	Allocation string `json:"allocation,omitzero" enum:"devicePlugin,dra"`
	// single offers amd.com/gpu; mixed names each kind of partition, such as
	// amd.com/cpx_nps4, and is not for `allocation: dra`. Default: single.
	ResourceNaming string `json:"resourceNaming,omitzero" enum:"single,mixed"`
	// Prometheus metrics, from AMD's device metrics exporter.
	Metrics *Metrics `json:"metrics,omitzero"`
}
