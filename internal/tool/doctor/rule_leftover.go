package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// The GPU Operator's upgrade controller sets this, to do the evicting itself.
const operatorUpgrades = "nvidia.com/gpu-driver-upgrade-enabled"

// leftover is what an earlier spec, or an earlier stack, has left beside gpuloom's.
var leftover = rule{id: "leftover", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.workloads {
		remove := fmt.Sprintf("kubectl delete %s -n %s %s", strings.ToLower(w.Kind), w.Namespace, w.Name)
		switch {
		case w.ours && e.wanted != nil && !slices.ContainsFunc(e.wanted.Workloads, w.isRenderOf):
			found = append(found, *report(finding.Warning, "Turn on pruning in Argo CD or Flux, or run: "+remove, "%s is gpuloom's, but not in this spec", w))
		case !w.ours && e.hasOwn(w.component.rivals()...):
			found = append(found, *report(finding.Warning, "Uninstall whatever installed it. If nothing manages it: "+remove,
				"%s is another stack's %s, beside gpuloom's own pods", w, w.component))
		}
	}
	if !e.hasOwn(driver) || e.all(operator) != nil {
		return found
	}
	for _, n := range e.nodes {
		if n.Annotations[operatorUpgrades] == "true" {
			found = append(found, on(n, report(finding.Warning, "Run: kubectl annotate node NODE "+operatorUpgrades+"-",
				"the GPU Operator has left the annotation %s, so a new driver will evict no GPU pod", operatorUpgrades)))
		}
	}
	return found
}}

// rivals are the components that do the same job.
func (c component) rivals() []component {
	if c == operator || c == plugin || c == dra {
		return []component{plugin, dra}
	}
	return []component{c}
}
