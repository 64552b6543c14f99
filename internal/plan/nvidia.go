package plan

import (
	"cmp"
	"reflect"
	"slices"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// NVIDIA is the plan for NVIDIA GPUs.
type NVIDIA struct {
	*Offer
	// Driver is nil when the driver is preinstalled.
	Driver *Driver
	// InstallToolkit is false when the toolkit is preinstalled.
	InstallToolkit bool
	Update         Update
	// Handler is the runtime handler, and the RuntimeClass, that our own pods need to see the GPUs. It is empty if they need none.
	Handler string
	// NoToolkit means that the nodes have no toolkit at all, so our pods must mount the driver themselves.
	NoToolkit bool
	// Isolation means that NVIDIA_VISIBLE_DEVICES gives a GPU only to a privileged container.
	Isolation bool
	DRAUses
	// Sharing is nil when GPUs are not shared.
	Sharing *Sharing
	MIG     MIG
	// Counters is the CSV that lists the exporter's metrics. If it is empty, the exporter's built-in list applies.
	Counters string
}

func (p poolPlanner) nvidia(s *spec.NVIDIA) *NVIDIA {
	facts := p.Profile.NVIDIA
	metrics := ptr.Deref(s.Metrics, spec.NVIDIAMetrics{})
	n := &NVIDIA{Offer: p.addOffer(model.NVIDIA, s.Vendor, metrics.Metrics, facts.PlatformLabels || len(facts.GPULabels) > 0), Counters: p.counters(metrics)}
	driver := ptr.Deref(s.Driver, spec.Driver{})

	byPlatform := p.byPlatform(s.Allocation)
	var preferred spec.Mode
	if byPlatform {
		preferred = spec.Preinstalled
	}
	driverMode := p.mode("driver", driver.Mode, preferred, facts.DriverModes)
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

	toolkitMode := p.mode("toolkit", ptr.Deref(s.Toolkit, spec.Toolkit{}).Mode, driverMode, facts.ToolkitModes)
	n.InstallToolkit = toolkitMode != spec.Preinstalled
	if driverMode == spec.Container && toolkitMode == spec.Preinstalled {
		p.Warnf(p.at("nvidia.toolkit.mode"), "the host's toolkit must be set to find the driver under /run/nvidia/driver; "+
			"if it is not, remove this key")
	}
	n.Update = p.update(ptr.Deref(s.Update, spec.Update{}))
	n.MIG = p.mig(ptr.Deref(s.MIG, spec.MIG{}))
	// The pattern matches the versions before 540.
	if n.MIG.Layout != "" && n.MIG.Defined == nil && n.Driver != nil && matches(`([1-4][0-9]|5[0-3])[0-9](\..*)?`, n.Driver.Version) {
		p.Errorf(p.at("nvidia.mig.layout"), "driver %s cannot list the profiles that stock layouts are made from; describe the layout under devices", n.Driver.Version)
	}
	n.Sharing = p.sharing(ptr.Deref(s.Sharing, spec.Sharing{}), n.MIG)
	if byPlatform {
		p.checkPlatform(n)
		n.leaveToPlatform(facts)
	} else {
		n.completeOffer(facts)
	}
	p.checkToolkitDir(n)
	p.dra(n, s)
	p.isolation(n, s.Isolation)
	return n
}

// mode chooses the mode of the driver or the toolkit: the one that the spec writes, else the preferred one if
// the profile permits it, else the profile's default. It returns "" if the mode or the profile was refused.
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

// hostModuleCures say how to use the host's own copy of a module. The plugin hands out that module's devices only when told to.
var hostModuleCures = map[string]string{
	"gds":     "; for the host's own nvidia-fs, set GDS_ENABLED and MOFED_ENABLED to \"true\" under components.nvidia-device-plugin.env",
	"gdrcopy": "; for the host's own gdrdrv, set GDRCOPY_ENABLED to \"true\" under components.nvidia-device-plugin.env",
}

func (p poolPlanner) refuseContainerFields() {
	cure := "remove it, and set this on the host"
	if slices.Contains(p.Profile.NVIDIA.DriverModes, spec.Container) {
		cure = "remove it, or write `mode: container`"
	}
	for _, f := range decode.Fields(reflect.TypeFor[spec.Driver]()) {
		if field := p.at("nvidia.driver." + f.Key); f.Key != "mode" && p.Wrote(field) {
			p.Errorf(field, "only a driver container takes this, and the driver is preinstalled; %s%s", cure, hostModuleCures[f.Key])
		}
	}
}

func (n *NVIDIA) chooseHandler(facts spec.ProfileNVIDIA) {
	switch {
	case facts.DefaultRuntime || n.NoToolkit:
		n.Handler = ""
	case n.InstallToolkit:
		n.Handler = names.RuntimeClass
	default:
		n.Handler = cmp.Or(facts.RuntimeHandler, names.RuntimeClass)
	}
}
