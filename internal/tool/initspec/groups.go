package initspec

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// group is the top level or a pool.
type group struct {
	host
	nodes         []*nodes.Node
	getsNVIDIA    bool
	values        []string
	toolkitImages map[string]string
}

// groupNodes groups the nodes by the settings that they need. The first group becomes the top
// level: it is the largest one that needs no special driver settings, if there is such a group.
func groupNodes(served []*nodes.Node, facts Facts, vendors []*model.Vendor) []*group {
	var groups []*group
	for _, n := range served {
		getsNVIDIA := slices.Contains(vendors, model.NVIDIA) && (n.Has(model.NVIDIA) || len(n.GPUs) == 0)
		h := hostOf(n, getsNVIDIA)
		g := lists.First(groups, func(g *group) bool { return g.host == h })
		if g == nil {
			g = &group{host: h, toolkitImages: map[string]string{}}
			groups = append(groups, g)
		}
		g.nodes, g.getsNVIDIA = append(g.nodes, n), g.getsNVIDIA || getsNVIDIA
		if image := facts.ToolkitImages[n.OS.Build]; getsNVIDIA && image != "" && h.hasDriverContainer() {
			g.toolkitImages[n.OS.Build] = image
		}
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(a.rank()-b.rank(), len(b.nodes)-len(a.nodes)) })
	return groups
}

// tellApart finds a label that no two groups share a value of, and fills in their values. It may choose another top level.
func tellApart(groups []*group) (string, error) {
	if len(groups) == 1 {
		return "", nil
	}
	if label := byOptOut(groups); label != "" {
		return label, nil
	}
	// Labels that a new node will also have come first.
	for _, label := range slices.Concat([]string{names.OSID, names.OSVersionID}, names.NodeGroupLabels,
		[]string{corev1.LabelArchStable, corev1.LabelInstanceTypeStable, names.KernelRelease, corev1.LabelHostname}) {
		if separates(label, groups) {
			return label, nil
		}
	}
	return "", errors.New("the nodes need different settings, and no label tells them apart; " +
		"run init on each kind with `kubectl get nodes -l LABEL -o yaml`, and join the results as pools")
}

// byOptOut returns the label that turns a platform's plugin off, if that tells the groups apart. The nodes that
// run the plugin lack it, so their group moves to the top level. Then no new node can get two plugins.
func byOptOut(groups []*group) string {
	i := slices.IndexFunc(groups, func(g *group) bool { return g.ownPlugin != "" })
	if i < 0 {
		return ""
	}
	reordered := slices.Concat(groups[i:i+1], groups[:i], groups[i+1:])
	for _, label := range slices.Sorted(maps.Keys(groups[i].nodes[0].PluginProfile().NVIDIA.PlatformPlugin.Unless)) {
		if separates(label, reordered) {
			copy(groups, reordered)
			return label
		}
	}
	return ""
}

func separates(label string, groups []*group) bool {
	owners, count := map[string]*group{}, 0
	for i, g := range groups {
		g.values = nil
		for _, n := range g.nodes {
			value := n.Labels[label]
			if owner := owners[value]; owner != nil && owner != g || value == "" && i > 0 {
				return false
			} else if owner == nil && i > 0 {
				g.values, count = append(g.values, value), count+1
			}
			owners[value] = g
		}
		slices.Sort(g.values)
	}
	return count <= plan.MaxPoolValues
}
