package check

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var unknownOS = rule{id: "unknown-os", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if !g.shouldBeServed() || !g.awaitsOS() {
		return nil
	}
	return finding.New(finding.Warning, "check again with the nodes' status in the listing, or once NFD runs",
		"the node does not say what its OS is; it gets GPU pods only if NFD finds %s", strings.Join(g.pool.Profile.OS.IDs, " or "))
}}

// awaitsOS reports whether all that keeps the plugin away is an OS label that NFD will set and check cannot foresee.
func (g *gpu) awaitsOS() bool {
	return g.OS.ID == "" && g.gets(model.NFDWorker) != nil && len(g.noPlugin) == 1 && g.noPlugin[0].Cause == placement.OtherOS
}
