// Package initspec writes a first spec, for a set of nodes or for a profile.
package initspec

import (
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// Facts are what is known of a cluster.
type Facts struct {
	Nodes []*corev1.Node
	// NFD is empty unless the cluster's DaemonSets were seen.
	NFD spec.NFDMode
	// ToolkitImages are OpenShift's Driver Toolkit images, by RHCOS build.
	ToolkitImages map[string]string
}

// ForProfile writes a spec from a profile's name alone.
func ForProfile(name string, vendors []*model.Vendor) (string, error) {
	profile, err := catalog.FindProfile(name)
	if err != nil {
		return "", err
	}
	d := draft{vendors: vendors, groups: []*group{{host: host{profile: profile.Name, runtime: profile.Runtimes[0]}}}}
	if profile.OwnNFD {
		d.nfd, d.nfdReason = spec.NFDInstall, "Write existing if the cluster runs the platform's NFD; two cannot run together."
	}
	return d.text(), nil
}

// ForNodes writes a spec that fits the nodes. Without vendors, it takes those that the nodes show.
func ForNodes(facts Facts, vendors []*model.Vendor) (string, error) {
	all := nodes.Describe(facts.Nodes)
	// The pool label may be one that NFD has yet to set.
	for _, n := range all {
		n.Foresee(nil)
	}
	all = slices.DeleteFunc(all, func(n *nodes.Node) bool {
		return n.Labels[corev1.LabelOSStable] == "windows" || slices.Contains(catalog.Profiles.Get(anyLinux).SkipNodes[names.EKSComputeType], n.Labels[names.EKSComputeType])
	})
	if len(vendors) == 0 {
		vendors = lists.Where(model.Vendors, func(v *model.Vendor) bool {
			return slices.ContainsFunc(all, func(n *nodes.Node) bool { return n.Has(v) })
		})
	}
	if len(vendors) == 0 {
		return "", errors.New("nothing on these nodes shows a GPU, as is usual before NFD runs; name the vendor with --vendor " + layout.Or(model.VendorNames()))
	}
	served := toServe(all, vendors)
	if len(served) == 0 {
		return "", errors.New("no node needs a stack: each is Windows, Fargate, or has its own plugin; write a spec for later nodes with --profile")
	}
	d := draft{vendors: vendors, groups: groupNodes(served, all, facts, vendors)}
	d.chooseNFD(facts.NFD, served)
	var err error
	if d.poolLabel, err = tellApart(d.groups); err != nil {
		return "", err
	}
	return d.text(), nil
}

// toServe picks the nodes with the vendors' GPUs, or all if none is known to have one.
func toServe(all []*nodes.Node, vendors []*model.Vendor) []*nodes.Node {
	all = slices.DeleteFunc(slices.Clone(all), func(n *nodes.Node) bool { return n.OwnPlugin(model.NVIDIA) != "" })
	if withGPUs := lists.Where(all, func(n *nodes.Node) bool { return slices.ContainsFunc(vendors, n.Has) }); len(withGPUs) > 0 {
		return withGPUs
	}
	return all
}

func (d *draft) chooseNFD(seen spec.NFDMode, served []*nodes.Node) {
	switch {
	case seen == spec.NFDExisting:
		d.nfd, d.nfdReason = seen, "The cluster runs an NFD already."
	case seen == "" && slices.ContainsFunc(served, func(n *nodes.Node) bool { return n.HasNFD }):
		d.nfd, d.nfdReason = spec.NFDExisting, "The nodes have NFD's labels. Write install if that NFD is gpuloom's own, or goes away with a GPU Operator."
	case catalog.Profiles.Get(d.groups[0].profile).OwnNFD:
		d.nfd, d.nfdReason = spec.NFDInstall, "The cluster does not run the platform's own NFD."
	}
}
