package doctor

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// node is a node with the pods that are meant for it.
type node struct {
	*corev1.Node
	pods []*pod
	// broken means that the walk has found something, of which other faults here may be effects.
	broken bool
}

func (n *node) labelledByNFD() bool {
	for key := range n.Labels {
		if strings.HasPrefix(key, names.NFDPrefix) {
			return true
		}
	}
	return false
}

func (n *node) readiness() corev1.NodeCondition {
	for _, c := range n.Status.Conditions {
		if c.Type == corev1.NodeReady {
			return c
		}
	}
	return corev1.NodeCondition{}
}

// chain is what stands between one vendor's GPUs on a node and a pod that wants
// them. Its vendor is nil on a node that shows no GPU.
type chain struct {
	*exam
	node   *node
	vendor *vendor
	sign   sign
}

func (e *exam) chains(n *node) []*chain {
	var chains []*chain
	for _, v := range vendors {
		if s := e.sign(v, n); s.text != "" {
			chains = append(chains, &chain{e, n, v, s})
		}
	}
	if chains == nil {
		return []*chain{{exam: e, node: n}}
	}
	return chains
}

func (e *exam) sign(v *vendor, n *node) sign {
	s := v.sign(n)
	if s.sure {
		return s
	}
	// A plugin that would run on any node says nothing about this one.
	plain := &corev1.Node{}
	plain.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: n.Labels[corev1.LabelArchStable]}
	for _, w := range e.all(v.plugins...) {
		if w.selects(n.Node) && !w.selects(plain) {
			return sign{"the selector of " + w.String(), true}
		}
	}
	// gpuloom's NFD has looked closer than these labels do.
	if s.text == "" && e.wants(v) && !e.hasOwn(nfdWorker) {
		if i := slices.IndexFunc(v.maybe, func(label string) bool { return n.Labels[label] == "true" }); i >= 0 {
			return sign{text: "the label " + v.maybe[i]}
		}
	}
	return s
}

// wants reports whether anyone means to use a vendor's GPUs.
func (e *exam) wants(v *vendor) bool {
	return e.requested[v] || slices.ContainsFunc(e.workloads, func(w *workload) bool { return w.component.family() == v.name })
}

func (c *chain) walk(rules []rule) (id string, broken *finding.Finding) {
	for _, r := range rules {
		if r.link == nil {
			continue
		}
		if f := r.link(c); f != nil {
			f.ID, f.Node = cmp.Or(f.ID, r.id), c.node.Name
			return r.id, f
		}
	}
	return "", nil
}

// plugins are the vendor's plugins in the whole cluster.
func (c *chain) plugins() []*workload {
	if c.vendor == nil {
		return nil
	}
	return c.all(c.vendor.plugins...)
}

// meant keeps the DaemonSets that should have a pod on the node.
func (c *chain) meant(workloads []*workload) []*workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w *workload) bool { return !w.runsOn(c.node.Node) })
}

func (c *chain) runs(components ...component) bool { return len(c.meant(c.all(components...))) > 0 }

func (c *chain) podOf(w *workload) *pod {
	var found *pod
	for _, p := range c.node.pods {
		if p.owner == w && (found == nil || found.DeletionTimestamp != nil) {
			found = p
		}
	}
	return found
}

// troubleOf is what ails the first of these components that is not ready on the node.
func (c *chain) troubleOf(components ...component) *trouble {
	for _, one := range components {
		if family := one.family(); family != "nfd" && (c.vendor == nil || family != c.vendor.name) {
			continue
		}
		for _, w := range c.meant(c.all(one)) {
			p := c.podOf(w)
			if p == nil {
				return c.absent(w)
			}
			if t := c.trouble(p); t != nil {
				return t
			}
		}
	}
	return nil
}

// troubles are those of the vendor's pods that come after the driver.
func (c *chain) troubles() []*trouble {
	if c.vendor == nil {
		return nil
	}
	var troubles []*trouble
	for _, one := range slices.Concat([]component{toolkit}, c.vendor.plugins, []component{c.vendor.validator}) {
		if t := c.troubleOf(one); t != nil {
			troubles = append(troubles, t)
		}
	}
	return troubles
}

// offers reports whether the scheduler can give out the node's GPUs.
func (c *chain) offers() bool {
	if c.vendor == nvidia && c.runs(dra) && !c.runs(plugin) {
		return c.slices()[c.node.Name] > 0
	}
	return c.vendor != nil && c.vendor.count(c.node.Status.Allocatable) > 0
}

// exclusion says why no plugin is meant for a GPU node. It is nil if one is, if
// the cluster has none, or if the node brings its own, as Bottlerocket does.
func (c *chain) exclusion() *exclusion {
	plugins := c.plugins()
	if len(plugins) == 0 || len(c.meant(plugins)) > 0 || c.offers() {
		return nil
	}
	return exclusionFrom(plugins, c.node.Node)
}

// severity is that of a fault that matters only if the node has a GPU.
func (c *chain) severity() finding.Severity {
	if c.sign.sure {
		return finding.Error
	}
	return finding.Warning
}
