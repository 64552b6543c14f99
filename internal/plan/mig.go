package plan

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// MIG is the plan for Multi-Instance GPU.
type MIG struct {
	Strategy string
	// Layout is the value that the MIG manager's pod gives the node label nvidia.com/mig.config, or FromLabel.
	// Without one there is no MIG manager.
	Layout string
	// Defined are the layouts that the MIG manager is given, each with an entry for every GPU. If there are none, it
	// works out the stock layouts from the hardware.
	Defined []spec.MIGLayout
	// Profiles lists every MIG profile, such as 1g.10gb, that a node of the pool may have.
	Profiles []string
}

const (
	customLayout = "custom"
	// NoMIG is the stock layout that leaves every GPU whole.
	NoMIG = "all-disabled"
	// BalancedLayout is the one stock layout that mixes profiles on a GPU.
	BalancedLayout = "all-balanced"
	// FromLabel stands for whichever layout the user has named in a node's label.
	FromLabel = "from-label"
)

// Partitions reports whether the layout makes MIG devices on every node of the pool.
func (m MIG) Partitions() bool { return m.Layout != "" && !m.FollowsLabel() && len(m.Profiles) > 0 }

// FollowsLabel reports whether the user's label chooses each node's layout.
func (m MIG) FollowsLabel() bool { return m.Layout == FromLabel }

// Choices lists the layouts that a node's label may name. It is empty unless the label is the user's.
func (m MIG) Choices() []string {
	switch {
	case !m.FollowsLabel():
		return nil
	case m.Defined == nil:
		return slices.Sorted(maps.Keys(stockLayouts(m.Profiles)))
	}
	return slices.Compact(slices.Sorted(slices.Values(lists.Map(m.Defined, func(l spec.MIGLayout) string { return l.Name }))))
}

// partitionsEveryGPU reports whether the layout leaves no GPU whole.
func (m MIG) partitionsEveryGPU() bool {
	return m.Partitions() && (m.Defined == nil || !slices.ContainsFunc(m.Defined[0].Devices, staysWhole))
}

func staysWhole(d spec.MIGDevices) bool { return len(d.Profiles) == 0 }

// alike reports whether the entries make one kind of device, on all of their GPUs or on none.
func alike(devices []spec.MIGDevices, profiles []string) bool {
	return len(profiles) <= 1 && !slices.ContainsFunc(devices, func(d spec.MIGDevices) bool { return len(d.Profiles) != len(profiles) })
}

// WholeGPUs defines the layout NoMIG.
func WholeGPUs() spec.MIGLayout { return spec.MIGLayout{Name: NoMIG, Devices: []spec.MIGDevices{{}}} }

func (p poolPlanner) mig(s spec.MIG) MIG {
	field := p.at("nvidia.mig")
	mig := MIG{Strategy: cmp.Or(s.Strategy, "none")}
	oneProfile := true
	switch {
	case s.Layouts != nil:
		if s.Layout != "" || s.Devices != nil {
			p.Errorf(field+".layouts", "layouts says how to partition the GPUs, and so does layout or devices; keep only one of the three")
		}
		mig.Layout = FromLabel
		mig.Defined, mig.Profiles = p.namedLayouts(field+".layouts", s.Layouts, mig.Strategy)
	case s.Devices != nil:
		if s.Layout != "" {
			p.Errorf(field+".devices", "layout and devices both say how to partition the GPUs; remove one")
		}
		devices, profiles := p.migDevices(field+".devices", s.Devices)
		mig.Layout, mig.Defined, mig.Profiles = customLayout, []spec.MIGLayout{{Name: customLayout, Devices: devices}}, profiles
		oneProfile = alike(s.Devices, profiles)
		if mig.Strategy == "single" && oneProfile && len(devices) > len(s.Devices) {
			p.Warnf(field+".devices", "with strategy single the plugin fails on a node that has more GPUs than are listed here; write `gpus: all`")
		}
	case fold(s.Layout) == FromLabel:
		mig.Layout, mig.Profiles = FromLabel, strings.Fields(p.Release.MIGProfiles)
	case s.Layout != "":
		mig.Layout, mig.Profiles = p.stockLayout(field+".layout", s.Layout)
		oneProfile = mig.Layout != BalancedLayout
		if mig.Layout == NoMIG {
			// If it had to work out this layout itself, the MIG manager would exit on a node whose GPUs do not support MIG.
			mig.Defined = []spec.MIGLayout{WholeGPUs()}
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
	case mig.Strategy == "none" && len(mig.Profiles) > 0:
		p.Errorf(field+".strategy", "with strategy none, the plugin would offer partitioned GPUs as whole ones; write `single` or `mixed`")
	case mig.Strategy == "single" && !oneProfile:
		p.Errorf(field+".strategy", "single needs one profile on every GPU, and this layout mixes them; write `mixed`")
	}
	return mig
}

// stockLayouts gives the profiles that each stock layout may make.
func stockLayouts(all []string) map[string][]string {
	layouts := map[string][]string{NoMIG: nil, BalancedLayout: all}
	for _, profile := range all {
		layouts["all-"+strings.ReplaceAll(profile, "+", ".")] = []string{profile}
	}
	return layouts
}

func (p poolPlanner) stockLayout(field, written string) (layout string, profiles []string) {
	layouts := stockLayouts(strings.Fields(p.Release.MIGProfiles))
	layout = fold(written)
	profiles, stock := layouts[layout]
	switch near := problem.Nearest(layout, append(slices.Sorted(maps.Keys(layouts)), FromLabel)); {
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
