package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

func (o operator) driver() {
	block := o.values.field("driver")
	if !o.usesDriverObjects(block) {
		off(block.field("nvidiaDriverCRD"), "The chart reads this key only with `nvidiaDriverCRD.enabled: true`.")
		if o.driverOf(block) {
			o.update(block)
		}
		return
	}
	// The chart makes a default object from its driver block. A ClusterPolicy's block counts only where the objects are missing.
	hasDefault := o.helm && o.flag(block.at("nvidiaDriverCRD.deployDefaultCR"), true)
	if len(o.drivers) == 0 && !hasDefault {
		o.caution("The operator takes its drivers from NVIDIADriver objects, and none is among the files, so the spec's driver may be wrong. " +
			"Import again with the output of `kubectl get nvidiadrivers -o yaml` too.")
	}
	if hasDefault || len(o.drivers) == 0 {
		o.driverOf(block)
	} else {
		block.field("enabled").settled, block.at("licensingConfig.nlsEnabled").settled = true, true
		block.verdict = &verdict{Lost, "The spec has the drivers of the NVIDIADriver objects, and not the settings of this block."}
	}
	o.driverObjects(block)
}

// driverOf carries a driver block to the spec's top level, and reports whether that now has a driver container.
func (o operator) driverOf(block *node) bool {
	if !o.driverContainer(block) {
		for _, key := range []string{"gds", "gdrcopy"} {
			o.values.field(key).verdict = block.verdict
		}
		return false
	}
	o.operand(block.field("manager"), o.release.Images.NVIDIADriverManager)
	// Older charts have this switch instead of kernelModuleType.
	if open := block.field("useOpenKernelModules"); o.flag(open, false) {
		o.carry(open, func(s *spec.Stack) { s.NVIDIA.Driver.Modules = "open" })
	}
	o.carryText(block.field("kernelModuleType"), func(s *spec.Stack, modules string) { s.NVIDIA.Driver.Modules = modules })
	o.moduleParameters(block.field("kernelModuleConfig"))
	o.driverBuild(block)
	o.gpuDirect(block.field("rdma"))
	return true
}

// driverContainer turns the driver container on, with its image and version, and reports whether it did.
func (o operator) driverContainer(block *node) bool {
	repository, version, precompiled := block.field("repository"), block.field("version"), block.field("usePrecompiled")
	facts, on := o.Profile.NVIDIA, !block.field("enabled").isFalse()
	// A distribution may publish driver images of its own, which serve no other.
	ofProfile := on && o.profileSays(repository, func(facts spec.ProfileNVIDIA) []string {
		return lists.Map(facts.DriverImages, func(image spec.DriverImage) string { return path.Dir(image.Repository) })
	})
	onlyPrecompiled := slices.ContainsFunc(facts.DriverImages, func(image spec.DriverImage) bool { return image.PrecompiledOnly })
	if on && onlyPrecompiled && len(o.Kernels) == 0 {
		o.note(block, Lost, "Profile %s has only precompiled driver images, and the files name no kernel, so the spec says preinstalled. "+
			"Import again with --kernel for each `uname -r` of your nodes.", o.Profile.Name)
		block.verdict = &verdict{Lost, "The spec has no driver container."}
		return false
	}
	driver := spec.Driver{Mode: spec.Container}
	if on && len(o.Kernels) > 0 && (onlyPrecompiled || precompiled.isTrue()) && slices.Contains(facts.DriverModes, spec.Container) {
		driver.Kernels, precompiled.settled = o.Kernels, true
		driver.Version, _ = o.text(version)
	}
	if !o.container(block, "driver", facts.DriverModes, func(s *spec.Stack) { s.NVIDIA.Driver = &driver }) {
		return false
	}

	if ofProfile {
		o.carryPullSecrets(block.field("imagePullSecrets"))
		name := block.field("image")
		name.settled = name.value == path.Base(o.release.NVIDIADriver.Repository)
	} else {
		o.image(block, cmp.Or(facts.DriverImages[0].Repository, o.release.NVIDIADriver.Repository))
	}
	if driver.Kernels == nil && o.flag(precompiled, false) {
		o.note(precompiled, Lost, "The files name no kernel, so the spec compiles the driver on the node. "+
			"For precompiled images, import again with --kernel for each `uname -r` of your nodes.")
		if !version.empty() && !strings.Contains(version.value, ".") {
			o.note(version, Lost, "A bare branch number names only precompiled images, so it is carried over only with --kernel.")
		}
	}
	if !version.settled {
		o.carryText(version, func(s *spec.Stack, version string) { s.NVIDIA.Driver.Version = version })
	}
	return true
}

// explainDrivers says which nodes get a driver container. The operator looks for an image for any OS version, whereas a spec lists its own.
func (im *importer) explainDrivers() {
	for _, pool := range im.plan.Pools {
		if pool.NVIDIA == nil || pool.NVIDIA.Driver == nil {
			continue
		}
		served := lists.Map(pool.NVIDIA.Driver.Targets, func(t plan.DriverTarget) string {
			name := t.OS.ID + " " + cmp.Or(t.OS.VersionID, t.OS.Major+".x")
			if t.Kernel != "" {
				name += " with kernel " + t.Kernel
			}
			return name
		})
		im.caution("The spec runs a driver container only on nodes whose /etc/os-release says %s. A node with any other OS version gets no driver, "+
			"and so offers no GPU. Compare yours with `kubectl get nodes -o wide`; `gpuloom explain docs/profiles/%s.md` says which versions can be served.",
			layout.Or(slices.Compact(served)), im.Profile.Name)
	}
}

func (o operator) moduleParameters(config *node) {
	entries := o.configMap(config, "the module parameters are lost")
	if entries == nil {
		return
	}
	parameters := map[string][]string{}
	for _, file := range entries.children() {
		if text, found := o.text(file); found {
			parameters[strings.TrimSuffix(file.key, ".conf")] = strings.Fields(text)
		}
	}
	if len(parameters) > 0 {
		o.carry(config, func(s *spec.Stack) { s.NVIDIA.Driver.Parameters = parameters })
	}
}

func (o operator) driverBuild(block *node) {
	build := func(s *spec.Stack) *spec.Build { return ensure(&s.NVIDIA.Driver.Build) }
	o.carryText(block.at("certConfig.name"), func(s *spec.Stack, name string) { build(s).CAConfigMap = name })
	o.carryText(cmp.Or(block.field("repoConfig").fields["name"], block.at("repoConfig.configMapName")), func(s *spec.Stack, name string) { build(s).RepoConfigMap = name })

	// Each proxy variable is usually written twice, in upper and in lower case.
	taken := map[string]string{}
	for _, variable := range block.field("env").items {
		name, value := strings.ToUpper(variable.field("name").value), variable.field("value")
		if name != "HTTP_PROXY" && name != "HTTPS_PROXY" && name != "NO_PROXY" || value.empty() {
			continue
		}
		if strings.Contains(value.value, "@") {
			o.note(variable, Lost, "It holds a login, which does not belong in a spec. Set it from a Secret, under components (`gpuloom explain docs/components.md`).")
			continue
		}
		first, seen := taken[name]
		if variable.settled = !seen || first == value.value; seen {
			continue
		}
		taken[name] = value.value
		o.carryText(value, func(s *spec.Stack, text string) {
			proxy := ensure(&build(s).Proxy)
			*map[string]*string{"HTTP_PROXY": &proxy.HTTP, "HTTPS_PROXY": &proxy.HTTPS, "NO_PROXY": &proxy.NoProxy}[name] = text
		})
	}
}

func (o operator) gpuDirect(rdma *node) {
	turnOn := func(block *node, change func(*spec.Driver)) bool {
		if !o.flag(block.field("enabled"), false) {
			off(block, "The old stack does not load this kernel module, so nothing read this key.")
			return false
		}
		if !o.carry(block.field("enabled"), func(s *spec.Stack) { change(s.NVIDIA.Driver) }) {
			block.verdict = &verdict{Lost, "The module that it is for was not carried over."}
			return false
		}
		return true
	}
	if host := rdma.field("useHostMofed"); turnOn(rdma, func(d *spec.Driver) { d.RDMA = true }) && o.flag(host, false) {
		o.carry(host, func(s *spec.Stack) { s.NVIDIA.Driver.HostMOFED = true })
	}
	if gds := o.values.field("gds"); turnOn(gds, func(d *spec.Driver) { d.GDS = true }) {
		o.image(gds, o.release.Images.NVIDIAGDS)
	}
	if gdrcopy := o.values.field("gdrcopy"); turnOn(gdrcopy, func(d *spec.Driver) { d.GDRCopy = true }) {
		o.image(gdrcopy, o.release.Images.NVIDIAGDRCopy)
	}
}
