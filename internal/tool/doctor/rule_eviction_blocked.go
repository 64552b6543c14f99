package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// evictionBlocked is a GPU pod that the driver manager must remove before it can unload the old driver, and cannot.
var evictionBlocked = rule{id: "eviction-blocked", link: func(c *chain) *finding.Finding {
	// The driver manager logs the cause before the outcome, and the cause is the better line to quote.
	causes := []string{"cannot delete", "disruption budget", "still hold gpu resource claims"}
	t := c.troubleOf(model.RunsDriver)
	if !t.says(append(causes, "failed to delete all gpu pods", "until all gpu pods are drained")...) || !strings.HasSuffix(t.container, "driver-manager") {
		return nil
	}
	var holders []string
	for _, p := range c.gpuPods {
		switch {
		case p.Node != c.node.Name || !c.usesGPU(p):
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
		return finding.New(finding.Warning, "Wait for the driver pod to try again, or delete it.", "no GPU pod is left on the node, but %s", t.describe(causes...))
	}
	return finding.New(finding.Error,
		"Remove those pods, or relax their disruption budget. In a spec, nvidia.update.evictUnmanaged and evictEmptyDir let more pods be evicted.",
		"the old driver is still in use by %s; %s", layout.SomeOf(holders), t.describe(causes...))
}}
