package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// noDriverForNode is a node that no driver DaemonSet matches, and that has no driver of its own.
var noDriverForNode = rule{id: "no-driver-for-node", link: func(c *chain) *finding.Finding {
	drivers := c.all(driver)
	if c.vendor != nvidia || drivers == nil || c.runs(driver) {
		return nil
	}
	t := c.waitingForDriver()
	// An nvidia-smi that ran shows that the host has a driver.
	if t == nil || t.says("nvidia-smi exited", "nvidia-smi hung") || !t.failed && !t.says(noHostDriver) {
		return nil
	}
	x := exclusionFrom(drivers, c.node.Node)
	if x.deliberate || c.node.Labels[deployPrefix+"driver"] == "pre-installed" {
		return nil
	}
	return report(finding.Error, "Add the node's OS version or kernel (in a spec: osVersions, nvidia.driver.kernels), or install a driver on the host.",
		"the node gets no driver pod: %s. So %s", x, t.describe("waiting for"))
}}
