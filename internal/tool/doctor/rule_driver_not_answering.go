package doctor

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// driverNotAnswering is a driver, most often the host's own, from which the other pods get no answer.
var driverNotAnswering = rule{id: "driver-not-answering", link: func(c *chain) *finding.Finding {
	fix := "Install the driver on the host, or find in dmesg why it does not load; 'gpuloom host' says what the host needs."
	if c.gets(model.RunsDriver) {
		fix = "Read dmesg on the node, then delete its driver pod."
	} else if c.byPlatform() {
		fix = "The platform or the host supplies this node's driver. Check the GPU settings of its node pool or image, and read dmesg there."
	}
	return c.waitingForDriver().finding(fix)
}}

// waitingForDriver is the trouble of a pod that gets no answer from the driver, or nil. It prefers a pod that has failed.
func (c *chain) waitingForDriver() (found *trouble) {
	for _, t := range c.troublesAfterDriver() {
		last := t.evidence.lastLine()
		// The first of these containers is gpuloom's, and the second is the GPU Operator's.
		neverAnswered := t.hasRun() && (t.container == names.WaitForDriver || t.container == "driver-validation")
		stoppedAnswering := t.component.Job == model.Validates && t.state == unready && last.has("nvidia-smi", "see dmesg", "/dev/kfd")
		if (neverAnswered || stoppedAnswering) && !last.has(driverAnswers) && (found == nil || t.failed && !found.failed) {
			found = t
		}
	}
	return found
}
