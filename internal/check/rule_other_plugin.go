package check

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/finding"
	"github.com/gpuloom/gpuloom/internal/nodes"
	"github.com/gpuloom/gpuloom/internal/rendered"
)

var otherPlugin = rule{id: "other-plugin", whole: func(f *forecast) []finding.Finding {
	var all findings
	for _, w := range f.Live.DaemonSets {
		if vendor := pluginVendor(w); slices.Contains(f.vendors(), vendor) {
			all = append(all, f.clashes(w, vendor+" plugin", func(g *gpu) bool { return g.vendor == vendor && g.plugin != nil })...)
		}
	}
	return all
}}

// pluginVendor is "" for a DaemonSet that is no GPU plugin or DRA driver.
func pluginVendor(w *rendered.Workload) string {
	switch {
	case containsAny(w.Name, "feature-discovery", "gfd", "mps", "labeller"): // They run from a plugin's image.
		return ""
	case runsImage(w, "rocm/k8s-device-plugin") || containsAny(w.Name, "amd-device-plugin", "amdgpu-device-plugin"):
		return nodes.AMD
	case runsImage(w, "intel-gpu-plugin"):
		return nodes.Intel
	case runsImage(w, "nvidia/k8s-device-plugin", "dra-driver-gpu", "dra-driver-nvidia-gpu") ||
		containsAny(w.Name, "nvidia-device-plugin", "nvidia-gpu-device-plugin"):
		return nodes.NVIDIA
	}
	return ""
}
