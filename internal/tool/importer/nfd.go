package importer

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// nfdFacts is what the files and the nodes show of an NFD that is no part of a GPU chart.
type nfdFacts struct {
	// shown means that the cluster has one, and absent that its nodes prove it has none.
	shown, absent bool
	// bundled means that a rendered GPU chart holds an NFD, which is therefore not the cluster's own.
	bundled bool
	// from is its release, if that is among the files.
	from *node
	// known means that labelsOS can be trusted.
	known, labelsOS bool
	// config is its worker's configuration. It is empty for the defaults.
	config node
	// ruled are the labels that NodeFeatureRules among the files set.
	ruled []string
}

const nfdOff = "The chart does not install its own Node Feature Discovery (NFD), so nothing read this key."

const nfdStays = "It belongs to the cluster's own Node Feature Discovery (NFD), which is no part of the spec."

func (im *importer) readNFD(from, config *node, whole bool) {
	im.note(from, Kept, nfdStays)
	im.nfd.shown, im.nfd.from = true, from
	if config = im.embedded(config); config != nil {
		im.nfd.config = *config
		im.nfd.known, im.nfd.labelsOS = whole, im.nfd.labelsFrom("system")
		if im.nfd.labelsFrom("custom") {
			im.nfd.addRules(config.at("sources.custom"))
		}
	}
}

func (f *nfdFacts) addRules(rules *node) {
	for _, rule := range rules.items {
		f.ruled = append(f.ruled, rule.field("labels").keys...)
	}
}

// labelsFrom reports whether the worker turns one of its sources into labels.
func (f *nfdFacts) labelsFrom(source string) bool {
	lists := func(key *node) bool {
		listed := key.itemValues()
		return key.shape != list || (slices.Contains(listed, "all") || slices.Contains(listed, source)) && !slices.Contains(listed, "-"+source)
	}
	core := f.config.field("core")
	// The older key wins.
	return lists(cmp.Or(core.fields["sources"], core.field("labelSources"))) && (source == "custom" || lists(core.field("featureSources")))
}

// finds reports whether the NFD sets a label by which gpuloom detects the vendor's GPUs.
func (f *nfdFacts) finds(vendor *model.Vendor) bool {
	pci := f.config.at("sources.pci")
	fields := strings.Join(slices.Sorted(slices.Values(pci.field("deviceLabelFields").itemValues())), " ")
	classes := pci.field("deviceClassWhitelist").itemValues()
	covered := classes == nil || slices.ContainsFunc(classes, func(start string) bool {
		return slices.ContainsFunc(vendor.PCIClasses, func(class string) bool { return strings.HasPrefix(class, start) })
	})
	usable := fields == "" || fields == "class vendor" || fields == "vendor" && meansGPU(vendor, names.PCILabel(vendor.PCIVendor))
	return slices.Contains(f.ruled, vendor.Present) || f.labelsFrom("pci") && covered && usable
}

func (im *importer) chartInstallsNFD() bool {
	return slices.ContainsFunc(im.old, func(in install) bool { return in.chart.installsNFD(im, in.values) })
}

// chooseNFD prefers the way that is sure to place the pods. The old labels are sure, whereas an NFD that import has not seen is not.
func (im *importer) chooseNFD(all []placed) spec.NFDMode {
	nfd := &im.nfd
	installs := nfd.bundled || im.chartInstallsNFD()
	needed := slices.ContainsFunc(im.old, func(in install) bool { return in.chart.needsNFD != nil && in.chart.needsNFD(in.values) })
	unmarked := lists.Where(all, func(p placed) bool { return !p.identifies() && !im.platformMarks(p.vendor) })
	marked := !needed && unmarked == nil
	// Pods that went by the plugin chart's two labels, or ran on every node, can do the same again with or without an NFD.
	repeatable := !needed && !im.Profile.OwnNFD && slices.ContainsFunc(all, placed.showsNFD) &&
		!slices.ContainsFunc(unmarked, func(p placed) bool { return p.amongGPUs && !p.byVendorLabel })
	lasting := !slices.ContainsFunc(all, func(p placed) bool { return p.ruleGoes })
	suffices := nfd.known && (nfd.labelsOS || len(im.Profile.OS.IDs) == 0)
	wildcard := slices.ContainsFunc(all, placed.hasWildcard)
	switch {
	case installs && nfd.from == nil:
		return spec.NFDInstall
	case marked && lasting && (!suffices || wildcard), marked && wildcard && !nfd.finds(model.NVIDIA):
		return spec.NFDNone
	case repeatable && lasting && !nfd.absent && (!nfd.shown || nfd.known && !suffices):
		return spec.NFDNone
	case !nfd.absent && (needed || nfd.shown || im.Profile.OwnNFD || slices.ContainsFunc(all, placed.showsNFD)):
		return spec.NFDExisting
	case !nfd.absent:
		im.caution("The files do not show how to tell the GPU nodes, so the spec installs Node Feature Discovery (NFD) to find them. " +
			"A cluster must not run two: if yours has an NFD already, write `nfd.mode: existing`. With --nodes, import decides this itself.")
	}
	return spec.NFDInstall
}

// platformMarks reports whether the profile's platform is sure to label the nodes that have a vendor's GPUs.
// On EKS only Karpenter and a recent nodeadm do, so there the nodes must show it.
func (im *importer) platformMarks(vendor *model.Vendor) bool {
	unmarked := func(n *nodes.Node) bool {
		return n.Labels[vendor.Present] != "true" && n.Labels[names.KarpenterGPU] != vendor.CloudName
	}
	shown := im.Profile.NVIDIA.PlatformLabels && len(im.Nodes) > 0 && !slices.ContainsFunc(im.telling(), unmarked)
	return vendor == model.NVIDIA && (shown || len(im.Profile.NVIDIA.GPULabels) > 0)
}

// explainNFD says what the finished spec needs of the cluster's labels.
func (im *importer) explainNFD(all []placed) {
	nfd, mode := &im.nfd, im.stack.NFD.Mode
	if mode == spec.NFDNone {
		im.caution("The spec says `nfd.mode: none`: it finds GPU nodes by the labels that placed the old pods, or else by the platform's own. " +
			"Keep whatever sets those labels, and make sure that only GPU nodes have them.")
	}
	if nfd.from != nil && im.chartInstallsNFD() {
		im.caution("A GPU chart installs a second Node Feature Discovery (NFD) beside the cluster's own, and the spec keeps only the cluster's. " +
			"Removing that chart can strip NFD's labels from every node, so the cut-over order restarts your own NFD.")
		im.hostSteps = append(im.hostSteps, "Restart the pods of your own NFD, so that it labels the nodes again.")
	}
	if slices.ContainsFunc(nfd.ruled, func(label string) bool { return strings.HasPrefix(label, names.DeployPrefix) }) {
		im.caution("Your NodeFeatureRules keep some of NVIDIA's pods off some nodes, with labels that start with %s. gpuloom's pods obey those too. "+
			"Keep whatever does their work on those nodes, and choose the spec's runtime for the nodes that do get the toolkit.", names.DeployPrefix)
	}
	needsOS := len(im.Profile.OS.IDs) > 0
	switch {
	case mode != spec.NFDExisting:
	case nfd.known && !nfd.labelsOS && needsOS:
		im.caution("No GPU pod will start until you change the cluster's Node Feature Discovery (NFD). gpuloom's pods need the label %s, and "+
			"that NFD's source `system` is off. Add `system` to each list of sources under worker.config.core, or remove `-system` from it. "+
			"If the hosts have their own driver, you may instead import again with --profile %s, which needs no such label.", names.OSID, catalog.AnyLinux)
	case !nfd.known && !im.Profile.OwnNFD:
		needs := "its source `pci`"
		if needsOS {
			needs = "its sources `pci` and `system`"
		}
		im.caution("The old stack needed the labels of Node Feature Discovery (NFD), so the spec relies on an NFD in the cluster. The files do not show "+
			"its settings. It must run with %s on, as it does by default. If the cluster has no NFD, or has one that goes with the old chart, write `nfd.mode: install`. "+
			"To check, import again with --nodes.", needs)
	}
	for _, p := range all {
		detect := vendorIn(&im.stack, p.vendor).Detect
		if mode == spec.NFDExisting && detect == nil && !nfd.finds(p.vendor) && !p.amongGPUs {
			im.caution("The cluster's NFD sets none of the PCI labels by which gpuloom finds %s's GPUs. Turn on its source `pci` with the default settings, "+
				"or list labels that those nodes keep under %s.detect.", p.vendor.Title, p.vendor.Name)
		}
		if p.vendor == model.AMD && p.ruleGoes && !slices.Contains(nfd.ruled, p.vendor.Present) {
			im.caution("AMD's operator serves only the cards on its list of device IDs, which leaves out the graphics of Ryzen CPUs and many Radeon cards. " +
				"The spec serves every node with an AMD display controller or accelerator. If some must stay unused, give the right nodes a label, " +
				"and write that as amd.detect.")
		}
		if !p.ruleGoes || mode == spec.NFDInstall || slices.Contains(nfd.ruled, p.vendor.Present) {
			continue
		}
		who := "The spec also accepts NFD's PCI labels, but your workloads may select on this one"
		if detect[p.vendor.Present] != "" || !nfd.finds(p.vendor) {
			im.labelRules = append(im.labelRules, p.vendor)
			who = "The spec needs that label, so the cut-over order has a step that makes a rule for it"
		} else {
			im.vanishing = append(im.vanishing, p.vendor.Present)
		}
		im.caution("The label %s comes from a NodeFeatureRule, which goes when you remove the chart that made it. %s. "+
			"To keep all its labels, save the rule from `kubectl get nodefeaturerules -A -o yaml`, and apply it under another name.", p.vendor.Present, who)
	}
}
