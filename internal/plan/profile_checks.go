package plan

import (
	"regexp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

// checkProfile records the faults of a user's profile, and reports whether it has none.
func (p planner) checkProfile(field string, profile *spec.Profile) bool {
	atLeastOne := func(key string, count int) {
		if count == 0 {
			p.Errorf(field+"."+key, "the list is empty; name at least one")
		}
	}
	for i, id := range profile.OS.IDs {
		p.labelValue(decode.Entry(field+".os.ids", i), id)
	}
	p.pattern(field+".os.versionPattern", profile.OS.VersionPattern)
	for i, image := range profile.OS.Images {
		p.pattern(decode.Entry(field+".os.images", i)+".pattern", image.Pattern)
	}
	for i, extension := range profile.OS.Extensions {
		p.pattern(decode.Entry(field+".os.extensions", i)+".key", extension.Key)
		p.pattern(decode.Entry(field+".os.extensions", i)+".versionIDs", extension.VersionIDs)
	}
	atLeastOne("runtimes", len(profile.Runtimes))
	for i, name := range profile.Runtimes {
		if p.runtime(name) == nil {
			p.Errorf(decode.Entry(field+".runtimes", i), "%s; %s", found(name), problem.Suggest(name, catalog.Runtimes.Names()))
		}
	}
	for list, labels := range sorted(map[string]map[string][]string{"avoidNodes": profile.AvoidNodes, "skipNodes": profile.SkipNodes}) {
		for key, values := range sorted(labels) {
			entry := decode.Entry(list, key)
			p.labelKey(field+"."+entry, key)
			atLeastOne(entry, len(values))
			for _, value := range values {
				p.labelValue(field+"."+entry, value)
			}
		}
	}
	p.marks(field+".nodeLabels", profile.NodeLabels)
	for i, plugin := range profile.OtherPlugins {
		entry := decode.Entry(field+".otherPlugins", i)
		p.pluginMarks(entry, plugin.When, plugin.Unless)
		if len(plugin.When)+len(plugin.Unless) == 0 {
			p.Errorf(entry, "this would keep the vendor's pods off every node; write when or unless")
		}
		if plugin.Vendor == "" || slices.ContainsFunc(profile.OtherPlugins[:i], func(earlier spec.OtherPlugin) bool { return earlier.Vendor == plugin.Vendor }) {
			p.Errorf(entry+".vendor", "%s; write intel or amd, each in one entry at most", found(plugin.Vendor))
		}
	}

	n := profile.NVIDIA
	atLeastOne("nvidia.driverModes", len(n.DriverModes))
	atLeastOne("nvidia.toolkitModes", len(n.ToolkitModes))
	atLeastOne("nvidia.smiPaths", len(n.SMIPaths))
	if slices.Contains(n.DriverModes, spec.Container) {
		atLeastOne("nvidia.driverImages", len(n.DriverImages))
	}
	p.checkNVIDIAFacts(field+".nvidia", n)
	return !p.RefusedWithin(field)
}

func (p planner) checkNVIDIAFacts(field string, n spec.ProfileNVIDIA) {
	for i, path := range n.SMIPaths {
		p.absolutePath(decode.Entry(field+".smiPaths", i), path)
	}
	for key, path := range sorted(map[string]string{
		"driverRoot": n.DriverRoot, "toolkitDir": n.ToolkitDir, "draDriverRoot": n.DRADriverRoot, "repoDir": n.RepoDir, "caDir": n.CADir,
	}) {
		if path != "" {
			p.absolutePath(field+"."+key, path)
		}
	}
	if !matches(`[\w./-]*`, n.CACommand) {
		p.Errorf(field+".caCommand", "not the name of one program; write it like update-ca-trust")
	}
	if n.DriverToolkit != "" {
		p.imageReference(field+".driverToolkit", n.DriverToolkit)
	}
	p.pattern(field+".draOSVersions", n.DRAOSVersions)
	if n.RuntimeHandler != "" {
		p.dnsLabel(field+".runtimeHandler", n.RuntimeHandler)
	}
	p.marks(field+".gpuLabels", n.GPULabels)
	if plugin := n.PlatformPlugin; plugin != nil {
		p.checkPlatformPlugin(field+".platformPlugin", plugin, n.DriverRoot)
	}
	p.hostFiles(field+".subscription", n.Subscription)
	for i, image := range n.DriverImages {
		p.checkDriverImage(decode.Entry(field+".driverImages", i), image, n.DriverImages[:i])
	}
}

// maxPluginMarks keeps the DaemonSets small, since each mark multiplies the terms of their node affinity.
const maxPluginMarks = 8

func (p planner) pluginMarks(field string, when, unless map[string]string) {
	p.marks(field+".when", when)
	p.marks(field+".unless", unless)
	if count := len(when) + len(unless); count > maxPluginMarks {
		p.Errorf(field, "found %d labels; name at most %d in when and unless together", count, maxPluginMarks)
	}
}

func (p planner) checkPlatformPlugin(field string, plugin *spec.PlatformPlugin, driverRoot string) {
	p.pluginMarks(field, plugin.When, plugin.Unless)
	p.pattern(field+".turnOffVersions", plugin.TurnOffVersions)
	if plugin.NoToolkit && strings.Trim(driverRoot, "/") == "" {
		p.Errorf(field+".noToolkit", "with no toolkit, our pods must mount the driver's directory; write it as nvidia.driverRoot")
	}
}

func (p planner) hostFiles(field string, files []spec.HostFile) {
	for i, file := range files {
		entry := decode.Entry(field, i)
		p.absolutePath(entry+".hostPath", file.HostPath)
		p.absolutePath(entry+".mountPath", file.MountPath)
		if file.Type == "" {
			p.Errorf(entry+".type", "missing; write Directory or File")
		}
	}
}

func (p planner) checkDriverImage(field string, image spec.DriverImage, earlier []spec.DriverImage) {
	for key, value := range sorted(map[string]string{"tag": image.Tag, "id": image.ID, "osVersions": image.OSVersions}) {
		if value == "" {
			p.Errorf(field+"."+key, "missing; `gpuloom explain profiles.nvidia.driverImages` says what to write")
		}
	}
	for key, value := range sorted(map[string]string{
		"tag": image.Tag, "id": image.ID, "versionID": image.VersionID, "major": image.Major, "gpuDirectTag": image.GPUDirectTag,
	}) {
		p.labelValue(field+"."+key, value)
	}
	p.pattern(field+".osVersions", image.OSVersions)
	p.pattern(field+".builds", image.Builds)
	p.pattern(field+".kernels", image.Kernels)
	p.hostFiles(field+".mounts", image.Mounts)
	if image.Repository != "" && imageref.Check(image.Repository+":tag") != nil {
		p.Errorf(field+".repository", "%.80q is not the name of an image; write it like registry.example.com/nvidia/driver, with no tag", image.Repository)
	}

	major := func(image spec.DriverImage) string {
		major, _, _ := strings.Cut(image.Major+image.VersionID, ".")
		return major
	}
	overlaps := func(other spec.DriverImage) bool {
		return other.ID == image.ID && major(other) == major(image) && (other.Major+image.Major != "" || other.VersionID == image.VersionID)
	}
	if (image.VersionID == "") == (image.Major == "") {
		p.Errorf(field, "write one of versionID and major")
	} else if i := slices.IndexFunc(earlier, overlaps); i >= 0 {
		p.Errorf(field, "%s serves some of the same nodes, and a node takes one driver; narrow one with versionID", earlier[i].Tag)
	}
}

func (p planner) pattern(field, pattern string) {
	// catalog.Pattern wraps a pattern in a group, which \Q or a stray bracket could break out of. So both forms must compile.
	for _, form := range []string{pattern, `^(?:` + pattern + `)$`} {
		if _, err := regexp.Compile(form); err != nil {
			p.Errorf(field, "%v; write a regular expression, in single quotes", err)
		}
	}
}

func (p planner) absolutePath(field, path string) {
	if !matches(`/|(/[\w@+-][\w.@+-]*)+`, path) {
		p.Errorf(field, "%.80q is not a plain absolute path; write it like /usr/bin/nvidia-smi, with no spaces or '..'", path)
	}
}
