package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

const (
	// operatorWithCDI is the first version of the operator that hands out GPUs through CDI by default, with operatorStrategies.
	operatorWithCDI    = "25.10.0"
	operatorStrategies = "cdi-annotations,cdi-cri"
)

const cdiPatch = `kind: DaemonSet
metadata: {name: any}
spec:
  template:
    spec:
      containers:
      - name: nvidia-device-plugin
        env: [{name: DEVICE_LIST_STRATEGY, value: %q}]
        volumeMounts: [{name: cdi, mountPath: %[2]s}]
      volumes: [{name: cdi, hostPath: {path: %[2]s, type: DirectoryOrCreate}}]
`

// keepCDI has the plugin go on using CDI on the host's toolkit, so that workloads still need no runtime class. It reports whether it did.
// A profile's deviceListStrategy has no value for CDI, so this takes a patch.
func (im *importer) keepCDI(strategies string) bool {
	if n := im.plan.Pools[0].NVIDIA; im.keptCDI || n.RuntimeClass == "" || n.Isolation || n.Driver != nil || placeholder().MatchString(strategies) {
		return im.keptCDI
	}
	patch := patchOf(model.NVIDIAPlugin, fmt.Sprintf(cdiPatch, strings.Trim(strategies, ","), kube.CDISpecs.Path()))
	if im.keptCDI = im.try(func(s *spec.Stack) { s.Patches = append(s.Patches, patch) }) == nil; im.keptCDI {
		im.caution("The old plugin handed out GPUs through CDI, so a patch has gpuloom's do the same, and your workloads still need no runtime class. "+
			"That patch has never run on a GPU, so try it on one node first. "+
			"`gpuloom check` does not know that, and may ask for one. gpuloom's own pods need the runtime handler %s on each host.", im.plan.Pools[0].NVIDIA.Handler)
	}
	return im.keptCDI
}

// cdiOnHost is for an operator's plugin on the host's toolkit. The plugin's own variable overrides the operator's choice.
func (o operator) cdiOnHost(strategy variable) {
	in, enabled := o.installOf(o.values), o.values.at("cdi.enabled")
	// A directory that the profile does not know means that the driver is not where gpuloom's plugin would look for CDI's files.
	root, facts := o.values.at("hostPaths.driverInstallDir"), o.Profile.NVIDIA
	usual := isHostRoot(root) || slices.Contains([]string{containerDriverRoot, facts.DriverRoot, facts.DRADriverRoot}, cleanPath(root.value))
	switch {
	case strings.Contains(strategy.value(), "cdi-"):
		if usual && o.keepCDI(strategy.value()) {
			strategy.settle()
			return
		}
	case strategy.value() != "", enabled.isFalse(), enabled.empty() && in.isBefore(operatorWithCDI):
		return
	case in.isFrom(operatorWithCDI) && !enabled.unreadable(), enabled.isTrue() && !in.isBefore(operatorWithCDI):
		if usual && o.keepCDI(operatorStrategies) {
			o.values.at("cdi.default").settled = true // These versions no longer read it.
			return
		}
	}
	o.warnOfRuntimeClass()
}

// isHostRoot reports whether a key for the driver's root leaves it at /, where gpuloom's plugin finds the files that CDI names.
func isHostRoot(key *node) bool { return key.empty() || key.value == "/" }
