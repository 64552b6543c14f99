package check

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// unknownToKarpenter finds what only a running node shows, and Karpenter would have to know before it launches one.
// It never gives an error, since the nodes that exist do work.
var unknownToKarpenter = rule{id: "unknown-to-karpenter", whole: func(f *forecast, all *finding.List) {
	if f.requests == nil || !f.usesKarpenter() {
		return
	}
	var found shared
	declared := f.declaredLabels()
	for _, r := range f.requests {
		launched := r.selected.And(f.karpenterNodes())
		pools := f.poolsOf(launched)
		switch {
		case r.vendor == nil:
			continue
		case r.selected.Empty() && r.planned: // Its pools have no node now.
			pools = lists.Where(r.pools, func(pool *plan.Pool) bool { return pool.Offer(r.vendor).Has(r.resource) })
		case launched.Empty():
			continue
		}
		found.add(r.userPod, f.unknownSupply(r, launched, pools))
		found.add(r.userPod, f.uselessLaunch(r))
		if keys := neededLabels(&r.Spec, func(key string) bool { return isLaterLabel(key) && !declared.Has(key) }); len(keys) > 0 {
			found.add(r.userPod, finding.New(finding.Warning,
				"select on a label that Karpenter knows, such as karpenter.k8s.aws/instance-gpu-name; or declare the label in the NodePool's template",
				"a node gets %s only after it has started, and no NodePool that check has seen declares that, so Karpenter launches no node for a pod that needs it",
				strings.Join(keys, " and ")))
		}
	}
	found.report(all)
}}

// unknownSupply finds a resource whose name or count differs from what the cloud lists for an instance type.
func (f *forecast) unknownSupply(r *request, launched placement.Set, pools []*plan.Pool) *finding.Finding {
	divides := func(pool *plan.Pool) bool {
		n := pool.NVIDIA
		return r.vendor == model.NVIDIA && n != nil && (n.Sharing != nil || n.MIG.Strategy == "single" && (n.MIG.Partitions() || n.MIG.FollowsLabel()))
	}
	overlay := "add a NodeOverlay whose capacity says how many of " + r.wanted + " a node offers, and turn on Karpenter's feature gate NodeOverlay"
	switch {
	case r.byClaim():
		return finding.New(finding.Warning, "keep enough nodes running for these pods, or see whether your Karpenter supports DRA with IGNORE_DRA_REQUESTS=false",
			"by default, Karpenter launches no node for a pod that has a ResourceClaim")
	case r.isKnownToKarpenter() && !slices.ContainsFunc(pools, divides):
		return nil
	case f.isOverlaid(r.resource, launched):
		return finding.New(finding.Info, "make sure that Karpenter runs with the feature gate NodeOverlay, which is off by default",
			"a NodeOverlay tells Karpenter of %s, and check cannot see whether Karpenter reads overlays", r.wanted)
	case r.isKnownToKarpenter():
		return finding.New(finding.Warning, overlay, "Karpenter counts whole GPUs, and not the replicas or MIG devices that a node will offer as %s, "+
			"so it launches more nodes than needed, and none for a pod that asks for more than an instance has GPUs", r.wanted)
	}
	return finding.New(finding.Warning, overlay+"; or keep enough nodes running for these pods",
		"Karpenter does not know that a new node will offer %s, so it launches no node for a pod that asks for it", r.wanted)
}

// uselessLaunch finds a pod for which Karpenter can launch a node whose plugin then offers the GPUs under another name.
func (f *forecast) uselessLaunch(r *request) *finding.Finding {
	if !r.isKnownToKarpenter() {
		return nil
	}
	renaming := f.nodesWhere(question{"is Karpenter's, and renames", r.wanted}, func(n *node) bool {
		offer := n.pool.Offer(r.vendor)
		return n.Labels[nodePoolLabel] != "" && n.Has(r.vendor) && offer != nil && !offer.ByPlatform() && !offer.Has(r.resource)
	})
	reachable := renaming.And(r.matching).Without(r.repelling)
	if reachable.Empty() {
		return nil
	}
	return finding.New(finding.Warning, "keep the pod off that NodePool, with a taint on the pool or a selector on the pod",
		"Karpenter expects %s on the GPU nodes of NodePool %s, which will not offer it, so it can launch a node that the pod cannot use",
		r.wanted, f.nodes[reachable.First()].Labels[nodePoolLabel])
}
