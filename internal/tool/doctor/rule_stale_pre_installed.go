package doctor

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// stalePreInstalled is a label that keeps the driver pod off a host which has since lost its own driver.
var stalePreInstalled = rule{id: "stale-pre-installed", link: func(c *chain) *finding.Finding {
	if !c.driverIsPreInstalled() || c.inCluster(model.RunsDriver) == nil {
		return nil
	}
	label := model.NVIDIADriver.SwitchLabel()
	for _, t := range c.troublesAfterDriver() {
		if t.says(noHostDriver) {
			return finding.New(finding.Error, "Run: kubectl label node NODE "+label+"-",
				"%s=%s keeps the driver pod away, but the host has no driver: %s", label, c.node.Labels[label], t.describe(noHostDriver))
		}
	}
	return nil
}}

// driverIsPreInstalled reports whether the node's label says that the host has its own driver.
func (c *chain) driverIsPreInstalled() bool {
	return c.Vendor == model.NVIDIA && c.node.Labels[model.NVIDIADriver.SwitchLabel()] == "pre-installed"
}
