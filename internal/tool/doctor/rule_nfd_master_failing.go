package doctor

import "github.com/gpuloom/gpuloom/internal/model"

// nfdMasterFailing stops all labelling, since the workers only report to the master.
var nfdMasterFailing = rule{id: "nfd-master-failing", stack: func(e *exam, found *findings) {
	for _, w := range e.workloads.doing(model.WritesLabels) {
		found.add(nil, e.deploymentTrouble(w).finding("No node gets new labels until NFD's master runs."))
	}
}}
