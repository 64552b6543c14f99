package doctor

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// validatorMissedDriver is the GPU Operator's validator, which asks the host's
// driver only once, and then waits for a driver container for ever.
var validatorMissedDriver = rule{id: "validator-missed-driver", link: func(c *chain) *finding.Finding {
	t := c.waitingForDriver()
	if t == nil || t.ours || !t.failed || t.state != waiting || c.gets(model.RunsDriver) {
		return nil
	}
	return finding.New(finding.Error,
		"If nvidia-smi works on the host by now, delete the pod; the fault can come back at each boot. Otherwise install the host's driver.",
		"the operator's validator asked the host's driver once, got no answer, and now waits for a driver container that this node will never get: %s", t.describe())
}}
