package diff

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// passage is the plan for one vendor's GPUs on some nodes, before a change and after it.
type passage struct {
	vendor       *model.Vendor
	old, current *plan.Pool
}

// place names some nodes: by their pools, and then by their part of those, if that matters.
type place struct{ pools, part string }

// onEachPassage gathers what say has to say, into sentences that name the nodes. A node may change pool, and the
// pool may gain or lose a part for the platform's plugin. So each old part is compared with every new one that can share a node with it.
func onEachPassage(before, after *plan.Plan, say func(passage) []string) (sentences []string) {
	places := map[string][]place{}
	compare := func(at place, p passage) {
		for _, advice := range say(p) {
			if i := slices.IndexFunc(places[advice], func(other place) bool { return other.pools == at.pools }); i < 0 {
				places[advice] = append(places[advice], at)
			} else if places[advice][i].part != at.part {
				places[advice][i].part = "" // It holds for both parts.
			}
		}
	}
	for _, old := range before.Pools {
		was := members(before, old)
		for _, offer := range old.Offers {
			for _, from := range kube.PartsOf(old, offer.Vendor) {
				for _, current := range after.Pools {
					for _, to := range kube.PartsOf(current, offer.Vendor) {
						if anyWithin(was.and(members(after, current)), from.Nodes.Within(to.Nodes)) {
							at := place{placeOf(old, current, len(before.Pools)+len(after.Pools) > 2), cmp.Or(to.Where(), from.Where())}
							compare(at, passage{offer.Vendor, from.Pool, to.Pool})
						}
					}
				}
				if slices.ContainsFunc(was.minus(matching(after.NodeSelector)), func(left term) bool { return anyWithin(left, from.Nodes) }) {
					compare(place{pools: "nodes that nodeSelector now leaves out"}, passage{offer.Vendor, from.Pool, &plan.Pool{}})
				}
			}
		}
	}
	for _, advice := range slices.Sorted(maps.Keys(places)) {
		where := lists.Map(places[advice], func(at place) string { return at.pools + at.part })
		sentences = append(sentences, "On "+strings.Join(where, " and ")+": "+advice+".")
	}
	return sentences
}

// anyWithin reports whether a node can be in both sets.
func anyWithin(t term, nodes kube.Nodes) bool {
	return slices.ContainsFunc(nodes, func(requirements []kube.Requirement) bool {
		both := maps.Clone(t)
		for _, r := range requirements {
			both.require(r.Key, r)
		}
		return !both.empty()
	})
}

// members are the nodes of a pool.
func members(p *plan.Plan, pool *plan.Pool) term {
	membership := values{only: pool.Values}
	if pool == p.Pools[0] {
		for _, other := range p.Pools[1:] {
			membership.except = append(membership.except, other.Values...)
		}
	}
	return matching(p.NodeSelector).and(term{p.PoolLabel: membership})
}

// placeOf names the nodes that were in one pool and are now in another, which may be the same.
func placeOf(old, current *plan.Pool, hasPools bool) string {
	switch {
	case !hasPools:
		return "every node"
	case old.Name == "" && current.Name == "":
		return "nodes in no pool"
	case old.Name == current.Name:
		return "nodes in pool " + old.Name
	case old.Name == "":
		return "nodes that join pool " + current.Name
	case current.Name == "":
		return "nodes that leave pool " + old.Name
	}
	return "nodes that move from pool " + old.Name + " to pool " + current.Name
}
