package check

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var missingToleration = rule{id: "missing-toleration", whole: func(f *forecast, all *findings) {
	for _, r := range f.requests() {
		if len(r.selected) > 0 && !slices.ContainsFunc(r.selected, func(n *node) bool { return r.lastingTaint(n) == nil }) {
			taint := r.lastingTaint(r.selected[0])
			all.add("", found(finding.Error, fmt.Sprintf("add the toleration {key: %s, operator: Exists}", taint.Key),
				"%s is kept off every node with %s by a taint, such as %s", r.Source, r.resource, taint.ToString()))
		}
	}
}}

// lastingTaint returns a taint that keeps the pod off the node, or nil. It ignores Kubernetes' own taints, which mark a passing state.
func (r request) lastingTaint(n *node) *corev1.Taint {
	passing := func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.kubernetes.io/") }
	return r.place.RepelledBy(&corev1.Node{Spec: corev1.NodeSpec{Taints: slices.DeleteFunc(slices.Clone(n.Spec.Taints), passing)}})
}
