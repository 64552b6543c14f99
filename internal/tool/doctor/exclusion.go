package doctor

import (
	"cmp"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// exclusion is why a node gets no pod from the DaemonSet that comes nearest to fitting it.
type exclusion struct {
	workload *workload
	reasons  placement.Reasons
	// deliberate means that someone chose to keep the pod away. That choice is then the only reason.
	deliberate bool
}

// exclusionFrom is nil if there are no DaemonSets, or if one of them fits the node.
func exclusionFrom(daemonSets workloads, n *node) *exclusion {
	if daemonSets == nil || daemonSets.meantFor(n) != nil {
		return nil
	}
	nearest, reasons := placement.Why(lists.Map(daemonSets, func(w *workload) *placement.Pod { return w.place }), n.live())
	x := &exclusion{workload: daemonSets[max(nearest, 0)], reasons: reasons}
	if choice := reasons.First(placement.Choice, placement.OwnLabel); choice != nil {
		x.reasons, x.deliberate = placement.Reasons{*choice}, true
	}
	return x
}

// pluginExclusion is also nil if the node offers its GPUs without the cluster's plugin, as Bottlerocket does.
func (c *chain) pluginExclusion() *exclusion {
	x := exclusionFrom(c.inCluster(model.PluginJobs...), c.node)
	if c.leftToPlatform() {
		x = c.outsideTheSpec()
	}
	if x == nil || c.offers() {
		return nil
	}
	return x
}

func (x *exclusion) String() string {
	return x.workload.String() + " stays off the node, because " + cmp.Or(x.reasons.String(), "its node affinity matches no node")
}
