package check

import "github.com/gpuloom/gpuloom/internal/tool/finding"

var gpuOperator = rule{id: "gpu-operator", whole: func(f *forecast, all *finding.List) {
	for _, name := range f.Live.ClusterPolicies {
		all.Add("", finding.New(finding.Error, "turn it into a spec with `gpuloom import`, and follow the steps that it prints to remove the operator",
			"ClusterPolicy %s tells NVIDIA's GPU Operator to manage the same nodes and labels", name))
	}
}}
