package doctor

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// driverToolkitKernel is an OpenShift node whose kernel is not that of the Driver Toolkit image.
var driverToolkitKernel = rule{id: "driver-toolkit-kernel", link: func(c *chain) *finding.Finding {
	t := c.troubleOf(model.RunsDriver)
	if !t.says(wrongToolkitKernel) {
		return nil
	}
	build := cmp.Or(c.node.OS.Build, "OSTREE_VERSION")
	return finding.New(finding.Error, "Let the node finish its upgrade, or name the image for build "+build+" in nvidia.driver.toolkitImages.",
		"%s", t.describe(wrongToolkitKernel))
}}
