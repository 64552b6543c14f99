package doctor

import (
	"fmt"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

const migState = "nvidia.com/mig.config.state"

// migFailed is a layout that the MIG manager could not apply. Its pod keeps running.
var migFailed = rule{id: "mig-failed", link: func(c *chain) *finding.Finding {
	if c.vendor != nvidia || c.node.Labels[migState] != "failed" || !c.runs(migManager) && c.paused() == nil {
		return nil
	}
	message := fmt.Sprintf("%s is failed for the layout %q", migState, c.node.Labels["nvidia.com/mig.config"])
	for _, p := range c.node.pods {
		if p.component != migManager {
			continue
		}
		if line := lineWith(c.log(p, string(migManager)), "error", "fatal"); line != "" {
			message += ": " + quote(line)
		}
	}
	return report(finding.Error, "Stop the node's GPU pods, check that its GPUs support the layout, then delete its nvidia-mig-manager pod.", "%s", message)
}}
