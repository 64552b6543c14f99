package initspec

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const anyLinux = "generic"

// host is the settings that a node needs.
type host struct {
	profile, runtime string
	// hostDriver says why a driver container, the profile's default, cannot work.
	hostDriver string
	// driverVersion and osVersion are set if the release has no driver for the OS, but the nodes already run one that can be named.
	driverVersion, osVersion string
	// ownPlugin names the platform whose nodes must get no NVIDIA pod.
	ownPlugin string
}

// group is the top level or a pool.
type group struct {
	host
	nodes         []*nodes.Node
	values        []string
	toolkitImages map[string]string
}

// groupNodes groups the nodes by the settings that they need. The first group becomes the top
// level: it is the largest one that needs no special driver settings, if there is such a group.
func groupNodes(served, all []*nodes.Node, facts Facts, vendors []*model.Vendor) []*group {
	var groups []*group
	add := func(h host, n *nodes.Node) *group {
		i := slices.IndexFunc(groups, func(g *group) bool { return g.host == h })
		if i < 0 {
			i, groups = len(groups), append(groups, &group{host: h, toolkitImages: map[string]string{}})
		}
		groups[i].nodes = append(groups[i].nodes, n)
		return groups[i]
	}
	release, generic, hasNVIDIA := catalog.NewestRelease(), catalog.Profiles.Get(anyLinux), slices.Contains(vendors, model.NVIDIA)
	for _, n := range served {
		profile := cmp.Or(n.Profile, generic)
		h := host{profile: profile.Name, runtime: profile.Runtimes[0]}
		if slices.Contains(profile.Runtimes, n.Runtime()) {
			h.runtime = n.Runtime()
		}
		container := hasNVIDIA && (n.Has(model.NVIDIA) || len(n.GPUs) == 0) && profile.NVIDIA.DriverModes[0] == spec.Container
		if container {
			h.chooseDriver(n, release)
		}
		if g, image := add(h, n), facts.ToolkitImages[n.OS.Build]; container && image != "" && h.hostDriver == "" {
			g.toolkitImages[n.OS.Build] = image
		}
	}
	unusual := func(g *group) int { return min(1, len(g.hostDriver+g.driverVersion)) }
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(unusual(a)-unusual(b), len(b.nodes)-len(a.nodes)) })

	// Nodes whose platform runs its own plugin get a pool with NVIDIA off, unless their OS already keeps the stack
	// away. It does when no built-in profile is made for that OS, and the top level's profile names another.
	for _, n := range all {
		if platform := n.OwnPlugin(model.NVIDIA); hasNVIDIA && platform != "" && (groups[0].profile == anyLinux || n.Profile != nil) {
			add(host{profile: anyLinux, runtime: generic.Runtimes[0], ownPlugin: platform}, n)
		}
	}
	return groups
}

func (h *host) chooseDriver(n *nodes.Node, release *catalog.Release) {
	image := n.DriverImage(n.Profile)
	// If the GPU Operator's driver container runs this version, NVIDIA must have published it for the OS.
	running := n.Labels["nvidia.com/cuda.driver-version.full"]
	switch engine, version := n.Engine(); {
	case n.LacksCDI():
		h.hostDriver = fmt.Sprintf("%s %d.%d has no CDI, which the toolkit container needs", engine, version.Major(), version.Minor())
	case image == nil:
		h.hostDriver = fmt.Sprintf("NVIDIA has no driver image for %s", n.OS)
	case !n.CanRun(image):
		h.hostDriver = fmt.Sprintf("The driver image for %s does not work on %s", image.Tag, n.Labels[corev1.LabelArchStable])
	case slices.Contains(release.NVIDIADriver.Tags, image.Tag):
	case running != "" && n.Labels[model.NVIDIADriver.SwitchLabel()] == "true":
		h.driverVersion, h.osVersion = running, n.OS.VersionID
	default:
		h.hostDriver = fmt.Sprintf("The release has no driver for %s (osVersions and driver.version could name another)", n.OS)
	}
}

// tellApart finds a label that no two groups share a value of, and fills in their values.
func tellApart(groups []*group) (string, error) {
	if len(groups) == 1 {
		return "", nil
	}
	// Labels that a new node will also have come first.
	for _, label := range []string{
		names.OSID, names.OSVersionID, "karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool",
		corev1.LabelArchStable, corev1.LabelInstanceTypeStable, names.KernelRelease, corev1.LabelHostname,
	} {
		if separates(label, groups) {
			return label, nil
		}
	}
	return "", errors.New("the nodes need different settings, and no label tells them apart; " +
		"run init on each kind with `kubectl get nodes -l LABEL -o yaml`, and join the results as pools")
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
