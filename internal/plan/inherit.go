package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
)

// origin knows where each of a pool's settings was written. A setting is a
// path from the pool, such as runtime or nvidia.driver.mode. It is inherited
// with its block: the first key, or the first two under a vendor.
type origin struct {
	report *decode.Report
	// path is the pool's own, or "spec" for the top level.
	path string
}

// hostBlocks make sense only for the profile that they were written for.
var hostBlocks = []string{"runtime", "osVersions", "nvidia.driver", "nvidia.toolkit"}

func blockOf(setting string) string {
	keys := strings.SplitN(setting, ".", 3)
	return strings.Join(keys[:min(len(keys), 2)], ".")
}

// replaces reports whether the pool does without the top level's block.
func (o origin) replaces(block string) bool {
	return o.report.Wrote(o.path+"."+block) || slices.Contains(hostBlocks, block) && o.report.Wrote(o.path+".profile")
}

// at is the field of the spec that holds a setting, or would hold it.
func (o origin) at(setting string) string {
	if block := blockOf(setting); !o.replaces(block) && o.report.Wrote("spec."+block) {
		return "spec." + setting
	}
	return o.path + "." + setting
}

// Sets reports whether the pool writes a setting, or drops the top level's by
// replacing its block. The value may well be the same.
func (o origin) Sets(setting string) bool {
	return o.replaces(blockOf(setting)) && (o.report.Wrote(o.path+"."+setting) || o.report.Wrote("spec."+setting))
}

func (o origin) inherit(top, pool spec.Pool) spec.Pool {
	if !o.replaces("profile") {
		pool.Profile = top.Profile
	}
	if !o.replaces("runtime") {
		pool.Runtime = top.Runtime
	}
	if !o.replaces("osVersions") {
		pool.OSVersions = top.OSVersions
	}
	pool.NVIDIA = inheritVendor(o, model.NVIDIA.Name, top.NVIDIA, pool.NVIDIA)
	pool.Intel = inheritVendor(o, model.Intel.Name, top.Intel, pool.Intel)
	pool.AMD = inheritVendor(o, model.AMD.Name, top.AMD, pool.AMD)
	return pool
}

func inheritVendor[V any](o origin, vendor string, top, own *V) *V {
	if top == nil {
		return own
	}
	merged, replacement := *top, reflect.ValueOf(valueOr(own, *new(V)))
	for _, f := range decode.Fields(reflect.TypeFor[V]()) {
		// A pool's block turns its vendor on, even where the top level's is off.
		if o.replaces(vendor+"."+f.Key) || f.Key == "enabled" && own != nil {
			reflect.ValueOf(&merged).Elem().FieldByIndex(f.Index).Set(replacement.FieldByIndex(f.Index))
		}
	}
	return &merged
}
