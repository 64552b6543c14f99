package diff

import (
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// A platform's plugin is in no stack. So that rendered output is enough, diff knows it by the validator that waits for it.

const (
	toPlatform   = "the platform's plugin may hand out a GPU that a job still holds; drain the nodes first, and turn that plugin on only when this one is gone"
	fromPlatform = "this pod may hand out a GPU that a job got from the platform's plugin; drain the nodes, and turn that plugin off first"
)

// platformsAt are the validators that share nodes with a plugin from the other side of the change, and with no plugin of their own stack.
func (all workloads) platformsAt(plugin *workload) []*workload {
	if !plugin.handsOutGPUs() {
		return nil
	}
	sorted := slices.SortedFunc(maps.Values(all), func(a, b *workload) int { return strings.Compare(a.identity, b.identity) })
	ofVendor := lists.Where(sorted, func(w *workload) bool { return w.component.Vendor == plugin.component.Vendor })
	return lists.Where(ofVendor, func(w *workload) bool {
		hasPlugin := func(other *workload) bool { return other.handsOutGPUs() && overlaps(w, other) }
		return w.component.Job == model.Validates && overlaps(w, plugin) && !slices.ContainsFunc(ofVendor, hasPlugin)
	})
}
