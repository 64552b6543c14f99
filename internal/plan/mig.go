package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// MIG is the plan for Multi-Instance GPU.
type MIG struct {
	Strategy string
	// Layout is the value of the node label nvidia.com/mig.config. Without one
	// there is no MIG manager.
	Layout string
	// Devices define the layout, with an entry for every GPU. They are nil if the MIG manager works it out from the hardware.
	Devices []spec.MIGDevices
	// Profiles lists every MIG profile, such as 1g.10gb, that a node of the pool may have.
	Profiles []string
}

const (
	customLayout = "custom"
	// NoMIG is the stock layout that leaves every GPU whole.
	NoMIG = "all-disabled"
	// BalancedLayout is the one stock layout that mixes profiles on a GPU.
	BalancedLayout = "all-balanced"
	// slicesPerGPU is the most compute slices that any GPU has.
	slicesPerGPU = 7
)

// everyGPU has the indexes of the largest server that supports MIG.
var everyGPU = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}

// Partitions reports whether the layout makes MIG devices.
func (m MIG) Partitions() bool { return m.Layout != "" && len(m.Profiles) > 0 }

// partitionsEveryGPU reports whether the layout leaves no GPU whole.
func (m MIG) partitionsEveryGPU() bool {
	return m.Partitions() && !slices.ContainsFunc(m.Devices, func(d spec.MIGDevices) bool { return len(d.Profiles) == 0 })
}

func (p poolPlanner) mig(s spec.MIG) MIG {
	field := p.at("nvidia.mig")
	mig := MIG{Strategy: cmp.Or(s.Strategy, "none")}
	var oneProfile bool
	switch {
	case s.Devices != nil:
		if s.Layout != "" {
			p.Errorf(field+".devices", "layout and devices both say how to partition the GPUs; remove one")
		}
		mig.Layout = customLayout
		mig.Devices, mig.Profiles = p.migDevices(field+".devices", s.Devices)
		oneProfile = len(mig.Profiles) <= 1 && !slices.ContainsFunc(s.Devices, func(d spec.MIGDevices) bool { return len(d.Profiles) != len(mig.Profiles) })
		if mig.Strategy == "single" && oneProfile && len(mig.Devices) > len(s.Devices) {
			p.Warnf(field+".devices", "with strategy single the plugin fails on a node that has more GPUs than are listed here; write `gpus: all`")
		}
	case s.Layout != "":
		mig.Layout, mig.Profiles = p.stockLayout(field+".layout", s.Layout)
		oneProfile = mig.Layout != BalancedLayout
		if mig.Layout == NoMIG {
			// If it had to work out this layout itself, the MIG manager would exit on a node whose GPUs do not support MIG.
			mig.Devices = []spec.MIGDevices{{}}
		}
	default:
		// Someone else may partition the GPUs, in any way.
		mig.Profiles = strings.Fields(p.Release.MIGProfiles)
		return mig
	}

	switch {
	case p.Profile.NoSystemd:
		p.Errorf(field, "the MIG manager needs systemd, which %s lacks; keep only strategy, and partition the GPUs another way", p.Profile.Name)
	case p.Profile.NVIDIA.NoMIGManager != "":
		p.Errorf(field, "profile %s takes no MIG manager: %s", p.Profile.Name, p.Profile.NVIDIA.NoMIGManager)
	case mig.Strategy == "none" && mig.Partitions():
		p.Errorf(field+".strategy", "with strategy none, the plugin would offer partitioned GPUs as whole ones; write `single` or `mixed`")
	case mig.Strategy == "single" && !oneProfile:
		p.Errorf(field+".strategy", "single needs one profile on every GPU, and this layout mixes them; write `mixed`")
	}
	return mig
}

func (p poolPlanner) stockLayout(field, written string) (layout string, profiles []string) {
	all := strings.Fields(p.Release.MIGProfiles)
	layouts := map[string][]string{NoMIG: nil, BalancedLayout: all}
	for _, profile := range all {
		layouts["all-"+strings.ReplaceAll(profile, "+", ".")] = []string{profile}
	}
	layout = fold(written)
	profiles, stock := layouts[layout]
	switch near := problem.Nearest(layout, slices.Sorted(maps.Keys(layouts))); {
	case stock:
	case layout == "all-enabled":
		p.Errorf(field, "all-enabled makes no devices, and the plugin then fails; choose a layout such as all-1g.10gb")
	case near != "":
		p.Errorf(field, "%q is no stock layout; did you mean %q? Otherwise describe it under devices", written, near)
	default:
		p.Errorf(field, "%.80q is no stock layout; write one like all-1g.10gb or all-balanced, or describe it under devices", written)
	}
	return layout, profiles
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
