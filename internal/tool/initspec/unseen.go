package initspec

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// unknownSystems says which of the group's nodes run an OS that no profile is for. It is empty if none does.
func (g *group) unknownSystems() string {
	unknown := lists.Where(g.nodes, func(n *nodes.Node) bool { return g.anyOS || n.Profile == nil })
	systems := sets.List(sets.New(lists.Map(unknown, (*nodes.Node).OSName)...).Delete(""))
	some := strings.Join(systems[:min(len(systems), 3)], " or ")
	switch {
	case len(systems) > 0 && g.anyOS:
		return "That profile does not know the OS " + some + ", so the one below extends it to any. Nothing shows that its paths are right there."
	case len(systems) > 0:
		return "gpuloom does not know the OS " + some + ". If its paths are unusual, write a profile of your own."
	case len(unknown) > 0:
		return "The nodes do not say what their OS is. If `gpuloom profiles` has one for it, write that."
	}
	return ""
}

// nvidiaNotes say who supplies what the stack does not, and what a listing cannot show of that.
func (g *group) nvidiaNotes() (notes []string) {
	facts := g.profile.NVIDIA
	withGPUs := lists.Where(g.nodes, func(n *nodes.Node) bool { return n.Has(model.NVIDIA) })
	byPlatform := lists.Where(withGPUs, func(n *nodes.Node) bool { return n.PluginProfile() != nil })
	if other := lists.First(withGPUs, func(n *nodes.Node) bool { return n.OtherEdition }); other != nil {
		return []string{fmt.Sprintf("%s has no NVIDIA driver. Replace such nodes with ones that run %s.", other.OSName(), other.OSProfile.Description)}
	}
	if plugin := facts.PlatformPlugin; plugin != nil && (len(byPlatform) > 0 || len(withGPUs) == 0) {
		notes = append(notes, "Nodes on which the platform runs the device plugin get none from this stack. For them to get one, "+plugin.TurnOff+".")
	}
	switch needsInstaller := lists.First(withGPUs, (*nodes.Node).NeedsInstaller); {
	case needsInstaller != nil:
		note := "Where a label turns the platform's plugin off, the platform installs no driver. Run its DaemonSet " + names.DriverInstaller + " there; a listing does not show it."
		if needsInstaller.DriverImage(g.profile) != nil {
			note += " Or write `driver: {mode: container}`."
		}
		return append(notes, note)
	case g.hasDriverContainer() || g.hostDriver != "" || g.ownPlugin != "" || len(g.profile.OS.Extensions) > 0:
		return notes
	case facts.PlatformPlugin != nil && len(byPlatform) == len(withGPUs) && (facts.PlatformPlugin.NoToolkit || len(withGPUs) > 0):
		return notes
	}
	note := "The hosts must have their own driver and toolkit, which a listing does not show"
	switch {
	case slices.Contains(facts.DriverModes, spec.Container):
		note += ". For a driver container, see `gpuloom explain nvidia.driver`"
	case g.profile != nodes.AnyLinux() && facts.ModesReason != "":
		note += ": " + facts.ModesReason
	}
	return append(notes, note+".")
}

// poolNote says what becomes of a node that the listing does not have.
func (d draft) poolNote() string {
	note := "The nodes differ. Those that are in no pool get the settings above."
	if d.poolLabel == corev1.LabelHostname {
		note += " Only their names tell them apart, so a new or replaced node is in no pool. Give each kind a label that such a node will have too, and write that here."
	}
	if d.groups[0].ownPlugin == "" && slices.ContainsFunc(d.groups, func(g *group) bool { return g.ownPlugin != "" }) {
		note += " A node that runs the platform's plugin gets a second one, unless it is in a pool that has `allocation: platform`."
	}
	return note
}
