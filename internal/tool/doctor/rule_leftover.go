package doctor

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// operatorUpgrades is a node annotation of the GPU Operator's. It tells the driver manager to leave evictions to the operator.
const operatorUpgrades = "nvidia.com/gpu-driver-upgrade-enabled"

// leftover is what an earlier spec, or an earlier stack, has left beside gpuloom's.
var leftover = rule{id: "leftover", whole: func(e *exam, found *finding.List) {
	for _, w := range e.workloads {
		remove := fmt.Sprintf("kubectl delete %s -n %s %s", strings.ToLower(w.Kind), w.Namespace, w.Name)
		jobs := rivalJobs(w.component.Job)
		if w.component.Job == model.Operates {
			jobs = model.PluginJobs // An operator is there to bring a plugin.
		}
		switch {
		case w.ours && e.wanted != nil && !slices.ContainsFunc(e.wanted.Workloads, w.isRenderOf):
			found.Add("", finding.New(finding.Warning, "Turn on pruning in Argo CD or Flux, or run: "+remove, "%s is gpuloom's, but not in this spec", w))
		case !w.ours && e.workloads.of(w.component.Vendor).doing(jobs...).anyOurs() && !e.servesPlatform(w):
			found.Add("", finding.New(finding.Warning, "Uninstall whatever installed it. If nothing manages it, run: "+remove,
				"%s is another stack's %s, beside gpuloom's own pods", w, w.component))
		}
	}
	nvidia := e.workloads.of(model.NVIDIA)
	if !nvidia.doing(model.RunsDriver).anyOurs() || nvidia.doing(model.Operates) != nil {
		return
	}
	for _, n := range e.nodes {
		if n.Annotations[operatorUpgrades] == "true" {
			found.Add(n.Name, finding.New(finding.Warning, "Run: kubectl annotate node NODE "+operatorUpgrades+"-",
				"the GPU Operator has left the annotation %s, so a new driver will evict no GPU pod", operatorUpgrades))
		}
	}
}}
