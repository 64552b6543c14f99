package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// driverFailing is any other fault of the driver's pod.
var driverFailing = rule{id: "driver-failing", link: func(c *chain) *finding.Finding {
	return c.troubleOf(driver).finding("Check that the driver's version has an image for this OS, and that the node can fetch its kernel's packages.")
}}
