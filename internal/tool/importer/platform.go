package importer

import (
	"path"
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// This file has the settings by which a chart is fitted to a platform. In a spec, the profile says these things.

const containerDriverRoot = "/run/nvidia/driver"

// profilesWith names the built-in profiles whose facts meet a condition. It is empty if none do.
func profilesWith(meets func(spec.ProfileNVIDIA) bool) string {
	found := lists.Where(catalog.Profiles.All(), func(p *spec.Profile) bool { return meets(p.NVIDIA) })
	return layout.Or(lists.Map(found, func(p *spec.Profile) string { return p.Name }))
}

// profileSays settles a key whose value is among the profile's facts. If it is among another profile's, it points to that one.
// It reports whether either was so.
func (im *importer) profileSays(key *node, facts func(spec.ProfileNVIDIA) []string) bool {
	has := func(profile spec.ProfileNVIDIA) bool { return slices.Contains(facts(profile), path.Clean(key.value)) }
	if key.value == "" {
		return false
	}
	if has(im.Profile.NVIDIA) {
		key.settled = true
		return true
	}
	others := profilesWith(has)
	if others != "" {
		im.note(key, Lost, "This is the value for profile %s, not for %s. If the nodes are of that kind, import again with that profile.", others, im.Profile.Name)
	}
	return others != ""
}

// driverRoot is for a key that says where the driver is.
func (im *importer) driverRoot(key *node) {
	if path.Clean(key.value) == containerDriverRoot && im.stack.NVIDIA.Driver.Mode == spec.Container {
		key.settled = true
		return
	}
	im.profileSays(key, func(facts spec.ProfileNVIDIA) []string { return []string{facts.DriverRoot, facts.DRADriverRoot} })
}

// runtimeClass is for the key that names the RuntimeClass of a chart's own pods.
func (im *importer) runtimeClass(key *node) {
	if key.value == "" || key.value == names.RuntimeClass {
		return
	}
	switch {
	case im.Profile.NVIDIA.DefaultRuntime:
		key.settled = true
	case im.profileSays(key, func(facts spec.ProfileNVIDIA) []string { return []string{facts.RuntimeHandler} }):
	case im.hasToolkitContainer():
		im.note(key, Lost, "gpuloom's toolkit container names its handler and RuntimeClass %s. Remove the old name from your workloads; they need none.", names.RuntimeClass)
	default:
		im.note(key, Lost, "Profile %s expects the host's toolkit to have the handler %s. If NVIDIA's runtime is the nodes' default, import again with profile %s. "+
			"Otherwise write a profile with nvidia.runtimeHandler (`gpuloom explain docs/profiles/generic.md`).",
			im.Profile.Name, names.RuntimeClass, profilesWith(func(facts spec.ProfileNVIDIA) bool { return facts.DefaultRuntime }))
	}
}

// hostToolkit says that the toolkit is the host's. It is nil if the profile's hosts have none.
func (im *importer) hostToolkit() *spec.Toolkit {
	if !slices.Contains(im.Profile.NVIDIA.ToolkitModes, spec.Preinstalled) {
		return nil
	}
	return &spec.Toolkit{Mode: spec.Preinstalled}
}

// hasToolkitContainer reports whether the spec has carried one over.
func (im *importer) hasToolkitContainer() bool {
	n := im.stack.NVIDIA
	return n != nil && n.Toolkit != nil && n.Toolkit.Mode == spec.Container
}

// warnOfAddedToolkit is for a profile that needs a toolkit container, where the old stack ran none.
func (im *importer) warnOfAddedToolkit() {
	if n := im.plan.Pools[0].NVIDIA; n != nil && n.InstallToolkit && !im.hasToolkitContainer() {
		im.assume("The files show no toolkit container, but the spec runs one beside gpuloom's plugin: " + im.Profile.NVIDIA.ModesReason + ".")
	}
}

// warnOfAssumedDefaultRuntime is for an operator on the host's toolkit. Its pods named a RuntimeClass, so it never needed NVIDIA's runtime to be the default.
// A managed platform sets that default itself. Elsewhere it depends on how the user built the hosts.
func (im *importer) warnOfAssumedDefaultRuntime() {
	if facts := im.Profile.NVIDIA; facts.DefaultRuntime && !facts.PlatformLabels && facts.GPULabels == nil {
		im.caution("Profile %s takes NVIDIA's runtime to be the nodes' default, so the spec has no RuntimeClass and does not use CDI. The operator needed no such default. "+
			"If `containerd config dump` on a node shows another default_runtime_name, no GPU will be offered; then import again with --profile %s.",
			im.Profile.Name, catalog.AnyLinux)
	}
}

// warnOfOS is for a profile that keeps pods off any other distribution, which the old stack did not. Only one for general use has look-alikes.
func (im *importer) warnOfOS() {
	ownDriver := im.plan.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.Driver != nil })
	if ids := im.Profile.OS.IDs; len(ids) > 0 && len(im.Profile.Runtimes) > 1 && im.stack.NFD.Mode != spec.NFDNone && !ownDriver && !im.CheckNodes {
		im.caution("Under profile %s, the GPU pods run only on nodes whose /etc/os-release has the ID %s. If any GPU node runs another distribution, "+
			"even a close relative, import again with --profile %s.", im.Profile.Name, layout.Or(ids), catalog.AnyLinux)
	}
}
