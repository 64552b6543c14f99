package nodes

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Node is a node, and what can be told of its machine.
type Node struct {
	*corev1.Node
	OS OS
	// Profile is the one that is made for the node's platform, or else for its OS. It may be nil.
	Profile *spec.Profile
	// OSProfile is the one that is made for the node's OS wherever that runs. It may be nil.
	OSProfile *spec.Profile
	// OtherEdition means that the node runs an edition of that OS which only the profile for any Linux knows. It lacks what OSProfile counts on.
	OtherEdition bool
	// Board is nil on an ordinary machine.
	Board *model.Board
	// HasNFD means that some NFD has labelled the node.
	HasNFD bool
	GPUs   []GPU
	// Lacks names, by vendor, the extensions of its OS that the node does not show.
	Lacks map[string][]string
	known *knowledge
}

// OS is from /etc/os-release. What cannot be told is empty.
type OS struct{ ID, VersionID, Build string }

func (o OS) String() string { return strings.TrimSpace(o.ID + " " + o.VersionID) }

// Describe tells what it can of each node. It knows the built-in profiles, and those of a valid spec if they are given.
func Describe(listed []*corev1.Node, own ...*spec.Profile) []*Node {
	known, all := know(own), make([]*Node, len(listed))
	for i, original := range listed {
		node := &Node{Node: new(*original), HasNFD: original.Labels[names.OSID] != "", known: known}
		node.identify()
		kernel := cmp.Or(node.Status.NodeInfo.KernelVersion, node.Labels[names.KernelRelease])
		node.Board = lists.First(model.Boards, func(b *model.Board) bool { return pattern(b.Kernel).MatchString(kernel) })
		node.GPUs = node.findGPUs(node.extensions(own))
		all[i] = node
	}
	return all
}

// pattern compiles one of a profile's patterns. An empty one matches any text.
func pattern(written string) *regexp.Regexp { return catalog.Pattern(cmp.Or(written, ".*")) }

// extensions fills in Lacks, and returns the vendors whose extensions the node shows.
func (n *Node) extensions(own []*spec.Profile) (shown []string) {
	profile := n.OSProfile
	if i := slices.IndexFunc(own, func(p *spec.Profile) bool { return slices.Contains(p.OS.IDs, n.OS.ID) }); i >= 0 {
		profile = own[i]
	}
	if profile == nil || len(profile.OS.Extensions) == 0 {
		return nil
	}
	n.Lacks = map[string][]string{}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(n.Labels)), maps.Keys(n.Annotations))
	for _, extension := range profile.OS.Extensions {
		if slices.ContainsFunc(keys, pattern(extension.Key).MatchString) {
			shown = append(shown, extension.Vendor)
		} else if pattern(extension.VersionIDs).MatchString(n.OS.VersionID) {
			n.Lacks[extension.Vendor] = append(n.Lacks[extension.Vendor], extension.Name)
		}
	}
	return shown
}

// HasPartialNFD reports whether an NFD labels the node's PCI devices, but not its OS. Ours would label both.
func (n *Node) HasPartialNFD() bool { return !n.HasNFD && n.HasLabelUnder(names.NFDPrefix+"pci-") }

// HasLabelUnder reports whether the node has a label whose key starts with the prefix, and that is not false.
func (n *Node) HasLabelUnder(prefix string) bool {
	for key, value := range n.Labels {
		if strings.HasPrefix(key, prefix) && value != "false" {
			return true
		}
	}
	return false
}

// DriverImage is the profile's image for the node's OS, or nil.
func (n *Node) DriverImage(profile *spec.Profile) *spec.DriverImage {
	for _, image := range profile.NVIDIA.DriverImages {
		if image.ID == n.OS.ID && n.OS.VersionID != "" && (image.VersionID == n.OS.VersionID || image.Major != "" && image.Major == n.OS.Major()) {
			return &image
		}
	}
	return nil
}

// CanRun reports whether a driver image works on the node's architecture.
func (n *Node) CanRun(image *spec.DriverImage) bool {
	return len(image.Architectures) == 0 || slices.Contains(image.Architectures, n.Labels[corev1.LabelArchStable])
}
