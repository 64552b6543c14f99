package doctor

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// labelsPaused is a pause that NVIDIA's driver manager or MIG manager began and never ended.
var labelsPaused = rule{id: "labels-paused", link: func(c *chain) *finding.Finding {
	paused := c.paused()
	// A driver pod that is not Ready, or a failed MIG change, is the cause of the pause.
	if paused == nil || c.troubleOf(driver) != nil || c.node.Labels[migState] == "failed" {
		return nil
	}
	var resumed []string
	for _, key := range paused {
		resumed = append(resumed, key+"=true")
	}
	fix := "kubectl label --overwrite node NODE " + strings.Join(resumed, " ")
	if state := c.node.Labels[migState]; state == "pending" || state == "rebooting" {
		return report(finding.Warning, "If this lasts over five minutes, delete the node's nvidia-mig-manager pod, which then tries again.",
			"NVIDIA's pods are paused for a MIG change, whose state is %s", state)
	}
	return report(finding.Error, "Run: "+fix, "%s is %q though no change is under way, which keeps NVIDIA's pods off the node",
		paused[0], c.node.Labels[paused[0]])
}}

func (c *chain) paused() (keys []string) {
	for key, value := range c.node.Labels {
		if c.vendor == nvidia && strings.HasPrefix(key, deployPrefix) && isPaused(value) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}
