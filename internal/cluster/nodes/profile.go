package nodes

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/marks"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// AnyLinux is the profile for a node that no other is made for.
func AnyLinux() *spec.Profile { return catalog.Profiles.Get(catalog.AnyLinux) }

// BestProfile is the profile that a spec should name for the node, given its runtime too.
func (n *Node) BestProfile() *spec.Profile {
	return catalog.ProfileUnder(cmp.Or(n.Profile, n.known.anyLinux), n.Distribution())
}

// RunsWindows reports whether the node is one on which no pod of a stack can run.
func (n *Node) RunsWindows() bool { return n.Labels[corev1.LabelOSStable] == string(corev1.Windows) }

// knowledge is what nodes are recognised by.
type knowledge struct {
	// profiles has the built-in ones first, since a profile that extends one inherits its marks, and may change its facts.
	profiles []*spec.Profile
	runtimes []*spec.Runtime
	anyLinux *spec.Profile
	// toldByImage are the IDs that osImage would show on any platform.
	toldByImage sets.Set[string]
}

func know(own []*spec.Profile) *knowledge {
	k := &knowledge{catalog.Profiles.All(), catalog.Runtimes.All(), AnyLinux(), sets.New[string]()}
	for _, profile := range own {
		if !slices.Contains(k.profiles, profile) {
			k.profiles = append(k.profiles, profile)
		}
	}
	for _, profile := range k.profiles {
		if len(profile.NodeLabels) == 0 {
			k.toldByImage.Insert(imageIDs(profile)...)
		}
	}
	return k
}

func imageIDs(profile *spec.Profile) []string {
	return lists.Map(profile.OS.Images, func(image spec.OSImage) string { return image.ID })
}

// image returns the profile's pattern that the node's osImage matches, or nil.
func (n *Node) image(profile *spec.Profile) *spec.OSImage {
	text := n.Status.NodeInfo.OSImage
	if i := slices.IndexFunc(profile.OS.Images, func(image spec.OSImage) bool { return text != "" && pattern(image.Pattern).MatchString(text) }); i >= 0 {
		return &profile.OS.Images[i]
	}
	return nil
}

// identify believes NFD's labels first, and then osImage. It never guesses an ID.
func (n *Node) identify() {
	var told OS
	matching := lists.Where(n.known.profiles, func(p *spec.Profile) bool { return n.image(p) != nil })
	if len(matching) > 0 {
		image, text := n.image(matching[0]), n.Status.NodeInfo.OSImage
		told = OS{image.ID, pattern(image.Pattern).ReplaceAllString(text, image.VersionID), pattern(image.Pattern).ReplaceAllString(text, image.Build)}
	}
	n.OS = OS{
		ID:        cmp.Or(n.Labels[names.OSID], told.ID),
		VersionID: cmp.Or(n.Labels[names.OSVersionID], told.VersionID),
		Build:     cmp.Or(n.Labels[names.OSBuild], told.Build),
	}

	byImage := func(p *spec.Profile) bool { return slices.Contains(matching, p) && slices.Contains(p.OS.IDs, told.ID) }
	byID := func(p *spec.Profile) bool { return slices.Contains(p.OS.IDs, n.OS.ID) }
	n.OSProfile = cmp.Or(
		// The OS of a platform with security context constraints runs nowhere else, so its name is proof enough.
		lists.First(matching, func(p *spec.Profile) bool {
			return byImage(p) && (len(p.NodeLabels) == 0 || p.SecurityContextConstraints)
		}),
		lists.First(n.known.profiles, func(p *spec.Profile) bool { return byID(p) && len(p.NodeLabels) == 0 }))
	n.OtherEdition = n.OSProfile != nil && !slices.Contains(matching, n.OSProfile) && slices.Contains(matching, n.known.anyLinux)

	platforms := lists.Where(n.known.profiles, func(p *spec.Profile) bool { return len(p.NodeLabels) > 0 && n.IsOn(p) })
	slices.SortStableFunc(platforms, func(a, b *spec.Profile) int { return len(b.NodeLabels) - len(a.NodeLabels) })
	n.Profile = cmp.Or(lists.First(platforms, byImage), lists.First(platforms, byID), lists.First(platforms, func(*spec.Profile) bool { return true }), n.OSProfile)
}

// IsOn reports whether the node is on a profile's platform, which is so if the profile is for an OS alone.
func (n *Node) IsOn(profile *spec.Profile) bool {
	return marks.All(profile.NodeLabels, n.Labels) || profile.SecurityContextConstraints && n.image(profile) != nil
}

// MayRun reports whether the node's OS is, or may turn out to be, one that a profile is for.
func (n *Node) MayRun(profile *spec.Profile) bool {
	return len(profile.OS.IDs) == 0 || slices.ContainsFunc(profile.OS.IDs, func(id string) bool {
		if n.OS.ID != "" {
			return id == n.OS.ID
		}
		return n.Status.NodeInfo.OSImage == "" || !n.known.toldByImage.Has(id) && !slices.Contains(imageIDs(profile), id)
	})
}

// SkippedFor returns the label, as KEY=VALUE, by which a platform keeps the node wholly to itself. It is empty for any other node.
func (n *Node) SkippedFor() string {
	skip := n.known.anyLinux.SkipNodes
	for _, key := range slices.Sorted(maps.Keys(skip)) {
		if slices.Contains(skip[key], n.Labels[key]) {
			return key + "=" + n.Labels[key]
		}
	}
	return ""
}

// PluginProfile returns the profile whose platform runs NVIDIA's plugin on the node by default, or nil.
func (n *Node) PluginProfile() *spec.Profile {
	return lists.First(n.known.profiles, func(p *spec.Profile) bool {
		// A label that says so holds on any OS.
		return catalog.RunsPlatformPlugin(p, n.Labels) && (len(p.NVIDIA.PlatformPlugin.When) > 0 || p == n.Profile && !n.OtherEdition)
	})
}

// OwnPlugin names, as the subject of a sentence, the platform that runs a device plugin of its own for the node's GPUs, if one does.
func (n *Node) OwnPlugin(vendor *model.Vendor) string {
	if label := n.SkippedFor(); label != "" {
		return "the platform (label " + label + ")"
	}
	if profile := n.PluginProfile(); profile != nil && vendor == model.NVIDIA {
		return "the platform (profile " + profile.Name + ")"
	}
	return ""
}

// NeedsInstaller reports whether the node's driver comes only with its platform's plugin, which is off here. Someone must then
// put one in the profile's driverRoot, or run a driver container.
func (n *Node) NeedsInstaller() bool {
	return n.Profile != nil && n.Profile.NVIDIA.PlatformPlugin != nil && n.Profile.NVIDIA.PlatformPlugin.NoToolkit && n.PluginProfile() == nil
}

// OSName is what to call the node's OS in a message. It is empty if the node does not say.
func (n *Node) OSName() string {
	if text := n.Status.NodeInfo.OSImage; text != "" && (n.OS.ID == "" || n.OtherEdition) {
		return fmt.Sprintf("%.80q", text)
	}
	return n.OS.String()
}
