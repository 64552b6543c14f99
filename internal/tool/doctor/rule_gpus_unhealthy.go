package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// gpusUnhealthy is a plugin that has withdrawn some of a node's devices.
var gpusUnhealthy = rule{id: "gpus-unhealthy", link: func(c *chain) *finding.Finding {
	all, healthy := c.Vendor.Count(c.node.Status.Capacity), c.Vendor.Count(c.node.Status.Allocatable)
	// After a move to DRA, the kubelet goes on listing the device plugin's GPUs for a while.
	if healthy >= all || c.byClaims() {
		return nil
	}
	return finding.New(finding.Warning, "Look for the GPU's errors in the plugin's log and in dmesg, then drain and reboot the node.",
		"only %d of the node's %d %s devices are allocatable", healthy, all, c.Vendor.Title)
}}
