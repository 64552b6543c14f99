package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// toolkitFailing is a container toolkit that is not installed, or that gives containers no GPU.
var toolkitFailing = rule{id: "toolkit-failing", link: func(c *chain) *finding.Finding {
	const fix = "If that message names no cure, check that the toolkit is set up for this node's container runtime (in a spec: runtime)."
	if t := c.troubleOf(toolkit); t != nil {
		return t.finding(fix)
	}
	for _, t := range c.troubles() {
		probes := (t.container == "check-injection" || t.container == "toolkit-validation") && !strings.HasPrefix(t.state, "cannot pull")
		if t.failed && (probes || t.says(toolkitUnfinished)) {
			return t.finding(fix)
		}
	}
	return nil
}}
