package check

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var otherNFD = rule{id: "other-nfd", whole: func(f *forecast, all *finding.List) {
	for _, w := range f.others(model.FindsGPUs) {
		if f.NFD == spec.NFDInstall {
			all.Add("", finding.New(finding.Error, "write `nfd: {mode: existing}`, or remove it",
				"DaemonSet %s/%s is another NFD, and two would fight over the CRDs and the nodes' labels", w.Namespace, w.Name))
		}
	}
}}
