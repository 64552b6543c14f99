package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// couldNotCheck is an error, so that no script takes an unread cluster for a healthy one.
var couldNotCheck = rule{id: "could-not-check", stack: func(e *exam, found *findings) {
	for _, permission := range e.forbidden {
		found.add(nil, report(finding.Error, "Run doctor as a user who may "+permission+".",
			"could not check everything: the permission to %s is missing", permission))
	}
}}
