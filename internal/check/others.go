package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/finding"
	"github.com/gpuloom/gpuloom/internal/rendered"
)

func runsImage(w *rendered.Workload, parts ...string) bool {
	return slices.ContainsFunc(w.Pod().Containers, func(c corev1.Container) bool { return containsAny(c.Image, parts...) })
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}

// clashes reports someone else's DaemonSet on each node that also gets ours. One that keeps apart is only noted.
func (f *forecast) clashes(other *rendered.Workload, what string, getsOurs func(*gpu) bool) []finding.Finding {
	name, theirs := other.Namespace+"/"+other.Name, newWorkload(other)
	fix := "remove it with the tool that installed it, or keep it off the stack's nodes"
	var all findings
	for _, g := range f.gpus {
		if getsOurs(g) && theirs.wants(g.node) {
			all.add(g.Name, found(finding.Error, fix, "DaemonSet %s runs another %s here, and a node can have only one", name, what))
		}
	}
	if all == nil {
		all.add("", found(finding.Info, fix, "DaemonSet %s is another %s, though today on none of the stack's nodes", name, what))
	}
	return all
}
