package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// evictionBlocked is a GPU pod that the driver manager cannot remove to unload the old driver.
var evictionBlocked = rule{id: "eviction-blocked", link: func(c *chain) *finding.Finding {
	causes := []string{"cannot delete", "disruption budget", "still hold gpu resource claims"}
	t := c.troubleOf(driver)
	if t == nil || !strings.HasSuffix(t.container, "driver-manager") ||
		!t.says(append(causes, "failed to delete all gpu pods", "until all gpu pods are drained")...) {
		return nil
	}
	var holders []string
	for _, p := range c.gpuPods {
		if p.Node != c.node.Name || !c.usesGPU(p) {
			continue
		}
		switch {
		case p.Controller == "":
			holders = append(holders, p.Name+" (no controller)")
		case p.Controller == "DaemonSet":
			holders = append(holders, p.Name+" (of a DaemonSet)")
		case p.EmptyDir:
			holders = append(holders, p.Name+" (has an emptyDir)")
		default:
			holders = append(holders, p.Name)
		}
	}
	if holders == nil {
		return report(finding.Warning, "Wait for its next try, or delete the driver pod.", "no GPU pod is left on the node, but %s", t.describe(causes...))
	}
	return report(finding.Error,
		"Remove those pods, or relax their disruption budget. In a spec, nvidia.update.evictUnmanaged and evictEmptyDir allow more.",
		"the old driver is held by %s; %s", someOf(holders), t.describe(causes...))
}}
