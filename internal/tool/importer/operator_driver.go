package importer

import (
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
)

func (o operator) driver() {
	block := o.values.field("driver")
	if !o.container(block, o.Profile.NVIDIA.DriverModes, func(s *spec.Stack) { s.NVIDIA.Driver.Mode = spec.Container }) {
		for _, key := range []string{"gds", "gdrcopy"} {
			o.values.field(key).verdict = block.verdict
		}
		return
	}
	o.image(block, o.release.NVIDIADriver.Repository)
	o.operand(block.field("manager"), o.release.Images.NVIDIADriverManager)

	version := block.field("version")
	if precompiled := block.field("usePrecompiled"); o.flag(precompiled, false) {
		o.note(precompiled, Lost, "The file names no kernel, so the spec compiles the driver on the node. "+
			"For precompiled images, list each `uname -r` under nvidia.driver.kernels.")
		if !version.empty() && !strings.Contains(version.value, ".") {
			o.note(version, Lost, "A bare branch number names only precompiled images; write it as nvidia.driver.version once kernels is set.")
		}
	}
	if !version.settled {
		o.carryText(version, func(s *spec.Stack, version string) { s.NVIDIA.Driver.Version = version })
	}
	// Older charts have this switch instead of kernelModuleType.
	if open := block.field("useOpenKernelModules"); o.flag(open, false) {
		o.carry(open, func(s *spec.Stack) { s.NVIDIA.Driver.Modules = "open" })
	}
	o.carryText(block.field("kernelModuleType"), func(s *spec.Stack, modules string) { s.NVIDIA.Driver.Modules = modules })
	o.moduleParameters(block.field("kernelModuleConfig"))
	o.driverBuild(block)
	o.gpuDirect(block.field("rdma"))
	o.update(block)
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
	o.carryText(block.at("repoConfig.configMapName"), func(s *spec.Stack, name string) { build(s).RepoConfigMap = name })

	// Each proxy variable is usually written twice, in upper and in lower case.
	taken := map[string]string{}
	for _, variable := range block.field("env").items {
		name, value := strings.ToUpper(variable.field("name").value), variable.field("value")
		if name != "HTTP_PROXY" && name != "HTTPS_PROXY" && name != "NO_PROXY" || value.empty() {
			continue
		}
		if strings.Contains(value.value, "@") {
			o.note(variable, Lost, "It holds a login, which does not belong in a spec. Set it from a Secret with a patch (docs/patches.md).")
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
			off(block, "That module is off.")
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
