package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// validatorMissedDriver is the GPU Operator's validator, which asks the host's
// driver only once, and then waits for a driver container for ever.
var validatorMissedDriver = rule{id: "validator-missed-driver", link: func(c *chain) *finding.Finding {
	t := c.waitingForDriver()
	if t == nil || t.ours || c.runs(driver) || !t.failed || !strings.HasPrefix(t.state, "is waiting") {
		return nil
	}
	return report(finding.Error,
		"If nvidia-smi works on the host by now, delete the pod; this can return at each boot. Otherwise install the host's driver.",
		"the host's driver did not answer the operator's one probe, and no driver container will come to this node: %s", t.describe())
}}
