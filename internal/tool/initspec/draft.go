package initspec

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// draft is a spec that has been decided and not yet written.
type draft struct {
	vendors   []*model.Vendor
	nfd       spec.NFDMode
	nfdReason string
	// onAddonNodes lets NFD run on the nodes that are kept for add-ons.
	onAddonNodes bool
	poolLabel    string
	// groups starts with the top level.
	groups []*group
}

// page writes YAML as text, so that it can include comments. Text from a cluster must be quoted, or written with the method comment.
type page struct {
	*strings.Builder
	indent string
}

func (p page) line(format string, args ...any) { fmt.Fprintf(p, p.indent+format+"\n", args...) }

func (p page) within() page { return page{p.Builder, p.indent + "  "} }

func (p page) comment(text string) {
	margin := p.indent + "# "
	for line := range strings.Lines(layout.Wrap(margin, strings.ToValidUTF8(text, "?"))) {
		p.WriteString(margin + line[len(margin):])
	}
}

func (d draft) text() string {
	top := page{Builder: &strings.Builder{}}
	top.comment("Next: `gpuloom host` for what the nodes need, then `gpuloom check --cluster`. `gpuloom explain` describes each field.")
	top.line("apiVersion: %s\nkind: %s\nmetadata: {name: gpu}\nspec:", spec.APIVersion, spec.Kind)
	p := top.within()
	p.comment("Pins every image. Updating gpuloom changes none.")
	p.line("release: %q", catalog.NewestRelease().Name)
	d.groups[0].writeHost(p)
	if d.nfd != "" {
		p.comment(d.nfdReason)
		p.line("nfd: {mode: %s}", d.nfd)
	}
	for _, vendor := range d.vendors {
		if vendor != model.NVIDIA || !d.groups[0].writeNVIDIA(p, nil) {
			p.line("%s: {}", vendor)
		}
	}
	d.writeOwnProfiles(p)
	if len(d.groups) > 1 {
		p.comment(d.poolNote())
		p.line("poolLabel: %s", d.poolLabel)
		p.line("pools:")
	}
	taken := map[string]int{}
	for _, g := range d.groups[1:] {
		name := g.profileName()
		if taken[name]++; taken[name] > 1 {
			name += "-" + strconv.Itoa(taken[name])
		}
		p.line("- name: %s", name)
		p.within().line("values: %s", quoted(g.values))
		g.writeHost(p.within())
		g.writeNVIDIA(p.within(), d.groups[0])
	}
	if d.onAddonNodes {
		writeAddonPatch(p)
	}
	return top.String()
}

// lacksSMIPath reports whether the profile does not look where the board has its nvidia-smi.
func (h *host) lacksSMIPath() bool {
	return h.board != nil && !slices.Contains(h.profile.NVIDIA.SMIPaths, h.board.SMIPath)
}

// profileName is that of a built-in profile, or of one that writeOwnProfiles adds.
func (h *host) profileName() string {
	switch {
	case h.lacksSMIPath():
		return strings.ToLower(h.board.Title)
	case h.anyOS:
		return h.profile.Name + "-any-os"
	}
	return h.profile.Name
}

func (d draft) writeOwnProfiles(p page) {
	written := sets.New[string]()
	for _, g := range d.groups {
		name := g.profileName()
		if name == g.profile.Name || written.Has(name) {
			continue
		}
		if written.Insert(name).Len() == 1 {
			p.line("profiles:")
		}
		p.line("- name: %s", name)
		p.within().line("extends: %s", g.profile.Name)
		if g.lacksSMIPath() {
			p.within().line("nvidia: {smiPaths: [%s]}", g.board.SMIPath)
		} else {
			p.within().line("os: {ids: []}")
		}
	}
}

// writeHost always names the profile, so that a pool inherits no runtime or driver.
func (g *group) writeHost(p page) {
	profile := g.profile
	p.comment(strings.TrimSpace(profile.Description + ". " + g.unknownSystems()))
	p.line("profile: %s", g.profileName())
	if g.runtime != profile.Runtimes[0] {
		p.line("runtime: %s", g.runtime)
	}
	if g.osVersion != "" {
		p.line("osVersions: [%q]", g.osVersion)
	} else if len(profile.OS.Extensions) > 0 {
		versions := sets.List(sets.New(lists.Map(g.nodes, func(n *nodes.Node) string { return n.OS.VersionID })...).Delete(""))
		if len(versions) > 0 {
			p.comment("Tells `gpuloom host` which extensions to list.")
			p.line("osVersions: %s", quoted(versions))
		}
	}
}

// writeNVIDIA writes the group's nvidia block and reports true, unless the defaults will do. For the top level, top is nil.
func (g *group) writeNVIDIA(p page, top *group) bool {
	if g.getsNVIDIA {
		for _, note := range g.nvidiaNotes() {
			p.comment(note)
		}
	}
	block := page{&strings.Builder{}, p.indent + "  "}
	switch {
	case g.ownPlugin != "":
		block.comment("On these nodes " + g.ownPlugin + " runs the device plugin, on the host's own driver and toolkit.")
		block.line("allocation: platform")
	case g.hostDriver != "":
		block.comment(g.hostDriver + ". So these hosts must have their own driver and toolkit.")
		block.line("driver: {mode: preinstalled}")
	case g.driverVersion != "" || len(g.toolkitImages) > 0:
		block.line("driver:")
		g.writeDriver(block.within())
	}
	if top != nil && top.ownPlugin != "" && g.ownPlugin == "" {
		block.line("allocation: devicePlugin")
	}
	if g.board != nil {
		block.comment(fmt.Sprintf("PCI does not show a GPU on %s, so NFD cannot find it. Give each node that has one this label, or name others that mark such nodes.", g.board.Title))
		block.line("detect: {%s: \"true\"}", model.NVIDIA.Present)
	} else if top != nil && top.board != nil {
		block.line("detect: {}")
	}
	if block.Len() > 0 {
		p.line("nvidia:")
		p.WriteString(block.String())
	}
	return block.Len() > 0
}

func (g *group) writeDriver(p page) {
	if g.driverVersion != "" {
		p.comment("The release has no driver for this OS, so this is the version that the nodes run now.")
		p.line("version: %q", g.driverVersion)
	}
	if len(g.toolkitImages) > 0 {
		p.comment("These are the nodes' RHCOS builds. A node on another build uses the cluster's newest image.")
		p.line("toolkitImages:")
	}
	for _, build := range slices.Sorted(maps.Keys(g.toolkitImages)) {
		p.within().line("%q: %q", build, g.toolkitImages[build])
	}
}

func quoted(values []string) string {
	return "[" + strings.Join(lists.Map(values, strconv.Quote), ", ") + "]"
}
