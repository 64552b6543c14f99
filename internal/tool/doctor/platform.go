package doctor

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// leftToPlatform reports whether the node's GPUs are for a plugin that gpuloom does not bring. With a spec, that decides.
func (c *chain) leftToPlatform() bool {
	if c.Vendor == nil {
		return false
	}
	if c.wanted != nil {
		return c.wanted.PoolOf(c.node.Labels).Offer(c.Vendor).ByPlatform()
	}
	// A pod that is only paused, or turned off, is still the node's.
	unswitched := &corev1.Node{ObjectMeta: c.node.ObjectMeta}
	unswitched.Labels = maps.Clone(c.node.Labels)
	maps.DeleteFunc(unswitched.Labels, func(key, _ string) bool { return strings.HasPrefix(key, names.DeployPrefix) })
	hasOurs := func(jobs ...model.Job) bool {
		return slices.ContainsFunc(c.inCluster(jobs...), func(w *workload) bool { return w.ours && w.place.Selects(unswitched) })
	}
	// Only a stack that leaves the plugin to the platform has a validator without one.
	return !hasOurs(model.PluginJobs...) && (hasOurs(model.Validates) || c.node.OwnPlugin(c.Vendor) != "")
}

// byPlatform reports whether the node must offer its GPUs with no help from any plugin pod that doctor knows.
func (c *chain) byPlatform() bool {
	return c.leftToPlatform() && !c.gets(model.PluginJobs...) && c.outsideTheSpec() == nil
}

// outsideTheSpec is why the spec's word on the platform does not hold for a node: it has another OS, or someone has left it out.
func (c *chain) outsideTheSpec() *exclusion {
	if c.wanted == nil {
		return nil
	}
	if x := exclusionFrom(c.inCluster(model.Validates), c.node); x != nil && (x.deliberate || x.reasons.First(placement.OtherOS) != nil) {
		return x
	}
	return nil
}

// servesPlatform reports whether someone else's plugin has pods only on nodes that are left to the platform, and so is the platform's.
func (e *exam) servesPlatform(w *workload) bool {
	return slices.Contains(model.PluginJobs, w.component.Job) && len(w.pods) > 0 && !slices.ContainsFunc(w.pods, func(p *pod) bool {
		c := &chain{exam: e, node: p.node}
		c.Vendor = w.component.Vendor
		return p.node != nil && !c.leftToPlatform()
	})
}

// howToGetOurPlugin is for a node that is left to the platform. Where labels tell who runs the plugin, no setting overrides them.
func (c *chain) howToGetOurPlugin() string {
	profile := c.node.Profile
	if c.wanted != nil {
		profile = c.wanted.PoolOf(c.node.Labels).Profile
	}
	turnOff := "turn the platform's off"
	if profile != nil && profile.NVIDIA.PlatformPlugin != nil {
		turnOff = cmp.Or(profile.NVIDIA.PlatformPlugin.TurnOff, turnOff)
	}
	if c.wanted != nil && c.wanted.PoolOf(c.node.Labels).Whole != nil {
		return turnOff
	}
	return turnOff + ", and apply a spec that says `" + c.Vendor.Name + ".allocation: devicePlugin`"
}
