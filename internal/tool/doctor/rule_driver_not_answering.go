package doctor

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// driverNotAnswering is a driver, most often the host's, that the other pods ask in vain.
var driverNotAnswering = rule{id: "driver-not-answering", link: func(c *chain) *finding.Finding {
	t := c.waitingForDriver()
	if t != nil && c.vendor == nvidia && c.runs(driver) {
		return t.finding("Read dmesg on the node, then delete its driver pod.")
	}
	return t.finding("Install the driver on the host, or find in dmesg why it does not load; 'gpuloom host' says what the host needs.")
}}

// waitingForDriver is the trouble of a pod that gets no answer from the driver.
func (c *chain) waitingForDriver() *trouble {
	var waiting *trouble
	for _, t := range c.troubles() {
		last := &trouble{evidence: lineWith(t.evidence, "")}
		waits := (t.container == "wait-for-driver" || t.container == "driver-validation") && !strings.HasPrefix(t.state, "cannot")
		lost := t.component == c.vendor.validator && last.says("nvidia-smi", "see dmesg", "/dev/kfd") && strings.HasPrefix(t.state, "is not Ready")
		if (waits || lost) && !last.says(driverAnswers) && (waiting == nil || t.failed && !waiting.failed) {
			waiting = t
		}
	}
	return waiting
}
