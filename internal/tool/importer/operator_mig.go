package importer

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

const unmanaged = "The spec leaves the partitions of such nodes alone, and nothing makes them again after a reboot. "

// migLayouts keeps the node label as that which chooses a layout, so that each node keeps its own.
func (o operator) migLayouts() {
	block := o.values.field("migManager")
	if !o.flag(block.field("enabled"), true) {
		off(block, "The old stack has the MIG manager turned off, so nothing read this key.")
		return
	}
	if why := o.Profile.NVIDIA.NoMIGManager; why != "" {
		block.verdict = &verdict{Lost, "Profile " + o.Profile.Name + " runs no MIG manager: " + why + "."}
		return
	}
	config := block.field("config")
	fallback := config.field("default")
	if !fallback.empty() && fallback.value != plan.NoMIG {
		o.note(fallback, Lost, "The operator accepts only %s here, so this does not show how your GPUs are partitioned, and the spec does not follow it. "+
			"To give every node this layout, write it as nvidia.mig.layout or devices.", plan.NoMIG)
	}
	if name := config.field("name"); name.empty() || name.value == "default-mig-parted-config" && config.field("data").empty() {
		name.settled, o.hadMIGManager = true, true
		if data := o.inline(config); data != nil {
			o.note(data, NoEffect, "The operator reads it only if config.name is set.")
		}
		if o.showsPartitions() && o.followLabel(block, spec.MIG{Layout: plan.FromLabel}) {
			o.assume("The files or the nodes show that you use MIG, so the spec says `layout: " + plan.FromLabel + "`. " + labelChooses)
		}
	} else if entries := o.configEntries(config, "its MIG layouts are lost"); entries != nil {
		o.ownLayouts(entries)
	} else {
		o.caution("The files do not show your MIG layouts, which the node label " + names.MIGLayout + " chooses among. " + unmanaged + "Import again with their ConfigMap too.")
	}
	o.warnOfUnknownLayouts()
	if o.runs(model.NVIDIAMIGManager) {
		o.operand(block, o.release.Images.NVIDIAMIGManager)
	}
	// These are also ready for when the user writes a layout.
	o.entry(model.NVIDIAMIGManager.Name).operand(block)
	block.verdict = &verdict{Lost, "The spec has no setting for this, and runs the MIG manager only where it has a layout. " +
		"If you still need it there, add a patch for nvidia-mig-manager, or an entry under images."}
}

const labelChooses = "As under the operator, the label " + names.MIGLayout + " chooses each node's layout."

// showsPartitions reports whether anything hints that a GPU is partitioned. The operator has its MIG manager on by default,
// so that alone does not earn the spec a privileged pod.
func (o operator) showsPartitions() bool {
	fallback := o.values.at("migManager.config.default")
	return len(o.partitionedNodes()) > 0 || o.values.at("mig.strategy").value == "mixed" || !fallback.empty() && fallback.value != plan.NoMIG ||
		variableOf(o.values.at("migManager.env"), "WITH_REBOOT").value() == "true"
}

// partitionedNodes lists the nodes whose label names a layout that makes MIG devices.
func (o operator) partitionedNodes() []*nodes.Node {
	return lists.Where(nodes.Describe(o.Nodes), func(n *nodes.Node) bool {
		return n.Labels[names.MIGLayout] != "" && n.Labels[names.MIGLayout] != plan.NoMIG
	})
}

// followLabel gives the layouts to all nodes whose plugin offers MIG devices, and reports whether there are any.
func (o operator) followLabel(from *node, layouts spec.MIG) bool {
	return o.stack.NVIDIA.MIG != nil && o.carry(from, func(s *spec.Stack) {
		layouts.Strategy = s.NVIDIA.MIG.Strategy
		s.NVIDIA.MIG = &layouts
	})
}

func (o operator) warnOfUnknownLayouts() {
	byLayout := map[string][]string{}
	for _, n := range o.partitionedNodes() {
		name, pool := n.Labels[names.MIGLayout], o.plan.PoolOf(n.Labels)
		if pool.NVIDIA == nil || !slices.Contains(pool.NVIDIA.MIG.Choices(), name) {
			byLayout[name] = append(byLayout[name], n.Name)
		}
	}
	if found := lists.Map(slices.Sorted(maps.Keys(byLayout)), func(name string) string { return name + " on " + layout.SomeOf(byLayout[name]) }); len(found) > 0 {
		o.caution("The spec lacks these MIG layouts: %s. "+unmanaged+"Write them under nvidia.mig (`gpuloom explain docs/sharing.md`).", strings.Join(found, "; "))
	}
}

// ownLayouts carries the layouts of the user's file, and reports each that the spec cannot say.
func (o operator) ownLayouts(entries *node) {
	file := o.embedded(entries.field("config.yaml"))
	if file == nil {
		return
	}
	o.reportRepeats(file)
	var layouts []spec.MIGLayout
	var lost []string
	for _, written := range file.field("mig-configs").children() {
		if !o.spend(documentCost) {
			return
		}
		read, why := readLayout(written)
		if written.key == plan.NoMIG && why == "" && !slices.ContainsFunc(read, makesDevices) {
			continue
		}
		if why == "" {
			why = layoutRefusal(read)
		}
		if why == "" && len(layouts)+len(read) > plan.MostMIGLayouts {
			why = "the spec's list of layouts is full"
		}
		if why != "" {
			o.note(written, Lost, "The spec does not have this layout: %s.", why)
			lost = append(lost, written.key)
			continue
		}
		layouts = append(layouts, read...)
	}
	if lost != nil && !o.CheckNodes {
		o.caution("The spec lacks these MIG layouts, and nodes may have them: %s. "+unmanaged+"Look with `kubectl get nodes -L %s`.", layout.ManyOf(lost), names.MIGLayout)
	}
	switch {
	case layouts == nil:
		o.note(entries, Lost, "It has no layout that the spec can take, so the spec runs no MIG manager.")
	case o.stack.NVIDIA.MIG == nil:
		o.note(entries, Lost, "The spec has no MIG strategy, so it runs no MIG manager. To use these layouts, set mig.strategy and import again.")
	case o.followLabel(entries, spec.MIG{Layouts: layouts}):
		entries.settled = true
		o.assume("The layouts in " + entries.path() + " became nvidia.mig.layouts. " + labelChooses)
		if slices.ContainsFunc(layouts, func(l spec.MIGLayout) bool { return l.Devices[0].GPUs != nil }) {
			o.caution("The operator leaves alone any GPU that a node's MIG layout does not list, whereas the spec turns MIG off on it. " +
				"If such a GPU has MIG on now, all of that node's GPUs are partitioned anew, so add it to the layout.")
		}
	}
}
