package doctor

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	scheduling "k8s.io/component-helpers/scheduling/corev1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

func (w *workload) selects(n *corev1.Node) bool {
	matches, err := w.affinity.Match(n)
	return matches && err == nil
}

func (w *workload) runsOn(n *corev1.Node) bool {
	return w.perNode() && w.selects(n) && untolerated(n, w.Spec.Template.Spec.Tolerations) == nil
}

// untolerated leaves out Kubernetes' own taints, which come and go with the node's state.
func untolerated(n *corev1.Node, tolerations []corev1.Toleration) *corev1.Taint {
	taint, found := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), n.Spec.Taints, tolerations, func(t *corev1.Taint) bool {
		return t.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(t.Key, "node.kubernetes.io/")
	}, false)
	if !found {
		return nil
	}
	return &taint
}

func requiredTerms(spec *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := spec.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// exclusion is why a DaemonSet has no pod on a node: unmet requirements, or else a taint.
type exclusion struct {
	workload *workload
	node     *corev1.Node
	unmet    []corev1.NodeSelectorRequirement
	taint    *corev1.Taint
	// deliberate means that the first requirement is someone's choice.
	deliberate bool
}

// exclusionFrom explains the nearest miss among DaemonSets of which none runs on the node.
func exclusionFrom(workloads []*workload, n *corev1.Node) *exclusion {
	var misses []*exclusion
	// A key by which one DaemonSet turns the node away, such as the pool label, is meant to sort nodes.
	sorting := map[string]bool{}
	for _, w := range workloads {
		for _, unmet := range w.unmet(n) {
			misses = append(misses, &exclusion{workload: w, node: n, unmet: unmet, taint: untolerated(n, w.Spec.Template.Spec.Tolerations)})
			for _, r := range unmet {
				sorting[r.Key] = sorting[r.Key] || r.Operator == corev1.NodeSelectorOpNotIn
			}
		}
	}
	for _, miss := range misses {
		i := slices.IndexFunc(miss.unmet, func(r corev1.NodeSelectorRequirement) bool {
			value := n.Labels[r.Key]
			return !isPaused(value) && (sorting[r.Key] || value == "false" || r.Key == corev1.LabelOSStable || miss.workload.ours && isUsersKey(r.Key))
		})
		if miss.deliberate = i >= 0; miss.deliberate {
			miss.unmet = miss.unmet[i : i+1]
		}
	}
	distance := func(x *exclusion) int {
		if x.deliberate {
			return 1000
		}
		return len(x.unmet)
	}
	return slices.MinFunc(misses, func(a, b *exclusion) int { return distance(a) - distance(b) })
}

// isUsersKey reports whether a key comes from a spec's nodeSelector, pools or detect, or from its list of Intel devices.
func isUsersKey(key string) bool {
	return !strings.Contains(key, names.NFDPrefix) && key != model.NVIDIA.Present && key != corev1.LabelArchStable &&
		!strings.HasPrefix(key, "karpenter.k8s.aws/instance-gpu-")
}

// unmet lists, for each term of the affinity, the requirements that the node fails.
func (w *workload) unmet(n *corev1.Node) [][]corev1.NodeSelectorRequirement {
	spec := &w.Spec.Template.Spec
	var always []corev1.NodeSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(spec.NodeSelector)) {
		always = append(always, corev1.NodeSelectorRequirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: []string{spec.NodeSelector[key]}})
	}
	terms := requiredTerms(spec)
	if terms == nil {
		terms = []corev1.NodeSelectorTerm{{}}
	}
	var unmet [][]corev1.NodeSelectorRequirement
	for _, term := range terms {
		unmet = append(unmet, slices.DeleteFunc(slices.Concat(always, term.MatchExpressions), func(r corev1.NodeSelectorRequirement) bool {
			alone := []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{r}}}
			met, _ := scheduling.MatchNodeSelectorTerms(n, &corev1.NodeSelector{NodeSelectorTerms: alone}) // The API server has validated it.
			return met
		}))
	}
	return unmet
}

// missingLabel is the first unmet requirement's key, if the node has no such label.
func (x *exclusion) missingLabel() string {
	if len(x.unmet) > 0 {
		if _, has := x.node.Labels[x.unmet[0].Key]; !has {
			return x.unmet[0].Key
		}
	}
	return ""
}

func (x *exclusion) String() string {
	if len(x.unmet) == 0 {
		if x.taint == nil {
			return x.workload.String() + " picks other nodes by name"
		}
		return fmt.Sprintf("%s does not tolerate the taint %s", x.workload, x.taint.ToString())
	}
	r := x.unmet[0]
	has := fmt.Sprintf("%q", x.node.Labels[r.Key])
	if x.missingLabel() != "" {
		has = "no such label"
	}
	text := fmt.Sprintf("%s requires %s %s [%s], and the node has %s", x.workload, r.Key, r.Operator, someOf(r.Values), has)
	if x.taint != nil && !x.deliberate {
		text += "; nor does it tolerate the taint " + x.taint.ToString()
	}
	return text
}

func isPaused(value string) bool { return strings.Contains(value, "paused-for-") }
