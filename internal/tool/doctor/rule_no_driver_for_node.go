package doctor

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// noDriverForNode is a node that no driver DaemonSet matches, and that has no driver of its own.
var noDriverForNode = rule{id: "no-driver-for-node", link: func(c *chain) *finding.Finding {
	x := exclusionFrom(c.inCluster(model.RunsDriver), c.node)
	if x == nil || x.deliberate || c.driverIsPreInstalled() || c.byPlatform() {
		return nil
	}
	t := c.waitingForDriver()
	// If nvidia-smi ran at all, the host has a driver.
	if t == nil || t.says("nvidia-smi exited", "nvidia-smi hung") || !t.failed && !t.says(noHostDriver) {
		return nil
	}
	return finding.New(finding.Error, "Add the node's OS version or kernel (in a spec: osVersions, "+c.Vendor.Name+".driver.kernels), or install a driver on the host.",
		"the node gets no driver pod: %s. So %s", x, t.describe("waiting for"))
}}
