package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/names"
)

// exclusion is one thing that keeps a pod off a node: a requirement on a label, or a taint.
type exclusion struct {
	key   string
	cause cause
	// text quotes the term and the node's answer to it.
	text string
}

type cause int

const (
	byLabel cause = iota
	// byChoice is a label that the spec or the node's owner uses to keep pods away.
	byChoice
	byOS
	byPause
	byTaint
)

type exclusions []exclusion

func (all exclusions) first(c cause) *exclusion {
	if i := slices.IndexFunc(all, func(e exclusion) bool { return e.cause == c }); i >= 0 {
		return &all[i]
	}
	return nil
}

func (all exclusions) on(keys ...string) exclusions {
	return slices.DeleteFunc(slices.Clone(all), func(e exclusion) bool { return !slices.Contains(keys, e.key) })
}

func (all exclusions) String() string {
	var texts []string
	for _, e := range all {
		texts = append(texts, e.text)
	}
	return strings.Join(texts, "; ")
}

// whyNot explains the term that comes closest to the node, among a component's DaemonSets.
func (f *forecast) whyNot(component string, n *node) exclusions {
	var closest exclusions
	for _, w := range f.daemonSets {
		if w.Component() != component {
			continue
		}
		for _, term := range terms(w.Pod()) {
			if all := f.unmet(w, term, n); len(all) > 0 && (closest == nil || f.distance(all) < f.distance(closest)) {
				closest = all
			}
		}
	}
	return closest
}

// distance prefers the node's own pool, and then its own OS.
func (f *forecast) distance(all exclusions) int {
	return len(all) + 100*len(all.on(f.PoolLabel)) + 10*len(all.on(names.OSID)) + 3*len(all.on(names.OSVersionID, names.OSMajor))
}

func terms(pod *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := pod.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return []corev1.NodeSelectorTerm{{}}
}

func (f *forecast) unmet(w *workload, term corev1.NodeSelectorTerm, n *node) exclusions {
	var all exclusions
	selector := w.Pod().NodeSelector
	for _, key := range slices.Sorted(maps.Keys(selector)) {
		if value, has := n.Labels[key]; !has || value != selector[key] {
			all = append(all, exclusion{key, byChoice, fmt.Sprintf("nodeSelector asks for %s=%s, and %s", key, selector[key], n.answer(key))})
		}
	}
	for _, r := range term.MatchExpressions {
		if !meets(n, r) {
			text := fmt.Sprintf("it needs %s %s [%s], and %s", r.Key, r.Operator, strings.Join(r.Values, ", "), n.answer(r.Key))
			all = append(all, exclusion{r.Key, causeOf(r, n), text})
		}
	}
	if len(all) == 0 && !w.selects(n) {
		all = append(all, exclusion{cause: byChoice, text: "a patch gave it a node affinity that the node does not meet"})
	}
	if taint := w.repelledBy(n); taint != nil {
		all = append(all, exclusion{taint.Key, byTaint, "it does not tolerate the taint " + taint.ToString()})
	}
	return all
}

// meets only explains; the scheduler's own code has already decided. Rarer operators are left to it.
func meets(n *node, r corev1.NodeSelectorRequirement) bool {
	value, has := n.Labels[r.Key]
	switch r.Operator {
	case corev1.NodeSelectorOpIn:
		return has && slices.Contains(r.Values, value)
	case corev1.NodeSelectorOpNotIn:
		return !has || !slices.Contains(r.Values, value)
	}
	return true
}

func causeOf(r corev1.NodeSelectorRequirement, n *node) cause {
	switch {
	case r.Key == names.OSID:
		return byOS
	case strings.HasPrefix(n.Labels[r.Key], "paused-for-"):
		return byPause
	case r.Operator == corev1.NodeSelectorOpNotIn && r.Key != names.OSBuild, r.Key == corev1.LabelOSStable:
		return byChoice
	case strings.HasPrefix(r.Key, "gpu.intel.com/device-id."): // From intel.devices.allow.
		return byChoice
	}
	return byLabel
}

func (n *node) answer(key string) string {
	if value, has := n.Labels[key]; has {
		return fmt.Sprintf("the node has %q", value)
	}
	return "the node has no such label"
}
