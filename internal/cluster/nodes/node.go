package nodes

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Node is a node, and what can be told of its machine.
type Node struct {
	*corev1.Node
	OS OS
	// Profile is the one that is made for the node's OS, or nil.
	Profile *spec.Profile
	// HasNFD means that some NFD has labelled the node.
	HasNFD bool
	GPUs   []GPU
	// Lacks names, by vendor, the extensions of its OS that the node does not show.
	Lacks map[string][]string
}

// OS is from /etc/os-release. What cannot be told is empty.
type OS struct{ ID, VersionID, Build string }

func (o OS) String() string { return strings.TrimSpace(o.ID + " " + o.VersionID) }

// Describe tells what it can of each node. It knows the built-in profiles, and those of a valid spec if they are given.
func Describe(listed []*corev1.Node, own ...*spec.Profile) []*Node {
	// The built-in ones come first, since a profile that extends one inherits its patterns, and may change its facts.
	profiles := append(catalog.Profiles.All(), own...)
	all := make([]*Node, len(listed))
	for i, original := range listed {
		node := &Node{Node: new(*original), HasNFD: original.Labels[names.OSID] != ""}
		node.identify(profiles)
		node.GPUs = node.findGPUs(node.extensions(own))
		all[i] = node
	}
	return all
}

// pattern compiles one of a profile's patterns. An empty one matches any text.
func pattern(written string) *regexp.Regexp { return catalog.Pattern(cmp.Or(written, ".*")) }

// identify believes NFD's labels first, and then osImage.
func (n *Node) identify(profiles []*spec.Profile) {
	var told OS
	told, n.Profile = fromImage(profiles, n.Status.NodeInfo.OSImage)
	n.OS = OS{
		ID:        cmp.Or(n.Labels[names.OSID], told.ID),
		VersionID: cmp.Or(n.Labels[names.OSVersionID], told.VersionID),
		Build:     cmp.Or(n.Labels[names.OSBuild], told.Build),
	}
	if n.Profile != nil {
		return
	}
	candidates := lists.Where(profiles, func(p *spec.Profile) bool { return slices.Contains(p.OS.IDs, n.OS.ID) })
	if len(candidates) > 0 && !slices.ContainsFunc(candidates, func(p *spec.Profile) bool { return p.Name != candidates[0].Name }) {
		n.Profile = candidates[0]
	}
}

func fromImage(profiles []*spec.Profile, osImage string) (OS, *spec.Profile) {
	for _, profile := range profiles {
		for _, image := range profile.OS.Images {
			if form := pattern(image.Pattern); osImage != "" && form.MatchString(osImage) {
				return OS{image.ID, form.ReplaceAllString(osImage, image.VersionID), form.ReplaceAllString(osImage, image.Build)}, profile
			}
		}
	}
	// Most distributions take their ID from their first word.
	name, _, _ := strings.Cut(osImage, " ")
	return OS{ID: strings.ToLower(name)}, nil
}

// extensions fills in Lacks, and returns the vendors whose extensions the node shows.
func (n *Node) extensions(own []*spec.Profile) (shown []string) {
	profile := n.Profile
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

// HasLabelUnder reports whether the node has a label whose key starts with the prefix, and that is not false.
func (n *Node) HasLabelUnder(prefix string) bool {
	for key, value := range n.Labels {
		if strings.HasPrefix(key, prefix) && value != "false" {
			return true
		}
	}
	return false
}

// Runtime is what spec.runtime would call the node's, or "" if the node does not say.
func (n *Node) Runtime() string {
	engine, _ := n.Engine()
	for _, distribution := range []string{"k3s", "rke2"} {
		if engine == "containerd" && strings.Contains(n.Status.NodeInfo.KubeletVersion, "+"+distribution) {
			return distribution
		}
	}
	return engine
}

// Engine is the container runtime itself, such as containerd or crio. Its version may be nil.
func (n *Node) Engine() (string, *version.Version) {
	name, number, _ := strings.Cut(n.Status.NodeInfo.ContainerRuntimeVersion, "://")
	parsed, _ := version.ParseGeneric(number) // Nothing is said against a version that cannot be read.
	return strings.ReplaceAll(name, "-", ""), parsed
}

// LacksCDI reports whether the runtime is known to be too old to have CDI at all.
func (n *Node) LacksCDI() bool {
	engine, has := n.Engine()
	first, known := map[string]string{"containerd": "1.7", "crio": "1.23"}[engine]
	return known && has != nil && has.LessThan(version.MustParseGeneric(first))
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
