package doctor

import (
	"slices"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// pluginOnCPUNode is a plugin that selects every node, and fails on one that has no GPU.
var pluginOnCPUNode = rule{id: "plugin-on-cpu-node", whole: func(e *exam, found *finding.List) {
	for _, w := range e.workloads.doing(model.PluginJobs...) {
		vendor := w.component.Vendor
		for _, p := range w.pods {
			n := e.byName[p.Spec.NodeName]
			if n == nil || !n.ready() || slices.ContainsFunc(e.gpusInUse(n), func(gpu nodes.GPU) bool { return gpu.Vendor == vendor }) {
				continue
			}
			if t := e.trouble(p); t != nil && t.failed && t.state != terminating {
				n.broken = true
				found.Add(n.Name, finding.New(finding.Error,
					"Give the DaemonSet a selector that every GPU node matches, old ones too, such as a label from NFD. "+
						"If this node does have a GPU, repair its driver.",
					"%s runs on a node that shows no %s GPU, and %s", w, vendor.Title, t.describe()))
			}
		}
	}
}}
