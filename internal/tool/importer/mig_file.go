package importer

import (
	"reflect"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/encode"
)

// This file reads the layouts in the configuration file of mig-parted, which the operator's MIG manager runs.

// readLayout gives one of the spec's entries for each set of GPU models that a layout treats alike. Otherwise it says why it cannot.
func readLayout(written *node) (layouts []spec.MIGLayout, why string) {
	if written.hasGuess() || len(written.items) == 0 {
		return nil, "it is not a list of plain entries"
	}
	// The empty ID stands for every model.
	var ids []string
	byID := map[string][]spec.MIGDevices{}
	for _, entry := range written.items {
		devices, why := readMIGDevices(entry)
		if why != "" {
			return nil, why
		}
		filters := entry.field("device-filter").itemValues()
		if len(filters) == 0 {
			filters = []string{entry.field("device-filter").value}
		}
		for _, filter := range slices.Compact(slices.Sorted(slices.Values(filters))) {
			id, ofNVIDIA := strings.CutSuffix(strings.ToLower(filter), model.NVIDIA.PCIVendor)
			if filter != "" && (!ofNVIDIA || len(id) != len("0x20b0")) {
				return nil, "its device-filter has " + filter + ", and the spec tells GPUs apart only by their PCI device IDs"
			}
			if byID[id] == nil {
				ids = append(ids, id)
			}
			byID[id] = append(byID[id], devices)
		}
	}
	if everyModel := byID[""]; everyModel != nil {
		if len(ids) > 1 {
			return nil, "only some of its entries have a device-filter"
		}
		return []spec.MIGLayout{{Name: written.key, Devices: everyModel}}, ""
	}
	for _, id := range ids {
		i := slices.IndexFunc(layouts, func(l spec.MIGLayout) bool { return reflect.DeepEqual(l.Devices, byID[id]) })
		if i < 0 {
			i, layouts = len(layouts), append(layouts, spec.MIGLayout{Name: written.key, Devices: byID[id]})
		}
		layouts[i].DeviceIDs = append(layouts[i].DeviceIDs, id)
	}
	return layouts, ""
}

func readMIGDevices(entry *node) (devices spec.MIGDevices, why string) {
	number := func(n *node) int {
		value, valid := parseCount(n.value)
		if !valid {
			why = "it has something else where " + n.path() + " needs a number"
		}
		return value
	}
	gpus := entry.field("devices")
	if len(gpus.items) > 0 {
		devices.GPUs = lists.Map(gpus.items, number)
	} else if gpus.value != "all" {
		return devices, "its devices are neither `all` nor a list"
	}
	for _, profile := range entry.field("mig-devices").children() {
		if count := number(profile); count != 0 {
			put(&devices.Profiles, profile.key, count)
		}
	}
	switch enabled := entry.field("mig-enabled").isTrue(); {
	case enabled && devices.Profiles == nil:
		why = "it turns MIG on and makes no devices, which leaves the plugin nothing to offer"
	case !enabled && devices.Profiles != nil:
		why = "it lists devices although MIG is off, which the MIG manager refuses"
	}
	return devices, why
}

func makesDevices(layout spec.MIGLayout) bool {
	return slices.ContainsFunc(layout.Devices, func(d spec.MIGDevices) bool { return d.Profiles != nil })
}

// layoutRefusal says why gpuloom refuses the layouts, or returns "". It plans a small spec, since a file may have a hundred layouts to try.
func layoutRefusal(layouts []spec.MIGLayout) string {
	stack := spec.Stack{Profile: "generic", NVIDIA: &spec.NVIDIA{MIG: &spec.MIG{Strategy: "mixed", Layouts: layouts}}}
	text := encode.Config(spec.GPUStack{APIVersion: spec.APIVersion, Kind: spec.Kind, Metadata: spec.Metadata{Name: "gpu"}, Spec: stack})
	if _, err := plan.Parse("", []byte(text)); err != nil {
		return problem.From(err)[0].Message
	}
	return ""
}
