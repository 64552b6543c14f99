package plan

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file checks the MIG layouts that a spec describes itself.

const (
	// slicesPerGPU is the most compute slices that any GPU has.
	slicesPerGPU = 7
	// MostMIGLayouts leaves room beside the 80 or so in NVIDIA's own file, which people copy and add to.
	MostMIGLayouts = 128
)

// everyGPU has the indexes of the largest server that supports MIG.
var everyGPU = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// namedLayouts checks those that a node's label chooses among, and adds the layout NoMIG.
func (p poolPlanner) namedLayouts(field string, written []spec.MIGLayout, strategy string) (layouts []spec.MIGLayout, profiles []string) {
	if len(written) == 0 || len(written) > MostMIGLayouts {
		p.Errorf(field, "found %d entries; write from 1 to %d, or `layout: %s` for the stock layouts", len(written), MostMIGLayouts, FromLabel)
		return nil, nil
	}
	var mixing []string
	for i, entry := range written {
		at := decode.Entry(field, i)
		layout := spec.MIGLayout{Name: entry.Name, DeviceIDs: p.deviceIDs(at+".deviceIDs", model.NVIDIA, entry.DeviceIDs)}
		switch {
		case entry.Name == "" || validation.IsValidLabelValue(entry.Name) != nil:
			p.Errorf(at+".name", "%.80q cannot be a label's value; write up to 63 letters, digits, dots and dashes, such as two-halves", entry.Name)
		case entry.Name == NoMIG:
			p.Errorf(at+".name", "%s is always there, and leaves every GPU whole; remove this entry, or give it another name", NoMIG)
		case slices.ContainsFunc(layouts, func(earlier spec.MIGLayout) bool { return overlap(earlier, layout) }):
			p.Errorf(at+".name", "an earlier entry defines %s for the same GPUs; rename one, or give each its own deviceIDs", entry.Name)
		}
		var made []string
		layout.Devices, made = p.migDevices(at+".devices", entry.Devices)
		if !alike(entry.Devices, made) && !slices.Contains(mixing, entry.Name) {
			mixing = append(mixing, entry.Name)
		}
		layouts, profiles = append(layouts, layout), append(profiles, made...)
	}
	if strategy == "single" && mixing != nil {
		p.Warnf(field, "strategy single needs one profile on every GPU, so the plugin fails on a node whose label names %s; "+
			"if any node's does, write `strategy: mixed`", strings.Join(mixing, " or "))
	}
	slices.Sort(profiles)
	return append(layouts, WholeGPUs()), slices.Compact(profiles)
}

// overlap reports whether two entries would both apply to one GPU.
func overlap(a, b spec.MIGLayout) bool {
	return a.Name == b.Name && (a.DeviceIDs == nil || b.DeviceIDs == nil ||
		slices.ContainsFunc(a.DeviceIDs, func(id string) bool { return slices.Contains(b.DeviceIDs, id) }))
}

func (p poolPlanner) migDevices(field string, written []spec.MIGDevices) (devices []spec.MIGDevices, profiles []string) {
	if len(written) == 0 {
		p.Errorf(field, "the list is empty; add an entry, or write `layout: %s`", NoMIG)
	}
	covered := make([]bool, len(everyGPU))
	for i, entry := range written {
		gpus := decode.Entry(field, i) + ".gpus"
		indexes := entry.GPUs
		if indexes == nil {
			indexes = everyGPU
		} else if len(indexes) == 0 {
			p.Errorf(gpus, "the list is empty; name a GPU, or write `all`")
		}
		for _, index := range indexes {
			switch {
			case index < 0 || index >= len(everyGPU):
				p.Errorf(gpus, "found %d; write indexes from 0 to %d", index, len(everyGPU)-1)
			case covered[index]:
				p.Errorf(gpus, "GPU %d is listed twice, and entries do not override each other; list it once", index)
			default:
				covered[index] = true
			}
		}
		p.migProfiles(decode.Entry(field, i)+".profiles", entry.Profiles)
		profiles = slices.AppendSeq(profiles, maps.Keys(entry.Profiles))
	}
	devices = slices.Clone(written)
	// The other GPUs get an entry with MIG off. If a GPU were left out, the MIG manager would
	// never see its layout as applied, and would pause the plugin at each start.
	if rest := lists.Where(everyGPU, func(index int) bool { return !covered[index] }); rest != nil {
		devices = append(devices, spec.MIGDevices{GPUs: rest})
	}
	slices.Sort(profiles)
	return devices, slices.Compact(profiles)
}

func (p poolPlanner) migProfiles(field string, counts map[string]int) {
	used := 0
	for profile, count := range sorted(counts) {
		// The plugin has no resource for a profile that splits its compute, such as 1c.3g.20gb.
		switch entry := decode.Entry(field, profile); {
		case !matches(`[1-7]g\.[1-9][0-9]{0,3}gb(\+me|\+me\.all|\+gfx|-me)?`, profile):
			p.Errorf(entry, "not a MIG profile that the plugin can offer; write it as `nvidia-smi mig -lgip` shows it, like 1g.10gb or 1g.10gb+me")
		case count < 1 || count > slicesPerGPU:
			p.Errorf(entry, "found %d; write from 1 to %d devices", count, slicesPerGPU)
		default:
			used += int(profile[0]-'0') * count
		}
	}
	if used > slicesPerGPU {
		p.Errorf(field, "these take %d slices, and a GPU has at most %d; the counts are for each GPU", used, slicesPerGPU)
	}
}
