package kube

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Part is those of a pool's nodes that offer a vendor's GPUs in one way.
type Part struct {
	*plan.Pool
	// Nodes narrow the pool's nodes to the part's.
	Nodes Nodes
	// Split means that the pool has another part.
	Split bool
}

// PartsOf divides a pool as the vendor's DaemonSets do: by who runs the plugin, where labels tell.
func PartsOf(pool *plan.Pool, vendor *model.Vendor) []Part {
	if vendor != platformVendor || pool.Platform == nil {
		return []Part{{Pool: pool, Nodes: EveryNode}}
	}
	return lists.Map(pool.Parts(), func(part *plan.Pool) Part {
		return Part{part, Scope{Pool: part, Component: vendor.Doing(model.Validates)}.part(), true}
	})
}

// Suffix goes in the names of objects that are for this part alone. It may be empty.
func (p Part) Suffix() string { return partName(p.Pool) }

// Where follows a noun for the pool's nodes, and narrows it to the part's. It is empty if the pool is whole.
func (p Part) Where() string {
	switch {
	case !p.Split:
		return ""
	case p.Whole != nil:
		return " where the platform runs the plugin"
	}
	return " where the platform runs no plugin"
}
