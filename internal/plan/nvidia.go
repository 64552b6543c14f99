package plan

import (
	"cmp"
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
)

// NVIDIA is the plan for NVIDIA GPUs.
type NVIDIA struct {
	Vendor
	// Driver is nil when the driver is preinstalled.
	Driver *Driver
	// InstallToolkit is false when the toolkit is preinstalled.
	InstallToolkit bool
	Update         Update
}

// Update says how a new driver or toolkit reaches a node.
type Update struct {
	Rolling        bool
	EvictEmptyDir  bool
	EvictUnmanaged bool
}

func (p poolPlanner) nvidia(s *spec.NVIDIA) *NVIDIA {
	facts := p.Profile.NVIDIA
	n := &NVIDIA{Vendor: p.vendor("nvidia", s.Vendor, facts.PlatformLabels)}
	driver := valueOr(s.Driver, spec.Driver{})

	driverMode := p.mode("driver", driver.Mode, "", facts.DriverModes)
	switch driverMode {
	case spec.Preinstalled:
		p.refuseContainerFields()
	case spec.Container:
		if p.NFD == spec.NFDNone {
			p.Errorf("spec.nfd.mode", "a driver container is placed by NFD's OS labels; "+
				"write `install` or `existing`, or set nvidia.driver.mode to preinstalled")
		}
		fallthrough
	default: // After a refused mode, the other fields may still have faults to show.
		n.Driver = p.driver(driver)
	}

	toolkitMode := p.mode("toolkit", valueOr(s.Toolkit, spec.Toolkit{}).Mode, driverMode, facts.ToolkitModes)
	n.InstallToolkit = toolkitMode != spec.Preinstalled
	if driverMode == spec.Container && toolkitMode == spec.Preinstalled {
		p.Warnf(p.at("nvidia.toolkit.mode"), "the host's toolkit must be set to find the driver under /run/nvidia/driver; "+
			"if it is not, remove this key")
	}
	n.Update = p.update(s.Update, n)
	return n
}

// mode returns the written mode, else the preferred one if the profile permits
// it, else the profile's default. After a refusal it returns "".
func (p poolPlanner) mode(piece string, written, preferred spec.Mode, permitted []spec.Mode) spec.Mode {
	field := p.at("nvidia." + piece + ".mode")
	switch {
	case p.Refused(field) || !p.knowsProfile():
		return ""
	case slices.Contains(permitted, cmp.Or(written, preferred)):
		return cmp.Or(written, preferred)
	case written == "":
		return permitted[0]
	}
	p.Errorf(field, "profile %s takes no %s %s: %s; write `%s`, or remove the key",
		p.Profile.Name, written, piece, cmp.Or(p.Profile.NVIDIA.ModesReason, "it lists no such mode"), permitted[0])
	return ""
}

func (p poolPlanner) refuseContainerFields() {
	cure := "remove it, and set this on the host"
	if slices.Contains(p.Profile.NVIDIA.DriverModes, spec.Container) {
		cure = "remove it, or write `mode: container`"
	}
	for _, key := range []string{"version", "modules", "parameters", "toolkitImages", "build"} {
		if field := p.at("nvidia.driver." + key); p.Wrote(field) {
			p.Errorf(field, "only a driver container takes this, and the driver is preinstalled; %s", cure)
		}
	}
}

func (p poolPlanner) update(s *spec.Update, n *NVIDIA) Update {
	if field := p.at("nvidia.update.strategy"); p.Wrote(field) && n.Driver == nil && !n.InstallToolkit {
		p.Errorf(field, "driver and toolkit are preinstalled, so there is nothing to update; remove it")
	}
	for _, key := range []string{"evictEmptyDir", "evictUnmanaged"} {
		if field := p.at("nvidia.update." + key); p.Wrote(field) && n.Driver == nil {
			p.Errorf(field, "only a driver container evicts pods, and the driver is preinstalled; remove it")
		}
	}
	update := valueOr(s, spec.Update{})
	return Update{
		Rolling:        update.Strategy == "RollingUpdate",
		EvictEmptyDir:  valueOr(update.EvictEmptyDir, true),
		EvictUnmanaged: valueOr(update.EvictUnmanaged, false),
	}
}
