package diff

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// diff sees no nodes, so it reasons about every node that could exist.

// values are those that a node's label may have. The zero value permits any, and none.
type values struct {
	// only is nil unless the label must have one of these.
	only   []string
	except []string
}

func (v values) and(other values) values {
	both := values{except: slices.Concat(v.except, other.except)}
	if v.only == nil && other.only == nil {
		return both
	}
	both.only = []string{}
	for _, value := range slices.Concat(v.only, other.only) {
		if v.permits(value) && other.permits(value) && !slices.Contains(both.only, value) {
			both.only = append(both.only, value)
		}
	}
	return values{only: both.only}
}

func (v values) permits(value string) bool {
	return (v.only == nil || slices.Contains(v.only, value)) && !slices.Contains(v.except, value)
}

// term is a set of nodes, by the values of each label.
type term map[string]values

func (t term) and(other term) term {
	both := maps.Clone(t)
	for key, v := range other {
		both[key] = both[key].and(v)
	}
	return both
}

func (t term) empty() bool {
	for _, v := range t {
		if v.only != nil && len(v.only) == 0 {
			return true
		}
	}
	return false
}

// minus returns the nodes of t that are not in other.
func (t term) minus(other term) []term {
	if t.and(other).empty() {
		return []term{t}
	}
	var rest []term
	for _, key := range slices.Sorted(maps.Keys(other)) {
		outside := values{except: other[key].only}
		if other[key].only == nil {
			outside = values{only: append([]string{}, other[key].except...)}
		}
		if part := t.and(term{key: outside}); !part.empty() {
			rest = append(rest, part)
		}
		t = t.and(term{key: other[key]})
	}
	return rest
}

// terms are the nodes that a workload selects. Other operators than In and NotIn count as met.
func terms(w *rendered.Workload) []term {
	base := term{}
	for key, value := range w.Pod().NodeSelector {
		base[key] = values{only: []string{value}}
	}
	affinity := w.Pod().Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return []term{base}
	}
	var all []term
	for _, written := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		t := maps.Clone(base)
		for _, r := range written.MatchExpressions {
			switch r.Operator {
			case corev1.NodeSelectorOpIn:
				t[r.Key] = t[r.Key].and(values{only: r.Values})
			case corev1.NodeSelectorOpNotIn:
				t[r.Key] = t[r.Key].and(values{except: r.Values})
			}
		}
		// A version implies its major, which other DaemonSets may select on.
		var majors []string
		for _, version := range t[names.OSVersionID].only {
			major, _, _ := strings.Cut(version, ".")
			majors = append(majors, major)
		}
		if majors != nil {
			t[names.OSMajor] = t[names.OSMajor].and(values{only: majors})
		}
		all = append(all, t)
	}
	return all
}

func overlaps(a, b *rendered.Workload) bool {
	others := terms(b)
	return slices.ContainsFunc(terms(a), func(t term) bool {
		return slices.ContainsFunc(others, func(other term) bool { return !t.and(other).empty() })
	})
}

func covers(current, old *rendered.Workload) bool {
	return coveredBy(old, []*rendered.Workload{current})
}

// coveredBy reports whether every node of a workload is sure to be selected by one of the others.
func coveredBy(w *rendered.Workload, others []*rendered.Workload) bool {
	const mostPieces = 10_000
	rest := terms(w)
	for _, other := range others {
		if !toleratesAsMuch(other, w) {
			continue
		}
		for _, taken := range terms(other) {
			// A pause is no lasting trait of a node.
			maps.DeleteFunc(taken, func(key string, _ values) bool { return strings.HasPrefix(key, "nvidia.com/gpu.deploy.") })
			var left []term
			for _, t := range rest {
				left = append(left, t.minus(taken)...)
			}
			if rest = left; len(rest) > mostPieces {
				return false
			}
		}
	}
	return len(rest) == 0
}

// toleratesAsMuch looks only at NoExecute, the one effect that removes a running pod.
func toleratesAsMuch(current, old *rendered.Workload) bool {
	evicts := func(t corev1.Toleration) bool { return t.Effect == "" || t.Effect == corev1.TaintEffectNoExecute }
	for _, was := range old.Pod().Tolerations {
		if evicts(was) && !slices.ContainsFunc(current.Pod().Tolerations, func(is corev1.Toleration) bool {
			return is.MatchToleration(&was) || evicts(is) && is.Operator == corev1.TolerationOpExists && (is.Key == "" || is.Key == was.Key)
		}) {
			return false
		}
	}
	return true
}

// where names the labels that set apart the nodes that pass from one workload to another.
func where(old, successor *rendered.Workload) string {
	was, is := terms(old), terms(successor)
	if len(was) == 0 || len(is) == 0 {
		return ""
	}
	var labels []string
	both := was[0].and(is[0])
	for _, key := range slices.Sorted(maps.Keys(both)) {
		if only := both[key].only; len(only) > 0 && !slices.Equal(was[0][key].only, is[0][key].only) && key != names.OSMajor {
			labels = append(labels, key+"="+strings.Join(only, "|"))
		}
	}
	if labels == nil {
		return ""
	}
	return ", on nodes with " + strings.Join(labels, " and ")
}
