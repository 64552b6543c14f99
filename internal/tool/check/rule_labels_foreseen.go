package check

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var labelsForeseen = rule{id: "labels-foreseen", whole: func(f *forecast, all *finding.List) {
	for _, n := range f.nodes {
		if len(n.signs) == 0 {
			continue
		}
		unseen := ""
		if len(n.GPUs) == 0 && n.Board == nil {
			unseen = "; nothing shows a GPU, though NFD may find one"
		}
		all.Add(n.Name, finding.New(finding.Info, "check again once NFD runs", "NFD has not set its labels yet, so check foresaw %s%s", strings.Join(n.signs, " and "), unseen))
	}
}}
