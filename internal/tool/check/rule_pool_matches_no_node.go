package check

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var poolMatchesNoNode = rule{id: "pool-matches-no-node", whole: func(f *forecast, all *finding.List) {
	for _, pool := range f.Pools[1:] {
		if len(f.nodes) > 0 && !slices.ContainsFunc(f.nodes, func(n *node) bool { return slices.Contains(pool.Parts(), n.pool) }) {
			all.Add("", finding.New(finding.Warning, "label its nodes, or correct poolLabel or the pool's values",
				"pool %s is empty: no node has %s In [%s]", pool.Name, f.PoolLabel, strings.Join(pool.Values, ", ")))
		}
	}
}}
