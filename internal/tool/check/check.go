// Package check foresees what a stack will do on a set of nodes. Each rule is
// a file, and its ID is a heading of the manual.
package check

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// Page is where the findings are explained.
const Page finding.Page = "docs/check.md"

// Input is a stack, and whatever is known of the cluster that it is for.
type Input struct {
	render.Stack
	Nodes []*corev1.Node
	// Live is empty unless a cluster was read.
	Live Live
	Pods []Pod
}

// rule finds one kind of problem. It sets one of two functions: whole runs once, and gpu runs for each vendor's GPUs on each node.
type rule struct {
	id    string
	whole func(*forecast, *findings)
	gpu   func(*forecast, *gpu) *finding.Finding
}

// rules are in the order of the report, in which a cause comes before its effects.
var rules = []*rule{
	&couldNotCheck, &missingCRD, &missingObject, &podSecurity, &foreignOwner,
	&gpuOperator, &otherNFD, &otherDriver, &otherPlugin, &noInternalRegistry,
	&nfdNotFound, &noNodeForNFD, &duplicateHostname,
	&wrongProfile, &wrongRuntime, &missingExtension, &noDriverForOS, &noDriverForKernel, &noDriverForArchitecture, &noDriverForNode,
	&tooOldForCDI, &oldToolkit, &tooOldForDRA, &cdiOff, &migNotSupported, &twoPlugins, &noPlugin, &podPending,
	&stackMatchesNoNode, &poolMatchesNoNode, &unknownOS,
	&resourceNotOffered, &missingToleration, &missingRuntimeClass, &unknownRuntimeClass,
	&driverToolkitFollower, &vendorOff, &nodeLeftOut, &ownPlugin, &labelsForeseen,
}

// Run says what each node will get, and what will go wrong.
func Run(in Input) (finding.Report, error) {
	f, err := foresee(in)
	if err != nil {
		return finding.Report{}, err
	}
	var report finding.Report
	for _, n := range f.nodes {
		row := finding.Node{Name: n.Name, GPUs: n.VendorNames()}
		for _, w := range n.pods {
			row.Pods = append(row.Pods, w.Component())
		}
		slices.Sort(row.Pods)
		report.Nodes = append(report.Nodes, row)
	}
	for _, r := range rules {
		report.Findings = append(report.Findings, r.apply(f)...)
	}
	order := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	slices.SortStableFunc(report.Findings, func(a, b finding.Finding) int {
		return cmp.Compare(slices.Index(order, a.Severity), slices.Index(order, b.Severity))
	})
	return report, nil
}

func (r *rule) apply(f *forecast) []finding.Finding {
	var all findings
	if r.whole != nil {
		r.whole(f, &all)
	} else {
		for _, g := range f.gpus {
			if one := r.gpu(f, g); one != nil {
				all.add(g.Name, one)
			}
		}
	}
	for i := range all {
		all[i].ID = r.id
	}
	return slices.Compact(all)
}

func found(severity finding.Severity, fix, format string, args ...any) *finding.Finding {
	return &finding.Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// findings gathers what one rule finds. The node is "" for a finding about the whole stack or cluster.
type findings []finding.Finding

func (all *findings) add(node string, one *finding.Finding) {
	one.Node = node
	*all = append(*all, *one)
}

func errorIf(certain bool) finding.Severity {
	if certain {
		return finding.Error
	}
	return finding.Warning
}
