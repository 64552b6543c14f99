package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/names"
	"github.com/gpuloom/gpuloom/internal/plan"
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

var (
	linux = In(corev1.LabelOSStable, "linux")
	// Fargate runs no DaemonSets, and EKS Auto Mode has a hidden plugin of its own.
	hasDaemonSets = NotIn("eks.amazonaws.com/compute-type", "auto", "fargate")
)

// Nodes are those that meet every requirement of any one of the terms.
type Nodes [][]Requirement

// EveryNode has no requirement.
var EveryNode = Nodes{nil}

// And narrows the nodes. A requirement with no values is left out, as it
// stands for a list with nothing in it, and the API server refuses those.
func (n Nodes) And(requirements ...Requirement) Nodes {
	requirements = slices.DeleteFunc(slices.Clone(requirements), func(r Requirement) bool { return len(r.Values) == 0 })
	narrowed := make(Nodes, len(n))
	for i, term := range n {
		narrowed[i] = slices.Concat(term, requirements)
	}
	return narrowed
}

func (n Nodes) affinity() *corev1.Affinity {
	required := &corev1.NodeSelector{}
	for _, term := range n {
		required.NodeSelectorTerms = append(required.NodeSelectorTerms, corev1.NodeSelectorTerm{MatchExpressions: term})
	}
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: required}}
}

// Detection says which node labels show a vendor's GPUs.
type Detection struct {
	// Present is the label that the vendor's own tools use, and that our NFD sets.
	Present string
	// PCIVendor and PCIClasses identify the GPUs on the bus.
	PCIVendor  string
	PCIClasses []string
	// Modules, if any, are kernel modules of which the node must have one.
	Modules []string
	// DevicePrefix, if set, starts a label <class>-<device>.present for each kind of GPU.
	DevicePrefix string
	// OtherNFD are further labels that someone else's NFD may set to true.
	OtherNFD []string
	// Karpenter is Karpenter's name for the vendor, if it has one.
	Karpenter string
}

// Nodes are those with the vendor's GPUs, on any OS.
func (d Detection) Nodes(mode spec.NFDMode, vendor plan.Vendor) Nodes {
	if len(vendor.Detect) > 0 {
		var term []Requirement
		for _, key := range slices.Sorted(maps.Keys(vendor.Detect)) {
			term = append(term, In(key, vendor.Detect[key]))
		}
		return Nodes{term}
	}
	nodes := Nodes{{In(d.Present, "true")}}
	switch {
	case mode == spec.NFDExisting:
		for _, label := range d.OtherNFD {
			nodes = append(nodes, []Requirement{In(names.NFDPrefix+label, "true")})
		}
		for _, class := range d.PCIClasses {
			nodes = append(nodes, []Requirement{In(names.NFDPrefix+"pci-"+class+"_"+d.PCIVendor+".present", "true")})
		}
	case mode == spec.NFDNone && d.Karpenter != "":
		nodes = append(nodes, []Requirement{In("karpenter.k8s.aws/instance-gpu-manufacturer", d.Karpenter)})
	}
	return nodes
}
