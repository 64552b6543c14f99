package importer

import (
	"slices"
	"strconv"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

const (
	onDelete        = "OnDelete"
	updateUnread    = "Some settings that decide how the operator treats running jobs could not be read. " + gentlestUpdate
	updateOfObjects = "Import does not carry over the upgrade settings of an operator that uses NVIDIADriver objects. " + gentlestUpdate
	gentlestUpdate  = "So the spec says OnDelete, and `gpuloom upgrade` " +
		"takes one node at a time, waits for each GPU pod that can finish, and evicts no pod that has an emptyDir or no controller. " +
		"To change that, edit nvidia.update (`gpuloom explain docs/import.md#running-jobs`)."
)

// update carries over how a new driver treats running jobs. Where the spec cannot be just as gentle as the operator, it is gentler.
// The strategy is always OnDelete: a RollingUpdate follows no policy, and Staged needs an image that no file names.
func (o operator) update(driver *node) {
	policy, env := driver.field("upgradePolicy"), driver.at("manager.env")
	automatic := policy.field("autoUpgrade")
	// The chart has had it on by default since it gained the policy, but null removes that default.
	on := automatic.isTrue() || o.helm && !automatic.written() && !o.installOf(o.values).isBefore("22.9.2")

	evicts := managerSwitch(env, "ENABLE_GPU_POD_EVICTION", true)
	if !o.carry(policy, func(s *spec.Stack) {
		s.NVIDIA.Update = &spec.Update{Strategy: onDelete, EvictEmptyDir: new(false)}
		if !evicts {
			s.Patches = append(s.Patches, patchOf(model.NVIDIADriver, noEviction))
		}
	}) {
		return
	}
	switch {
	case slices.ContainsFunc(objectSwitches(driver), (*node).isTrue):
		o.assume(updateOfObjects)
		policy.verdict = &verdict{Lost, updateOfObjects}
	case !o.updateIsKnown(driver):
		o.assumptions, policy.verdict = append(o.assumptions, updateUnread), &verdict{Lost, updateUnread}
	case !on || o.values.at("sandboxWorkloads.enabled").isTrue():
		// Without the operator's upgrades, the driver manager does the evicting.
		automatic.settled = !on
		off(policy, "The operator follows this policy only if autoUpgrade is on and sandboxWorkloads is off, which is not so here.")
		o.managerEviction(env)
	default:
		automatic.settled = true
		o.upgradePolicy(policy)
		o.noteDrainVariables(env, func(v *node) {
			o.noteIgnored(v, "Under automatic upgrades the driver manager evicts nothing, and driver.upgradePolicy decides.")
		})
	}
	if !evicts {
		o.assume("A patch keeps the driver manager from evicting pods, so drain a node before you delete its driver pod. " +
			"`gpuloom upgrade` evicts GPU pods all the same.")
	}
}

// managerEviction carries over how the driver manager evicts.
func (o operator) managerEviction(env *node) {
	e := eviction{unmanaged: managerSwitch(env, drainForceVariable, false), emptyDir: managerSwitch(env, drainEmptyDirVariable, false)}
	o.carry(env, func(s *spec.Stack) { e.writeTo(s.NVIDIA.Update) })
	if timeout := variableOf(env, drainTimeoutVariable); !restatesDefault(timeout) {
		timeout.settle()
		o.carryText(timeout.last().field("value"), func(s *spec.Stack, limit string) { s.NVIDIA.Update.EvictTimeout = spec.Duration(limit) })
	}
	o.noteDrainVariables(env, func(v *node) { o.note(v, Lost, "It is for a drain of the whole node. "+neverDrains) })
}

const (
	drainForceVariable    = "DRAIN_USE_FORCE"
	drainEmptyDirVariable = "DRAIN_DELETE_EMPTYDIR_DATA"
	drainTimeoutVariable  = "DRAIN_TIMEOUT_SECONDS"
)

// noteDrainVariables reports those of the driver manager's variables on draining that are still unsettled.
// Older charts list them all with their defaults, so many files do too.
func (o operator) noteDrainVariables(env *node, report func(*node)) {
	for _, name := range []string{"ENABLE_AUTO_DRAIN", "DRAIN_POD_SELECTOR_LABEL", drainForceVariable, drainEmptyDirVariable, drainTimeoutVariable} {
		v := variableOf(env, name)
		if !restatesDefault(v) && !v.last().settled {
			report(v.last())
		}
		v.settle()
	}
}

// restatesDefault reports whether a variable on draining is missing, or says what the operator sets anyway: off, empty or no limit.
func restatesDefault(v variable) bool {
	return len(v) == 0 || v.last().field("valueFrom").empty() && slices.Contains([]string{"", "false", "0", "0s"}, v.value())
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
	switches := append([]*node{driver.at("upgradePolicy.autoUpgrade"), o.values.at("sandboxWorkloads.enabled")}, objectSwitches(driver)...)
	others := []*node{env, driver.at("upgradePolicy.waitForCompletion.podSelector")}
	return !o.values.incomplete && !env.hasGuess() && !driver.field("upgradePolicy").hasGuess() &&
		!slices.ContainsFunc(slices.Concat(switches, others), (*node).unreadable) &&
		!slices.ContainsFunc(switches, func(n *node) bool { _, valid := parseBool(n.value); return !valid && !n.empty() })
}

// objectSwitches turn on NVIDIADriver objects, which have upgrade policies of their own.
func objectSwitches(driver *node) []*node {
	return []*node{driver.at("nvidiaDriverCRD.enabled"), driver.field("useNvidiaDriverCRD")}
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
	if im.carryPatch(strategy, patchOf(model.NVIDIAMPS, patch)) {
		im.assumptions = append(im.assumptions, "A restart of nvidia-mps stops its jobs, so a patch updates it "+pace+".")
	}
}

// patchOf is a patch for a component's DaemonSets in every pool.
func patchOf(component *model.Component, patch string) spec.Patch {
	return spec.Patch{Target: &spec.Target{Kind: "DaemonSet", LabelSelector: names.ComponentLabel + "=" + component.Name}, Patch: patch}
}
