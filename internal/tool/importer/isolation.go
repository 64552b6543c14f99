package importer

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
)

// Isolation takes three variables. The first shuts the way by NVIDIA_VISIBLE_DEVICES, and the others open another for the plugin.
const (
	acceptsVariable = "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED"
	acceptsMounts   = "ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS"
	listStrategy    = "DEVICE_LIST_STRATEGY"

	isolatesNothing = "By itself it isolates nothing, since the toolkit still gives GPUs to any container that sets NVIDIA_VISIBLE_DEVICES. " +
		"To stop that, write `nvidia.isolation: true`."
)

func isolate(s *spec.Stack) { s.NVIDIA.Isolation = true }

// isolation goes by the variable that shuts the way, so the spec is never more open than the old stack without a note.
func (o operator) isolation() {
	strategy := variableOf(o.values.at("devicePlugin.env"), listStrategy)
	if !o.runsToolkit() {
		if len(strategy) > 0 && o.handsOutResources() && o.mountsForHostToolkit(strategy.last(), strategy.value()) {
			strategy.settle()
		}
		if o.handsOutResources() {
			o.cdiOnHost(strategy)
		}
		return
	}
	env := o.values.at("toolkit.env")
	shut, mounts := variableOf(env, acceptsVariable), variableOf(env, acceptsMounts)
	open, err := strconv.ParseBool(shut.value())
	takesMounts, _ := strconv.ParseBool(mounts.value())
	switch {
	case len(shut) > 0 && err != nil:
		o.note(shut.last(), Lost, "It is neither true nor false, so the spec does not isolate the GPUs. If it stands for false, write `nvidia.isolation: true`.")
	case len(shut) == 0 || open:
		shut.settle()
		if mounts.settle(); takesMounts {
			o.note(mounts.last(), Lost, isolatesNothing)
		}
		if usesMounts(strategy.value()) && o.handsOutResources() {
			o.note(strategy.last(), Lost, isolatesNothing)
		}
	default:
		shut.settle()
		mounts.settle()
		if strings.Trim(strings.NewReplacer("volume-mounts", "", "cdi-cri", "", "cdi-annotations", "").Replace(strategy.value()), ", ") == "" {
			strategy.settle()
		}
		if o.carry(shut.last(), isolate) && (!takesMounts || !usesMounts(strategy.value())) {
			o.assume("The old stack has only some of the three variables for isolation. Its toolkit ignores NVIDIA_VISIBLE_DEVICES in unprivileged " +
				"containers, so the spec says `nvidia.isolation: true`, which also sets how the plugin hands out GPUs.")
		}
	}
}

func usesMounts(strategies string) bool {
	return slices.Contains(strings.Fields(strings.ReplaceAll(strategies, ",", " ")), "volume-mounts")
}

// mountsForHostToolkit is for the plugin's list strategies, where the files do not show the toolkit's settings. People choose
// mounts because that toolkit ignores the variable, so a plugin that went back to it would give pods no GPU. It reports whether it took the key.
func (im *importer) mountsForHostToolkit(from *node, strategies string) bool {
	if !usesMounts(strategies) {
		return false
	}
	from.settled = true
	if !usesMounts(im.Profile.NVIDIA.DeviceListStrategy) && im.carry(from, isolate) && !im.plan.Pools[0].NVIDIA.InstallToolkit {
		im.assume("The plugin names a container's GPUs by volume mounts, which is done for isolation, so the spec says `nvidia.isolation: true`. " +
			"If your hosts need the mounts for another reason, write a profile with nvidia.deviceListStrategy instead.")
	}
	return true
}

// listStrategy is for the key of a plugin that says how it tells the host's toolkit a container's GPUs.
// usual means that the key is for every node, and that the old plugin looked for the driver and the toolkit in their usual places.
func (im *importer) listStrategy(key *node, usual bool) {
	strategies := strings.Join(append(key.itemValues(), key.value), ",")
	switch {
	case im.mountsForHostToolkit(key, strategies):
	case strings.Trim(strategies, ",") == "envvar", strings.Contains(strategies, "cdi-") && usual && im.keepCDI(strategies):
		key.settled = true
	case strings.Contains(strategies, "cdi-"):
		im.note(key, Lost, "On the host's toolkit, gpuloom's plugin hands out GPUs through NVIDIA's runtime, and not through CDI.")
		im.warnOfRuntimeClass()
	}
}

// warnOfRuntimeClass is for an old stack that may have used CDI, under which a pod needs no runtime class.
func (im *importer) warnOfRuntimeClass() {
	if class := im.plan.Pools[0].NVIDIA.RuntimeClass; class != "" {
		im.caution("Under CDI, which the old stack used or may have used, a pod needs no runtime class. Import keeps CDI only where the files show that it is on "+
			"and that the driver is in its usual place. So under this spec, each host needs the runtime handler %s, "+
			"and a GPU pod must set `runtimeClassName: %[1]s` unless that is the nodes' default runtime.", class)
	}
}
