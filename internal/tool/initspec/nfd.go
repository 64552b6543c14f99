package initspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render"
)

func (d *draft) chooseNFD(seen spec.NFDMode, served []*nodes.Node) {
	switch {
	case seen == spec.NFDExisting:
		d.nfd, d.nfdReason = seen, "The cluster runs an NFD already."
	case seen == "" && slices.ContainsFunc(served, func(n *nodes.Node) bool { return n.HasNFD }):
		d.nfd, d.nfdReason = spec.NFDExisting, "The nodes have NFD's labels. Write install if that NFD is gpuloom's own, or goes away with a GPU Operator."
	case seen == "" && slices.ContainsFunc(served, (*nodes.Node).HasPartialNFD):
		d.nfd, d.nfdReason = spec.NFDInstall, "Another NFD seems to label the nodes' PCI devices, but not their OS. Remove it; or turn on its source `system`, and write existing."
	case d.groups[0].profile.OwnNFD:
		d.nfd, d.nfdReason = spec.NFDInstall, "The cluster does not run the platform's own NFD."
	}
}

// addonsOnly is the taint by which clusters keep a few nodes for their own add-ons.
const addonsOnly = "CriticalAddonsOnly"

// needsAddonNodes reports whether NFD's master can run only if it tolerates that taint.
func (d *draft) needsAddonNodes(all []*nodes.Node) bool {
	stack, err := render.Load("", []byte(d.text()))
	if err != nil {
		return false // The caller reports that.
	}
	fitsAny := func(pod *corev1.PodSpec) bool {
		place := placement.Of(pod)
		return slices.ContainsFunc(all, func(n *nodes.Node) bool { return !n.Spec.Unschedulable && place.Fits(n.Node) })
	}
	for _, w := range stack.Workloads {
		if pod := w.Pod(); model.ComponentOf(pod) == model.NFDMaster && !fitsAny(pod) {
			pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: addonsOnly, Operator: corev1.TolerationOpExists})
			return fitsAny(pod)
		}
	}
	return false
}

func writeAddonPatch(p page) {
	p.comment("Taints keep NFD's Deployments off every node, so this lets them on those for add-ons.")
	p.line("patches:")
	p.line("- target:")
	p.line("    kind: Deployment")
	p.line("    labelSelector: %s in (%s, %s)", names.ComponentLabel, model.NFDMaster, model.NFDCollector)
	p.line("  patch: |")
	p.line("    - op: add")
	p.line("      path: /spec/template/spec/tolerations/-")
	p.line("      value: {key: %s, operator: Exists}", addonsOnly)
}
