package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// stillStarting takes the place of any link's finding while that link's pod shows no fault.
func stillStarting(t *trouble) *finding.Finding {
	f := finding.New(finding.Warning, "Run doctor again in a few minutes. "+t.whereToLook(), "%s", t.describe("waiting for"))
	f.ID = "still-starting"
	return f
}
