package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

const (
	onDelete      = "OnDelete"
	rollingUpdate = "RollingUpdate"
	byHand        = "so the spec says OnDelete. Replace each node's driver when its jobs are done (docs/operating.md)."
)

// update carries over how a new driver treats running jobs. Where the spec
// cannot be just as gentle as the operator, it is gentler.
func (o operator) update(driver *node) {
	policy := driver.field("upgradePolicy")
	automatic, deletion := policy.field("autoUpgrade"), policy.field("podDeletion")
	if o.helm {
		deletion = policy.field("gpuPodDeletion")
	}
	env := driver.at("manager.env")
	// The chart's default is on, but null removes that default.
	on := automatic.isTrue() || o.helm && !automatic.written()

	// The operator, unlike gpuloom, spares pods with an emptyDir unless it is told otherwise.
	update := spec.Update{Strategy: onDelete, EvictEmptyDir: new(false)}
	evicts := managerSwitch(env, "ENABLE_GPU_POD_EVICTION", true)
	var force bool
	switch {
	case !o.updateIsKnown(driver):
		const why = "Some settings that decide how the operator treats running jobs could not be read, so the spec says OnDelete, " +
			"and evicts no pod that has an emptyDir or no controller. To allow more, edit nvidia.update."
		o.assumptions, policy.verdict = append(o.assumptions, why), &verdict{Lost, why}
	case !on || o.values.at("sandboxWorkloads.enabled").isTrue():
		// Without the operator's upgrades, the driver manager does the evicting.
		automatic.settled = !on
		off(policy, "Automatic upgrades are off: they need autoUpgrade, and no sandboxWorkloads.")
		force, *update.EvictEmptyDir = managerSwitch(env, "DRAIN_USE_FORCE", false), managerSwitch(env, "DRAIN_DELETE_EMPTYDIR_DATA", false)
	default:
		automatic.settled = true
		force, *update.EvictEmptyDir = o.flag(deletion.field("force"), false), o.flag(deletion.field("deleteEmptyDir"), false)
		if from, why := o.gentlerSetting(driver, deletion, evicts); from != nil {
			o.note(from, Lost, "%s, %s", why, byHand)
			policy.verdict = &verdict{Lost, "The spec says OnDelete, so you choose when each node is upgraded."}
			break
		}
		update.Strategy = rollingUpdate
		o.assumptions = append(o.assumptions, "The spec says RollingUpdate, since the operator also evicts GPU pods without waiting. "+
			"But gpuloom stops the old driver pod before it evicts, updates a node of each OS version at once, and skips no node. "+
			"If that could harm your jobs, write `nvidia.update.strategy: OnDelete`.")
	}
	if force {
		update.EvictUnmanaged = &force
	}
	o.carry(policy, func(s *spec.Stack) {
		s.NVIDIA.Update = &update
		if !evicts {
			s.Patches = append(s.Patches, patchOf(model.NVIDIADriver, noEviction))
		}
	})
	if !evicts {
		o.assumptions = append(o.assumptions, "A patch keeps the driver manager from evicting pods, so drain a node before you replace its driver.")
	}
}

const noEviction = `kind: DaemonSet
metadata: {name: any}
spec:
  template:
    spec:
      initContainers:
      - name: driver-manager
        env:
        - {name: ENABLE_GPU_POD_EVICTION, value: "false"}
`

// updateIsKnown reports whether every setting that could protect a job was read.
func (o operator) updateIsKnown(driver *node) bool {
	env := driver.at("manager.env")
	// NVIDIADriver objects have upgrade policies of their own.
	ownObjects := []*node{driver.at("nvidiaDriverCRD.enabled"), driver.field("useNvidiaDriverCRD")}
	switches := append([]*node{driver.at("upgradePolicy.autoUpgrade"), o.values.at("sandboxWorkloads.enabled")}, ownObjects...)
	others := []*node{env, driver.at("upgradePolicy.waitForCompletion.podSelector"), driver.at("upgradePolicy.maxUnavailable"), o.values.at("daemonsets.updateStrategy")}
	return !o.values.incomplete && !slices.ContainsFunc(slices.Concat(switches, others), (*node).unreadable) &&
		!slices.ContainsFunc(switches, func(n *node) bool { _, valid := parseBool(n.value); return !valid && !n.empty() }) &&
		!slices.ContainsFunc(ownObjects, (*node).isTrue)
}

// gentlerSetting finds a setting that makes the operator's automatic upgrades gentler than a RollingUpdate, or returns nil.
func (o operator) gentlerSetting(driver, deletion *node, evicts bool) (from *node, why string) {
	jobs, most := driver.at("upgradePolicy.waitForCompletion.podSelector"), driver.at("upgradePolicy.maxUnavailable")
	strategy := o.values.at("daemonsets.updateStrategy")
	switch {
	case !jobs.empty():
		return jobs, "The operator waits for these pods to finish, and a RollingUpdate would evict them"
	case most.value != "" && strings.Trim(most.value, "0%") == "":
		return most, "It lets no node be taken out of service"
	case !o.helm && deletion.shape != mapping:
		return deletion, "Without this block the operator's upgrade stops before it evicts a pod"
	case strategy.value == onDelete:
		return strategy, "A RollingUpdate would also restart the toolkit, and with it the container runtime"
	case !evicts:
		return driver.at("upgradePolicy.autoUpgrade"), "driver.manager.env turns eviction off, and a RollingUpdate needs it"
	}
	return nil, ""
}

// managerSwitch reads one of the driver manager's boolean variables. The last entry counts, and a value that is not a boolean means false.
func managerSwitch(env *node, name string, fallback bool) bool {
	on := fallback
	for _, variable := range env.items {
		if variable.field("name").value == name {
			on, _ = strconv.ParseBool(variable.field("value").value)
			variable.settled = true
		}
	}
	return on
}

// paceMPS adds a patch that updates the MPS daemon as slowly as the chart did, since its restart stops
// jobs. That is one node at a time, or OnDelete if the chart's strategy is that or cannot be read.
func (im *importer) paceMPS(values, strategy *node) {
	usesMPS := func(n *spec.NVIDIA) bool { return n != nil && n.Sharing != nil && n.Sharing.Strategy == "mps" }
	if !usesMPS(im.stack.NVIDIA) && !slices.ContainsFunc(im.stack.Pools, func(p spec.Pool) bool { return usesMPS(p.NVIDIA) }) {
		return
	}
	pace, patch := "on one node at a time", "- {op: add, path: /spec/updateStrategy/rollingUpdate, value: {maxUnavailable: 1}}\n"
	if values.incomplete || strategy.unreadable() || strategy.value == onDelete {
		pace, patch = "only when you delete its pod", "- {op: add, path: /spec/updateStrategy, value: {type: OnDelete}}\n"
	}
	if im.carry(strategy, func(s *spec.Stack) { s.Patches = append(s.Patches, patchOf(model.NVIDIAMPS, patch)) }) {
		im.assumptions = append(im.assumptions, "A restart of nvidia-mps stops its jobs, so a patch updates it "+pace+".")
	}
}

// patchOf is a patch for a component's DaemonSets in every pool.
func patchOf(component *model.Component, patch string) spec.Patch {
	return spec.Patch{Target: &spec.Target{Kind: "DaemonSet", LabelSelector: names.ComponentLabel + "=" + component.Name}, Patch: patch}
}
