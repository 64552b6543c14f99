package doctor

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// driverToolkitKernel is an OpenShift node whose kernel is not that of the Driver Toolkit image.
var driverToolkitKernel = rule{id: "driver-toolkit-kernel", link: func(c *chain) *finding.Finding {
	t := c.troubleOf(driver)
	if !t.says(wrongToolkitKernel) {
		return nil
	}
	return report(finding.Error,
		"Let the node finish its upgrade, or give build "+cmp.Or(c.node.Labels[names.OSBuild], "OSTREE_VERSION")+" its image in nvidia.driver.toolkitImages.",
		"%s", t.describe(wrongToolkitKernel))
}}
