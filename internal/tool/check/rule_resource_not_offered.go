package check

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var resourceNotOffered = rule{id: "resource-not-offered", whole: func(f *forecast, all *finding.List) {
	for _, r := range f.requests() {
		switch {
		case len(r.selected) > 0 || r.planned && len(f.nodes) == 0:
		case len(r.offering) > 0:
			all.Add("", finding.New(finding.Error, "correct its nodeSelector or node affinity",
				"%s asks for %s, and selects none of the nodes that will offer it", r.Source, r.wanted))
		case r.planned:
			all.Add("", finding.New(finding.ErrorIf(len(f.gpus) > 0), "add a node that gets the plugin, in a pool that offers it",
				"%s asks for %s, which none of these nodes will offer", r.Source, r.wanted))
		default:
			all.Add("", finding.New(finding.Error, f.whatToAskFor(r),
				"%s asks for %s, which the stack does not offer", r.Source, r.wanted))
		}
	}
	for _, pod := range f.Pods {
		_, unjudged := f.claimedBy(pod)
		for _, what := range unjudged {
			all.Add("", finding.New(finding.Info, "if it is for GPUs, see that the pod's nodes get a DRA driver", "check cannot judge what %s claims through %s", pod.Source, what))
		}
	}
}}

func (f *forecast) whatToAskFor(r request) string {
	vendor, resources := r.vendor, sets.New[string]()
	for _, pool := range f.Pools {
		for _, resource := range cmp.Or(pool.Offer(vendor), &plan.Offer{}).Resources {
			resources.Insert(string(resource))
		}
	}
	switch {
	case r.byClaim && f.Has("DeviceClass", vendor.DRADriver):
		return "claim the class " + vendor.DRADriver
	case r.byClaim && len(resources) > 0:
		return "write `allocation: dra` under " + vendor.Name + ", or have the pod ask for " + strings.Join(sets.List(resources), " or ")
	case r.byClaim:
		return "add `" + vendor.Name + ": {allocation: dra}` to the spec"
	case len(resources) > 0:
		return "ask for " + strings.Join(sets.List(resources), " or ")
	case slices.Contains(f.Vendors(), vendor) && vendor == model.NVIDIA:
		return "with DRA, use a ResourceClaim of the class " + vendor.DRADriver + ", or write `dra: {extendedResource: true}`"
	case slices.Contains(f.Vendors(), vendor):
		return "with DRA, use a ResourceClaim of the class " + vendor.DRADriver
	}
	return "add `" + vendor.Name + ": {}` to the spec"
}
