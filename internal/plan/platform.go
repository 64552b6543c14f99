package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/marks"
)

// ByPlatform reports whether the platform's own plugin hands out the GPUs. A nil offer has none.
func (o *Offer) ByPlatform() bool { return o != nil && o.Plugin == nil }

// Parts lists the pool, and then the part of it that runs the platform's plugin, if it has one.
func (p *Pool) Parts() []*Pool {
	if p.Platform == nil {
		return []*Pool{p}
	}
	return []*Pool{p, p.Platform}
}

// OtherPlugin returns the platform's plugin for a vendor that is not NVIDIA, or nil.
func (p *Pool) OtherPlugin(vendor *model.Vendor) *spec.OtherPlugin {
	if i := slices.IndexFunc(p.Profile.OtherPlugins, func(plugin spec.OtherPlugin) bool { return plugin.Vendor == vendor.Name }); i >= 0 {
		return &p.Profile.OtherPlugins[i]
	}
	return nil
}

// warnOfOtherPlugin says which nodes get none of a vendor's pods, because the platform runs the plugin there.
func (p poolPlanner) warnOfOtherPlugin(vendor *model.Vendor) {
	plugin := p.OtherPlugin(vendor)
	if plugin == nil || marks.Any(plugin.Unless, p.NodeSelector) || p.Name != "" && !p.Sets("profile") && !p.Wrote(p.path+"."+vendor.Name) {
		return
	}
	nodes := "nodes"
	if len(plugin.When) > 0 {
		nodes += " that have the label " + marks.Text(plugin.When)
	}
	cure := ""
	if len(plugin.Unless) > 0 {
		cure = "; to turn it off and get ours, label them " + marks.Text(plugin.Unless)
	}
	p.Warnf(p.at(vendor.Name), "%s get no pod for these GPUs, as the platform runs a device plugin there%s", nodes, cure)
}

// toldByLabels reports whether labels tell the nodes that run a platform's plugin from those that do not.
func toldByLabels(plugin *spec.PlatformPlugin) bool {
	return plugin != nil && len(plugin.When)+len(plugin.Unless) > 0
}

// turnOff says how to stop the platform's plugin.
func (p *Pool) turnOff() string {
	if plugin := p.Profile.NVIDIA.PlatformPlugin; plugin != nil && plugin.TurnOff != "" {
		return plugin.TurnOff
	}
	return "turn the host's plugin off"
}

// byPlatform reports whether the platform runs the plugin on all of the pool's nodes. Where nothing on
// a node shows that the platform's plugin is off, it warns of one of ours, which would be a second.
func (p poolPlanner) byPlatform(allocation string) bool {
	plugin := p.Profile.NVIDIA.PlatformPlugin
	if plugin == nil || toldByLabels(plugin) || allocation == "platform" {
		return allocation == "platform"
	}
	if allocation == "" {
		return true
	}
	field := p.at("nvidia.allocation")
	if plugin.TurnOffVersions != "" && len(p.OSVersions) == 0 {
		p.Errorf(field, "profile %s has a plugin of its own, which not every version can turn off; remove this key, or %s, and list your versions in osVersions",
			p.Profile.Name, p.turnOff())
		return false
	}
	for i, version := range p.OSVersions {
		if !matches(cmp.Or(plugin.TurnOffVersions, ".*"), version) {
			p.Errorf(decode.Entry(p.at("osVersions"), i), "%s %s cannot turn its own plugin off, and a node must not run two; upgrade, or remove nvidia.allocation",
				p.Profile.Name, version)
		}
	}
	p.Warnf(field, "a node must not run two plugins, and no label shows whether that of %s is on; before you apply this, %s", p.Profile.Name, p.turnOff())
	return false
}

// checkPlatform refuses the settings that need a plugin of ours, or that would change a host which the platform manages.
func (p poolPlanner) checkPlatform(n *NVIDIA) {
	refuse := func(setting, reason, cure string) {
		p.profileErrorf(p.at(setting), "the platform runs the device plugin here, %s; %s, or %s, and write `allocation: devicePlugin`", reason, cure, p.turnOff())
	}
	if n.Driver != nil && !p.Refused(p.at("nvidia.driver.mode")) {
		refuse("nvidia.driver.mode", "on the host's own driver", "write `preinstalled`")
	} else if field := p.at("nvidia.toolkit.mode"); n.InstallToolkit && p.Wrote(field) && !p.Refused(field) {
		refuse("nvidia.toolkit.mode", "so the host has what it needs", "remove this key")
	}
	if n.Sharing != nil {
		refuse("nvidia.sharing", "and only its own settings make it share GPUs", "use those")
	}
	if n.MIG.Layout != "" && !p.Refused(p.at("nvidia.mig")) {
		refuse("nvidia.mig", "and the MIG manager cannot pause it", "keep only strategy")
	}
	if plugin := p.Profile.NVIDIA.PlatformPlugin; plugin != nil && plugin.HasExporter && n.Metrics != nil {
		p.Warnf(p.at("nvidia.metrics"), "the platform runs an exporter beside its plugin, so none is rendered; scrape that one")
	}
}

// leaveToPlatform keeps only what goes beside the platform's plugin: labels, metrics and the validator.
func (n *NVIDIA) leaveToPlatform(facts spec.ProfileNVIDIA) {
	plugin := cmp.Or(facts.PlatformPlugin, &spec.PlatformPlugin{})
	n.Driver, n.InstallToolkit, n.Sharing, n.NoToolkit = nil, false, nil, plugin.NoToolkit
	n.MIG = MIG{Strategy: n.MIG.Strategy}
	n.chooseHandler(facts)
	*n.Offer = Offer{
		Vendor: n.Vendor, Detect: n.Detect, Metrics: n.Metrics, RuntimeClass: n.Handler,
		// The spec does not say whether the platform's plugin shares or partitions the GPUs.
		Resources: []Resource{Resource(GPUResource), Resource(GPUResource + ".shared"), Resource(migPrefix + "*")},
	}
	if plugin.HasExporter {
		n.Metrics = nil
	}
}

// splitOffPlatform plans the nodes whose labels say that the platform runs the plugin, so that a new node pool is right with no new render.
func (p poolPlanner) splitOffPlatform() {
	facts := p.Profile.NVIDIA
	if p.NVIDIA == nil || p.NVIDIA.ByPlatform() || !toldByLabels(facts.PlatformPlugin) {
		return
	}
	n := p.NVIDIA
	part, theirs := *p.Pool, NVIDIA{Offer: new(*n.Offer), MIG: n.MIG, Counters: n.Counters}
	theirs.leaveToPlatform(facts)
	part.NVIDIA, part.Whole, part.Offers = &theirs, p.Pool, slices.Clone(p.Offers)
	part.Offers[slices.Index(p.Offers, n.Offer)] = theirs.Offer
	p.Platform = &part

	if !marks.Any(facts.PlatformPlugin.Unless, p.NodeSelector) {
		p.warnOfUnreached()
	}
}

// PluginSettings lists the fields, as the spec writes them, that take effect only on the pool's nodes that get NVIDIA's plugin from the stack.
func (p *Pool) PluginSettings() (fields []string) {
	n := p.NVIDIA
	if n == nil || n.ByPlatform() {
		return nil
	}
	for setting, used := range sorted(map[string]bool{
		"driver": n.Driver != nil, "allocation": n.DRA, "isolation": n.Isolation, "sharing": n.Sharing != nil, "mig": n.MIG.Layout != "",
	}) {
		if field := p.at("nvidia." + setting); used && p.report.Wrote(field) {
			fields = append(fields, field)
		}
	}
	return fields
}

// warnOfUnreached names the settings that do nothing on the nodes that run the platform's plugin.
func (p poolPlanner) warnOfUnreached() {
	for _, field := range p.PluginSettings() {
		// A pool that inherits the setting would only repeat the top level's warning.
		if strings.HasPrefix(field, p.path+".") || p.Sets("profile") {
			p.Warnf(field, "this does not reach nodes on which the platform runs the device plugin; for it to apply, %s", p.turnOff())
		}
	}
}
