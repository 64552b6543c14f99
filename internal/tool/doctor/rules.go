package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// rule finds one kind of fault. It has at least one of its two functions.
type rule struct {
	id string
	// stack looks at the whole cluster, and adds what it finds.
	stack func(*exam, *findings)
	// link looks at one link of a chain. After a finding, the chain's later links are not looked at.
	link func(*chain) *finding.Finding
	// anyNode means that link also looks at a node without GPUs, whose chain has no vendor.
	anyNode bool
}

// rules are in the order of cause and effect, which is also that of the report.
var rules = []rule{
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

// applyRules returns errors first, and causes before their effects.
func (e *exam) applyRules() (all findings) {
	byRule := map[string]findings{}
	for _, n := range e.nodes {
		var onNode findings
		for _, c := range e.chains(n) {
			// The chains of two vendors share their first links, and a fault there is reported once.
			if id, f := c.firstBrokenLink(); f != nil && !slices.Contains(onNode, *f) {
				onNode, byRule[id] = append(onNode, *f), append(byRule[id], *f)
				n.broken = n.broken || f.Severity != finding.Info
			}
		}
	}
	for _, r := range rules {
		all = slices.Concat(all, r.apply(e), byRule[r.id])
	}
	rank := []finding.Severity{finding.Error, finding.Warning, finding.Info}
	slices.SortStableFunc(all, func(a, b finding.Finding) int {
		return slices.Index(rank, a.Severity) - slices.Index(rank, b.Severity)
	})
	return all
}

func (c *chain) firstBrokenLink() (ruleID string, broken *finding.Finding) {
	for _, r := range rules {
		if r.link == nil || c.Vendor == nil && !r.anyNode {
			continue
		}
		if f := r.link(c); f != nil {
			f.ID, f.Node = cmp.Or(f.ID, r.id), c.node.Name
			return r.id, f
		}
	}
	return "", nil
}

// apply runs the part of the rule that looks at the whole cluster.
func (r rule) apply(e *exam) (found findings) {
	if r.stack != nil {
		r.stack(e, &found)
	}
	for i := range found {
		found[i].ID = r.id
	}
	return found
}

type findings []finding.Finding

// add does nothing with a nil finding. The node is nil if the finding is about no one node.
func (all *findings) add(n *node, f *finding.Finding) {
	if f == nil {
		return
	}
	if n != nil {
		f.Node = n.Name
	}
	*all = append(*all, *f)
}

func report(severity finding.Severity, fix, format string, args ...any) *finding.Finding {
	return &finding.Finding{Severity: severity, Message: fmt.Sprintf(format, args...), Fix: fix}
}

// someOf keeps a list of names short.
func someOf(words []string) string {
	const most = 3
	if len(words) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(words[:most], ", "), len(words)-most)
	}
	return strings.Join(words, ", ")
}
