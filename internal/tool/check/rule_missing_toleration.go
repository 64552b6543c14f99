package check

import (
	"fmt"
	"slices"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var missingToleration = rule{id: "missing-toleration", whole: func(f *forecast, all *finding.List) {
	for _, r := range f.requests() {
		if len(r.selected) > 0 && !slices.ContainsFunc(r.selected, func(n *node) bool { return r.place.LastingTaint(n.Node.Node) == nil }) {
			taint := r.place.LastingTaint(r.selected[0].Node.Node)
			all.Add("", finding.New(finding.Error, fmt.Sprintf("add the toleration {key: %s, operator: Exists}", taint.Key),
				"%s is kept off every node with %s by a taint, such as %s", r.Source, r.wanted, taint.ToString()))
		}
	}
}}
