package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// stalePreInstalled is a label that keeps the driver pod off a host that has lost its own driver.
var stalePreInstalled = rule{id: "stale-pre-installed", link: func(c *chain) *finding.Finding {
	if c.node.Labels[deployPrefix+"driver"] != "pre-installed" || c.all(driver) == nil {
		return nil
	}
	for _, t := range c.troubles() {
		if t.says(noHostDriver) {
			return report(finding.Error, "Run: kubectl label node NODE "+deployPrefix+"driver-",
				"%sdriver=pre-installed keeps the driver pod away, but the host has no driver: %s", deployPrefix, t.describe(noHostDriver))
		}
	}
	return nil
}}
