package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/marks"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Requirement is a condition on one node label.
type Requirement = corev1.NodeSelectorRequirement

// In requires the label to have one of the values.
func In(key string, values ...string) Requirement {
	return Requirement{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}
}

// NotIn requires the label to be absent or have another value.
func NotIn(key string, values ...string) Requirement {
	return Requirement{Key: key, Operator: corev1.NodeSelectorOpNotIn, Values: values}
}

// Having requires each of a profile's marks.
func Having(labels map[string]string) []Requirement {
	return lists.Map(slices.Sorted(maps.Keys(labels)), func(key string) Requirement {
		if labels[key] == marks.AnyValue {
			return Requirement{Key: key, Operator: corev1.NodeSelectorOpExists}
		}
		return In(key, labels[key])
	})
}

func opposite(r Requirement) Requirement {
	r.Operator = map[corev1.NodeSelectorOperator]corev1.NodeSelectorOperator{
		corev1.NodeSelectorOpIn: corev1.NodeSelectorOpNotIn, corev1.NodeSelectorOpNotIn: corev1.NodeSelectorOpIn,
		corev1.NodeSelectorOpExists: corev1.NodeSelectorOpDoesNotExist, corev1.NodeSelectorOpDoesNotExist: corev1.NodeSelectorOpExists,
	}[r.Operator]
	return r
}

// Nodes selects nodes by a list of terms. A node is selected if it meets every requirement of any one term.
type Nodes [][]Requirement

// EveryNode has no requirement.
var EveryNode = Nodes{nil}

// And adds the requirements to every term. An In or NotIn with no values is left out: callers pass it
// to mean "no restriction", and the API server would refuse it.
func (n Nodes) And(requirements ...Requirement) Nodes {
	requirements = lists.Where(requirements, func(r Requirement) bool {
		return len(r.Values) > 0 || r.Operator != corev1.NodeSelectorOpIn && r.Operator != corev1.NodeSelectorOpNotIn
	})
	return lists.Map(n, func(term []Requirement) []Requirement { return slices.Concat(term, requirements) })
}

// Within keeps the nodes that are among the others too.
func (n Nodes) Within(others Nodes) (both Nodes) {
	for _, term := range others {
		both = append(both, n.And(term...)...)
	}
	return both
}

// Affinity keeps a pod on the nodes.
func (n Nodes) Affinity() *corev1.Affinity {
	required := &corev1.NodeSelector{}
	for _, term := range n {
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: term})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

// Avoiding requires each of the labels to be absent or have another value.
func Avoiding(labels map[string][]string) []Requirement {
	return lists.Map(slices.Sorted(maps.Keys(labels)), func(key string) Requirement { return NotIn(key, labels[key]...) })
}

// RightArchitecture requires a node that the vendor's images are built for.
func (s Scope) RightArchitecture() Requirement {
	return In(corev1.LabelArchStable, s.Component.Vendor.Architectures...)
}

// GPUNodes are the pool's nodes that have the vendor's GPUs, on any OS.
func (s Scope) GPUNodes() Nodes {
	vendor := s.Component.Vendor
	if detect := s.Offer(vendor).Detect; len(detect) > 0 {
		return Nodes{Having(detect)}
	}
	nodes := Nodes{{In(vendor.Present, "true")}}
	switch {
	case s.Plan.NFD == spec.NFDExisting:
		for _, label := range vendor.OtherNFD {
			nodes = append(nodes, []Requirement{In(names.NFDPrefix+label, "true")})
		}
		for _, class := range vendor.PCIClasses {
			nodes = append(nodes, []Requirement{In(names.PCILabel(class, vendor.PCIVendor), "true")})
		}
	case s.Plan.NFD == spec.NFDNone && vendor == platformVendor && len(s.Profile.NVIDIA.GPULabels) > 0:
		nodes = append(nodes, Having(s.Profile.NVIDIA.GPULabels))
	case s.Plan.NFD == spec.NFDNone && vendor.CloudName != "":
		nodes = append(nodes, []Requirement{In(names.KarpenterGPU, vendor.CloudName)})
	}
	return nodes
}
