package spec

// Metrics configures a vendor's exporter.
type Metrics struct {
	// Run the exporter, with a Service. Default: false.
	Enabled *bool `json:"enabled,omitzero"`
	// Also render a ServiceMonitor, whose CRD the cluster must have.
	ServiceMonitor *ServiceMonitor `json:"serviceMonitor,omitzero"`
}

// ServiceMonitor configures scraping by the Prometheus Operator.
type ServiceMonitor struct {
	// The labels that your Prometheus selects. Default: `release:
	// kube-prometheus-stack`, which suits a Helm release of that name.
	Labels map[string]string `json:"labels,omitzero"`
	// Such as 30s. Default: Prometheus's.
	Interval string `json:"interval,omitzero"`
}

// NVIDIAMetrics configures the DCGM exporter.
type NVIDIAMetrics struct {
	Metrics
	// The exporter's CSV, a line of `FIELD, type, help` for each metric. It
	// replaces the image's list.
	Counters string `json:"counters,omitzero"`
}
