package plan

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// pair is one setting, as the top level and a pool each wrote it.
type pair struct {
	setting  string
	top, own reflect.Value
	// enum lists the setting's choices, if it has any.
	enum []string
	// set changes the pool's value.
	set func(reflect.Value)
}

// inner lists the settings one level further in: a struct's fields, or the top level's entries of a map. Other values have none.
func (p pair) inner() (pairs []pair) {
	top, own := reflect.Indirect(p.top), reflect.Indirect(p.own)
	switch top.Kind() {
	case reflect.Struct:
		if !own.IsValid() {
			own = reflect.New(top.Type()).Elem()
		}
		for _, f := range decode.Fields(top.Type()) {
			field := own.FieldByIndex(f.Index)
			pairs = append(pairs, pair{strings.TrimPrefix(p.setting+"."+f.Key, "."), top.FieldByIndex(f.Index), field, f.Enum, field.Set})
		}
	case reflect.Map:
		for key, value := range top.Seq2() {
			set := func(value reflect.Value) { own.SetMapIndex(key, value) }
			pairs = append(pairs, pair{decode.Entry(p.setting, key.String()), value, own.MapIndex(key), nil, set})
		}
		slices.SortFunc(pairs, func(a, b pair) int { return strings.Compare(a.setting, b.setting) })
	}
	return pairs
}

// vendorBlocks lists each key under each vendor that the top level has.
func vendorBlocks(top, pool *spec.Pool) (blocks []pair) {
	for _, vendor := range (pair{top: reflect.ValueOf(top), own: reflect.ValueOf(pool)}).inner() {
		if slices.Contains(model.VendorNames(), vendor.setting) {
			blocks = append(blocks, vendor.inner()...)
		}
	}
	return blocks
}

// rivals are groups of settings of which a spec may have only one. So a pool that writes one inherits none of the others.
var rivals = [][]string{
	{"nvidia.mig.layout", "nvidia.mig.devices", "nvidia.mig.layouts"},
	{"intel.devices.allow", "intel.devices.deny"},
}

func (o origin) wroteRivalOf(setting string) bool {
	return slices.ContainsFunc(rivals, func(group []string) bool {
		return slices.Contains(group, setting) && slices.ContainsFunc(group, func(rival string) bool { return rival != setting && o.wrote(rival) })
	})
}

// startsAfresh reports whether the pool's value shows that it wants none of the top level's: it is `{}`, or turns the whole block off.
func (o origin) startsAfresh(p pair) bool {
	switch own := p.own.Interface().(type) {
	case *spec.Driver:
		if own != nil && own.Mode == spec.Preinstalled {
			return true
		}
	case *spec.Metrics, *spec.NVIDIAMetrics:
		if enabled := p.own.Elem().FieldByName("Enabled"); !enabled.IsNil() && !enabled.Elem().Bool() {
			return true
		}
	}
	if p.own.Kind() == reflect.Map {
		return p.own.Len() == 0
	}
	return o.wrote(p.setting) && !slices.ContainsFunc(p.inner(), func(in pair) bool { return o.wrote(in.setting) })
}

// compare goes through a block that the pool replaces. It returns the settings that only the top level
// wrote, which the pool either merges or drops, and those that the pool overwrote with "" or [].
func (o origin) compare(block pair) (leftOut, emptied []pair) {
	if o.startsAfresh(block) {
		return nil, nil
	}
	for _, p := range lists.Where(block.inner(), func(p pair) bool { return o.report.Wrote("spec." + p.setting) }) {
		switch kind := p.top.Kind(); {
		case !o.wrote(p.setting) || !p.own.IsValid():
			if !o.wroteRivalOf(p.setting) {
				leftOut = append(leftOut, p)
			}
		case kind == reflect.String || kind == reflect.Slice:
			// The value of a label may be empty.
			if p.own.Len() == 0 && (kind == reflect.Slice || block.top.Kind() != reflect.Map) {
				emptied = append(emptied, p)
			}
		default:
			innerLeftOut, innerEmptied := o.compare(p)
			leftOut, emptied = append(leftOut, innerLeftOut...), append(emptied, innerEmptied...)
		}
	}
	return leftOut, emptied
}

// merge fills in the blocks that a pool wrote from those of the top level, and removes each value that the pool emptied.
func (o origin) merge(top, pool *spec.Pool) {
	for _, block := range vendorBlocks(top, pool) {
		if !o.wrote(block.setting) || o.leavesHost(block.setting) {
			continue
		}
		leftOut, emptied := o.compare(block)
		for _, p := range leftOut {
			p.set(p.top)
			o.report.Inherit(o.path+"."+p.setting, "spec."+p.setting)
		}
		for _, p := range emptied {
			p.set(reflect.Zero(p.top.Type()))
			o.report.Erase(o.path + "." + p.setting)
		}
	}
}
