package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model"
)

// IntelMonitoring is the resource by which Intel's exporter gets every GPU of its node.
var IntelMonitoring = model.Intel.Resource("monitoring")

// Intel is the plan for Intel GPUs.
type Intel struct {
	*Offer
	Replicas int
	Policy   string
}

func (p poolPlanner) intel(s *spec.Intel) *Intel {
	sharing, devices := ptr.Deref(s.Sharing, spec.IntelSharing{}), ptr.Deref(s.Devices, spec.IntelDevices{})
	intel := &Intel{
		Offer:    p.addOffer(model.Intel, s.Vendor, ptr.Deref(s.Metrics, spec.Metrics{}), false),
		Replicas: ptr.Deref(sharing.Replicas, 1),
		Policy:   cmp.Or(sharing.Policy, "none"),
	}
	if s.Allocation == "dra" {
		intel.useDRA()
		if intel.Replicas != 1 || intel.Policy != "none" {
			p.refuseSharing("intel.sharing")
		}
		if devices.Allow != nil || devices.Deny != nil {
			p.Errorf(p.at("intel.devices"), "the DRA driver offers every GPU; with `allocation: dra`, write `devices: {}`, "+
				"choose the nodes with detect, and let each claim select on the attribute pciId")
		}
		return intel
	}
	intel.Allow = p.deviceIDs(p.at("intel.devices.allow"), model.Intel, devices.Allow)
	intel.Deny = p.deviceIDs(p.at("intel.devices.deny"), model.Intel, devices.Deny)
	if replicas := p.at("intel.sharing.replicas"); intel.Replicas < 1 || intel.Replicas > maxReplicas {
		p.Errorf(replicas, "found %d; write from 1 to %d", intel.Replicas, maxReplicas)
	} else if intel.Replicas == 1 && intel.Policy != "none" {
		p.Errorf(replicas, "a policy matters only when GPUs are shared; write at least 2, or remove the policy")
	}
	if devices.Allow != nil && devices.Deny != nil {
		p.Errorf(p.at("intel.devices.deny"), "the plugin takes allow or deny, not both; remove one")
	}
	if intel.Metrics != nil {
		intel.Resources = append(intel.Resources, Resource(IntelMonitoring))
	}
	return intel
}

// maxDeviceIDs keeps the DaemonSets small, since their node affinity has several terms for each allowed ID.
const maxDeviceIDs = 32

func (p poolPlanner) deviceIDs(field string, vendor *model.Vendor, written []string) []string {
	if written != nil && (len(written) == 0 || len(written) > maxDeviceIDs) {
		p.Errorf(field, "found %d IDs; name from 1 to %d, or remove the key", len(written), maxDeviceIDs)
	}
	var ids []string
	for i, text := range written {
		id := strings.TrimPrefix(fold(text), "0x")
		if !matches(`[0-9a-f]{4}`, id) {
			p.Errorf(decode.Entry(field, i), `%.40q is not a PCI device ID; write it like "0x56a6", which lspci -nn shows as [%s:56a6]`, text, vendor.PCIVendor)
		}
		ids = append(ids, id)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
