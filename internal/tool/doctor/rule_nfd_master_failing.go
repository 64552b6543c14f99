package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// nfdMasterFailing stops all labelling, as the workers only report to the master.
var nfdMasterFailing = rule{id: "nfd-master-failing", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.all(nfdMaster) {
		if f := e.deploymentTrouble(w).finding("No node gets new labels until NFD's master runs."); f != nil {
			found = append(found, *f)
		}
	}
	return found
}}
