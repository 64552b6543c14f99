package check

import (
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/finding"
	"github.com/gpuloom/gpuloom/internal/rendered"
)

var otherNFD = rule{id: "other-nfd", whole: func(f *forecast) []finding.Finding {
	var all findings
	for _, w := range f.Live.DaemonSets {
		if f.NFD == spec.NFDInstall && IsNFD(w) {
			all.add("", found(finding.Error, "write `nfd: {mode: existing}`, or remove it",
				"DaemonSet %s/%s is another NFD, and two would fight over the CRDs and the nodes' labels", w.Namespace, w.Name))
		}
	}
	return all
}}

// IsNFD reports whether a DaemonSet is some NFD's worker.
func IsNFD(w *rendered.Workload) bool {
	return strings.Contains(w.Name, nfdWorker) || runsImage(w, "node-feature-discovery") && !strings.Contains(w.Name, "topology")
}
