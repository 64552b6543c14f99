package doctor

import (
	"fmt"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// migState is the node label in which the MIG manager reports.
const migState = names.MIGLayout + ".state"

// migFailed is a layout that the MIG manager could not apply. The manager's pod stays Ready, so only the label tells.
var migFailed = rule{id: "mig-failed", link: func(c *chain) *finding.Finding {
	// With no manager and no pause, the label is left from earlier days and does no harm.
	if c.node.Labels[migState] != "failed" || !c.gets(model.PartitionsGPUs) && c.pausedLabels() == nil {
		return nil
	}
	message := fmt.Sprintf("the MIG layout %q could not be applied, as the label %s shows", c.node.Labels[names.MIGLayout], migState)
	if p := lists.First(c.node.pods, func(p *pod) bool { return p.component == model.NVIDIAMIGManager }); p != nil {
		if line := c.log(p, p.mainContainer(&p.Spec).Name).lineWith("error", "fatal"); line != "" {
			message += ": " + quote(line)
		}
	}
	return finding.New(finding.Error, "Stop the node's GPU pods, check that its GPUs support the layout, then delete its "+model.NVIDIAMIGManager.Name+" pod.",
		"%s", message)
}}
