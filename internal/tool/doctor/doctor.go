// Package doctor finds out why a live cluster's GPUs cannot be used. It only reads.
//
// Each rule is in a file rule_<ID>.go, and its ID is a heading of Page.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// Page is where the manual explains each finding.
const Page finding.Page = "docs/troubleshooting.md"

// rule has at least one of its two functions.
type rule struct {
	id string
	// stack looks at the whole cluster.
	stack func(*exam) []finding.Finding
	// link looks at one link of a node's chain. A finding ends the walk on that node.
	link func(*chain) *finding.Finding
}

// rules are in the order of cause and effect, which is also that of the report.
func rules() []rule {
	return []rule{
		notApplied, nodeNotReady,
		podsRefused, operatorFailing,
		nfdMasterFailing, nodeLeftOut, nfdNotRunning,
		pluginOnCPUNode, labelsPaused, gpuLabelMissing, nodeExcluded, podBlocked,
		evictionBlocked, driverToolkitKernel, driverToolkitPull, driverFailing,
		stalePreInstalled, noDriverForNode, validatorMissedDriver, driverNotAnswering,
		toolkitFailing, runtimeHandlerMissing,
		migFailed, noPlugin, pluginFailing,
		resourceMissing, validatorFailing, gpusUnhealthy,
		gpuPodPending,
		noGPUNode, podFailing, rolloutHeld, oldToolkit, oldDriver, leftover,
	}
}

// Diagnosis is a report, and the evidence for it.
type Diagnosis struct {
	Report finding.Report
	exam   *exam
}

// Diagnose examines a cluster. Without a wanted stack, it takes whichever it finds there.
func Diagnose(ctx context.Context, client *cluster.Client, wanted *rendered.Stack) (*Diagnosis, error) {
	e := newExam(ctx, client, wanted)
	d := &Diagnosis{exam: e}
	// Without these lists, whatever was not read would seem to be missing.
	if e.readStack() {
		d.Report.Findings = e.applyRules()
	}
	if e.failure != nil {
		return nil, e.failure
	}
	d.Report.Findings = append(d.Report.Findings, couldNotCheck.apply(e)...)
	for i := range d.Report.Findings {
		f := &d.Report.Findings[i]
		f.Message = e.secrets.scrub(f.Message)
	}
	for _, n := range e.nodes {
		d.Report.Nodes = append(d.Report.Nodes, e.summary(n))
	}
	return d, nil
}

func (r rule) apply(e *exam) []finding.Finding {
	if r.stack == nil {
		return nil
	}
	found := r.stack(e)
	for i := range found {
		found[i].ID = r.id
	}
	return found
}

func (e *exam) applyRules() []finding.Finding {
	all := rules()
	broken := map[string][]finding.Finding{}
	for _, n := range e.nodes {
		var found []finding.Finding
		for _, c := range e.chains(n) {
			// Two vendors' chains share their first links.
			if id, f := c.walk(all); f != nil && !slices.Contains(found, *f) {
				found, broken[id] = append(found, *f), append(broken[id], *f)
				n.broken = n.broken || f.Severity != finding.Info
			}
		}
	}
	var findings []finding.Finding
	for _, r := range all {
		findings = slices.Concat(findings, r.apply(e), broken[r.id])
	}
	rank := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	slices.SortStableFunc(findings, func(a, b finding.Finding) int {
		return slices.Index(rank, a.Severity) - slices.Index(rank, b.Severity)
	})
	return findings
}

func (e *exam) summary(n *node) finding.Node {
	summary := finding.Node{Name: n.Name}
	for _, c := range e.chains(n) {
		if c.vendor != nil {
			summary.GPUs = append(summary.GPUs, c.vendor.name)
		}
	}
	for _, p := range n.pods {
		if p.Spec.NodeName != "" && p.perNode() {
			summary.Pods = append(summary.Pods, string(p.component))
		}
	}
	slices.Sort(summary.Pods)
	summary.Pods = slices.Compact(summary.Pods)
	return summary
}

func report(severity finding.Severity, fix, format string, args ...any) *finding.Finding {
	return &finding.Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Fix: fix}
}

func on(n *node, f *finding.Finding) finding.Finding {
	f.Node = n.Name
	return *f
}

// someOf keeps a list of names short.
func someOf(words []string) string {
	const most = 3
	if len(words) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return strings.Join(words, ", ")
}
