// Package initspec writes a first spec, for a set of nodes or for a profile.
package initspec

import (
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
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
	d := draft{vendors: vendors, groups: []*group{{host: host{profile: profile, runtime: profile.Runtimes[0]}, getsNVIDIA: slices.Contains(vendors, model.NVIDIA)}}}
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
	unfit := func(n *nodes.Node) bool { return n.RunsWindows() || n.SkippedFor() != "" }
	lost := lists.First(all, func(n *nodes.Node) bool { return unfit(n) && len(n.GPUs) > 0 })
	all = slices.DeleteFunc(all, unfit)
	if len(all) == 0 {
		return "", errors.New("no node can take a stack: each runs Windows, or is kept by its platform to itself; write a spec for later nodes with --profile")
	}
	if len(vendors) == 0 {
		vendors = lists.Where(model.Vendors, func(v *model.Vendor) bool {
			return slices.ContainsFunc(all, func(n *nodes.Node) bool { return n.Has(v) })
		})
	}
	if board := lists.First(all, func(n *nodes.Node) bool { return n.Board != nil }); len(vendors) == 0 && board != nil {
		return "", fmt.Errorf("PCI does not show a GPU on %s; if there is one, pass --vendor %s, and the spec will ask for a label under detect", board.Board.Title, board.Board.Vendor)
	} else if len(vendors) == 0 && lost != nil {
		return "", errors.New("the only nodes that show a GPU can take no stack: each runs Windows, or is kept by its platform to itself; write a spec for later nodes with --profile")
	} else if len(vendors) == 0 {
		return "", errors.New("nothing on these nodes shows a GPU, as is usual before NFD runs; name the vendor with --vendor " + layout.Or(model.VendorNames()))
	}
	served := toServe(all, vendors)
	d := draft{vendors: vendors, groups: groupNodes(served, facts, vendors)}
	d.chooseNFD(facts.NFD, served)
	var err error
	if d.poolLabel, err = tellApart(d.groups); err != nil {
		return "", err
	}
	d.onAddonNodes = d.needsAddonNodes(all)
	return d.text(), nil
}

// toServe picks the nodes that have the vendors' GPUs or may hide one, or all if there is no such node.
func toServe(all []*nodes.Node, vendors []*model.Vendor) []*nodes.Node {
	mayHave := func(n *nodes.Node) bool {
		return slices.ContainsFunc(vendors, n.Has) || slices.ContainsFunc(vendors, n.HidesFromNFD)
	}
	if withGPUs := lists.Where(all, mayHave); len(withGPUs) > 0 {
		return withGPUs
	}
	return all
}
