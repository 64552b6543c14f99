package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// gpusUnhealthy is a plugin that has withdrawn some of a node's devices.
var gpusUnhealthy = rule{id: "gpus-unhealthy", link: func(c *chain) *finding.Finding {
	if c.vendor == nil {
		return nil
	}
	all, healthy := c.vendor.count(c.node.Status.Capacity), c.vendor.count(c.node.Status.Allocatable)
	if healthy >= all {
		return nil
	}
	return report(finding.Warning, "Look for the GPU's errors in the plugin's log and in dmesg, then drain and reboot the node.",
		"only %d of the node's %d %s devices are allocatable", healthy, all, c.vendor.title)
}}
