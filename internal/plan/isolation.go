package plan

import "cmp"

// These are the lines of a host's toolkit's config.toml that isolation rests on. Only the device plugin needs the second.
const (
	IgnoreVariable = "accept-nvidia-visible-devices-envvar-when-unprivileged = false"
	AcceptMounts   = "accept-nvidia-visible-devices-as-volume-mounts = true"
)

const volumeMounts = "volume-mounts"

// DeviceListStrategy is how our plugin tells a preinstalled toolkit a container's GPUs. The default
// is the only way that works with every toolkit that a host may have, and is the one that isolation closes.
func (p *Pool) DeviceListStrategy() string {
	if p.NVIDIA.Isolation {
		return volumeMounts
	}
	return cmp.Or(p.Profile.NVIDIA.DeviceListStrategy, "envvar")
}

// isolation plans nvidia.isolation. It runs once the offer is complete.
func (p poolPlanner) isolation(n *NVIDIA, wanted bool) {
	if n.Isolation = wanted; !wanted || !p.knowsProfile() {
		return
	}
	field := p.at("nvidia.isolation")
	// A profile names this strategy because its hosts come with those settings.
	byDefault := p.Profile.NVIDIA.DeviceListStrategy == volumeMounts
	switch {
	case n.NoToolkit:
		// Nothing on such a node reads the variable.
	case n.InstallToolkit && p.Profile.NVIDIA.DefaultRuntime:
		p.Warnf(field, "this configures only the toolkit that the stack installs; if the default runtime of profile %s is another, it still serves any container", p.Profile.Name)
	case n.InstallToolkit:
	case n.ByPlatform() && !byDefault:
		p.Errorf(field, "the platform runs both plugin and toolkit here, so the stack can neither set nor check this; "+
			"remove the key, or %s, and write `allocation: devicePlugin`", p.turnOff())
	case byDefault && (n.ByPlatform() || n.DRA):
		p.Warnf(field, "the toolkit of %s does this by default, and the stack does not check that your hosts keep `%s`", p.Profile.Name, IgnoreVariable)
	case n.DRA:
		p.Warnf(field, "the stack can neither set nor check this in a preinstalled toolkit; its config.toml must have `%s`", IgnoreVariable)
	case !byDefault:
		p.Warnf(field, "the stack cannot configure a preinstalled toolkit; its config.toml must have `%s` and `%s`, or the plugin does not start", IgnoreVariable, AcceptMounts)
	}
}
