package check

import "github.com/gpuloom/gpuloom/internal/tool/finding"

var gpuOperator = rule{id: "gpu-operator", whole: func(f *forecast, all *findings) {
	for _, name := range f.Live.ClusterPolicies {
		all.add("", found(finding.Error, "turn it into a spec with `gpuloom import`, and remove the operator in the order that prints",
			"ClusterPolicy %s has NVIDIA's GPU Operator manage the same nodes and labels", name))
	}
}}
