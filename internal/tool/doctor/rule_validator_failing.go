package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// validatorFailing is a node that offers GPUs which fail the validator's test.
var validatorFailing = rule{id: "validator-failing", link: func(c *chain) *finding.Finding {
	if c.vendor == nil {
		return nil
	}
	return c.troubleOf(c.vendor.validator).finding("Workloads may fail here in the same way. With NVSwitch, check that the fabric manager runs.")
}}
