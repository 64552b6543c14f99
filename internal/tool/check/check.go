// Package check foresees what a stack will do on a set of nodes. Each rule is
// a file, and its ID is a heading of the manual.
package check

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/tool/check/manifests"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// Page is where the findings are explained.
const Page finding.Page = "docs/check.md"

// inPoolIfOthersDiffer ends a cure that changes the spec for one kind of node.
const inPoolIfOthersDiffer = "; if other nodes differ, put that in a pool for these nodes"

// Catalog lists the findings.
func Catalog() finding.Catalog {
	return finding.Catalog{Command: "check", Page: Page, IDs: lists.Map(rules, func(r *rule) string { return r.id })}
}

// Input is a stack, and whatever is known of the cluster that it is for.
type Input struct {
	render.Stack
	Nodes []*corev1.Node
	// Live is empty unless a cluster was read.
	Live      Live
	Manifests manifests.Set
}

// rule finds one kind of problem. It sets one of two functions: whole runs once, and gpu runs for each vendor's GPUs on each node.
type rule struct {
	id    string
	whole func(*forecast, *finding.List)
	gpu   func(*forecast, *gpu) *finding.Finding
}

// rules are in the order of the report, in which a cause comes before its effects.
var rules = []*rule{
	&couldNotCheck, &fileNotChecked, &stackMoved, &missingCRD, &missingObject, &podSecurity, &foreignOwner,
	&gpuOperator, &takeOverClash, &otherNFD, &otherDriver, &otherPlugin, &noInternalRegistry,
	&nfdNotFound, &noNodeForNFD, &duplicateHostname,
	&wrongProfile, &wrongRuntime, &gpuNotOnPCI, &missingExtension, &hostDriver,
	&noDriverForOS, &noDriverForKernel, &noDriverForArchitecture, &noDriverForNode, &driverLacksCard, &cardNotChecked,
	&tooOldForCDI, &oldToolkit, &tooOldForDRA, &cdiOff, &migNotSupported, &unknownMIGLayout, &twoPlugins, &noPlatformPlugin, &noPlugin, &podPending,
	&noSuccessor, &holdNotTolerated,
	&stackMatchesNoNode, &poolMatchesNoNode, &unknownOS,
	&resourceNotOffered, &missingToleration, &missingRuntimeClass, &unknownRuntimeClass, &isolatedWorkload, &unknownToKarpenter,
	&driverToolkitFollower, &vendorOff, &nodeLeftOut, &ownPlugin, &labelsForeseen, &notTakenOver,
}

// Run says what each node will get, and what will go wrong.
func Run(in Input) finding.Report {
	f := foresee(in)
	var all finding.List
	for _, r := range rules {
		all = append(all, slices.Compact(r.apply(f).From(r.id))...)
	}
	return finding.Report{Nodes: lists.Map(f.nodes, (*node).summary), Findings: all.WorstFirst()}
}

func (n *node) summary() finding.Node {
	return finding.Node{Name: n.Name, GPUs: n.VendorNames(), Pods: slices.Sorted(slices.Values(lists.Map(n.pods, (*workload).Component)))}
}

func (r *rule) apply(f *forecast) (all finding.List) {
	if r.whole != nil {
		r.whole(f, &all)
		return all
	}
	for _, g := range f.gpus {
		all.Add(g.Name, r.gpu(f, g))
	}
	return all
}
