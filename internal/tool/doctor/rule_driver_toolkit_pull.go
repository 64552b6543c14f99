package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// driverToolkitPull is an OpenShift follower that cannot pull from the internal registry.
var driverToolkitPull = rule{id: "driver-toolkit-pull", link: func(c *chain) *finding.Finding {
	t := c.troubleOf(driver)
	if t == nil || !t.failed {
		return nil
	}
	if t.container != "wait-for-pull-secret" && !strings.Contains(t.state, "cannot pull the image image-registry.openshift-image-registry.svc") {
		return nil
	}
	return report(finding.Error,
		"Enable the internal image registry and leave the ServiceAccount's own pull secret in force, then delete the pod. "+
			"Or pin the node's build in nvidia.driver.toolkitImages.",
		"the Driver Toolkit image is out of reach: %s", t.describe())
}}
