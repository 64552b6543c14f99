package diff

import (
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	evicts       = "the driver is reloaded, and GPU jobs are evicted"
	repartitions = "the GPUs are partitioned anew, which fails under running jobs; drain the nodes first"
	stopsClients = "jobs that use MPS lose their daemon, and must restart"
	notOurs      = "this is not one of gpuloom's pods, so diff cannot tell what that does to jobs"
)

// warnings say what can happen to running GPU jobs when a pod starts, goes or is replaced. An empty one means that they keep running.
// An outdated pod is one that a rollout has not reached, so it may have any earlier template.
type warnings struct{ starts, goes, replaced, outdated string }

func (w *workload) warnings() warnings {
	switch {
	case w.component == stranger:
		return warnings{notOurs, notOurs, notOurs, notOurs}
	case w.component.Restart == model.ReloadsDriver:
		return warnings{
			goes:     "the nodes lose their driver, and its daemons stop under running jobs",
			outdated: "where a node still runs an earlier version, " + w.reloads(),
		}
	case w.component.Restart == model.StopsClients:
		return warnings{
			starts: "MPS needs each GPU to itself, which running jobs prevent; drain the nodes first",
			goes:   stopsClients, replaced: stopsClients, outdated: "where a node still runs an earlier pod, " + stopsClients,
		}
	case w.component.Restart == model.Repartitions:
		mig := warnings{starts: repartitions, outdated: "where a node still has an earlier layout, " + repartitions}
		if w.layout().label == "" {
			mig.starts = "where the label " + names.MIGLayout + " names another layout than a node has, " + repartitions
		}
		if w.layout().label != names.MIGLayout+"="+plan.NoMIG {
			mig.goes = "the GPUs stay partitioned, and nothing restores the layout after a reboot; to have whole GPUs, first drain the nodes and apply the layout all-disabled"
		}
		return mig
	case w.component.Job == model.OffersClaims:
		return warnings{goes: "pods that hold a claim cannot finish terminating without it; remove them first"}
	case w.component.Job == model.JoinsDomains:
		return warnings{goes: "pods that hold a ComputeDomain's channel cannot finish terminating without it; remove them first"}
	case w.component.Job == model.ManagesDomains:
		return warnings{goes: "no ComputeDomain can be deleted without it, and their daemons stay behind with no account; delete every ComputeDomain first"}
	}
	return warnings{}
}

// reloads says what happens to jobs when one of these driver pods comes, outside any upgrade, to a node whose modules it cannot keep.
func (w *workload) reloads() string {
	if w.staged() {
		return untilItsTurn + w.inItsTurn()
	}
	return evicts
}

// whenReplaced is the warning for a pod that takes another's place, which may depend on how the two differ.
func whenReplaced(old, current *workload) string {
	switch {
	case old.component != current.component && old.handsOutGPUs() && current.handsOutGPUs():
		return "the device plugin and DRA do not know what the other handed out; drain the nodes first"
	case old.component != current.component:
		return notOurs
	case old.component.Job == model.ManagesDomains && old.Namespace != current.Namespace:
		return old.warnings().goes
	case old.component.Restart == model.ReloadsDriver:
		return whenDriverReplaced(old, current)
	case old.component.Restart == model.Repartitions && old.layout() != current.layout():
		return repartitions
	}
	return old.warnings().replaced
}

// firstToKeepModules is the first driver of each branch whose image records its digest on the node, as NVIDIA's have since
// January 2026. Without that record, a new pod cannot keep the loaded modules. Every later branch has it from the start.
var firstToKeepModules = []string{"535.288.01", "570.211.01", "580.126.09", "590.48.01"}

func whenDriverReplaced(old, current *workload) string {
	tag := func(w *workload) string { return imageref.Parse(w.component.MainContainer(w.Pod()).Image).Tag }
	// A tag starts with the driver's version, or with just its branch if the image is precompiled.
	written, _, _ := strings.Cut(tag(old), "-")
	_, notABranch := strconv.Atoi(written)
	switch driver, err := version.ParseGeneric(written); {
	case old.Env(names.DriverDigest) != current.Env(names.DriverDigest) || current.Env("FORCE_REINSTALL") == "true":
		return current.reloads()
	case notABranch == nil:
		return "a precompiled image cannot keep the loaded modules, so " + current.reloads()
	case err != nil:
		return "diff cannot tell the driver's version from its image; if that is from before 2026, " + current.reloads()
	case !keepsModules(driver):
		return "an image from before 2026 cannot keep the loaded modules, so " + current.reloads()
	case tag(old) != tag(current):
		return "the modules of the old image stay loaded, and the new libraries may not work with them; set nvidia.driver.version instead"
	}
	return ""
}

func keepsModules(driver *version.Version) bool {
	var first *version.Version
	for _, written := range firstToKeepModules {
		if first = version.MustParseGeneric(written); first.Major() == driver.Major() {
			break
		}
	}
	return driver.AtLeast(first)
}

// migLayout is what a MIG manager applies: the node label that chooses a layout, and the file that defines it unless it is a stock one.
// The label is empty if the user sets it.
type migLayout struct{ label, file string }

func (w *workload) layout() migLayout {
	layout := migLayout{file: w.Files["layouts.yaml"]}
	for _, c := range w.Pod().InitContainers {
		if c.Name == names.ChooseLayout && len(c.Command) > 0 {
			layout.label = c.Command[len(c.Command)-1]
		}
	}
	return layout
}
