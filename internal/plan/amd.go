package plan

import (
	"cmp"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

// AMD is the plan for AMD GPUs.
type AMD struct {
	*Offer
	ResourceNaming string
}

func (p poolPlanner) amd(s *spec.AMD) *AMD {
	amd := &AMD{p.addOffer(model.AMD, s.Vendor, ptr.Deref(s.Metrics, spec.Metrics{}), false), cmp.Or(s.ResourceNaming, "single")}
	switch mixed := amd.ResourceNaming == "mixed"; {
	case s.Allocation == "dra":
		amd.useDRA()
		if mixed {
			p.Errorf(p.at("amd.resourceNaming"), "the DRA driver offers no resources to name; with `allocation: dra`, write `single`, "+
				"and let each claim select on the attribute partitionProfile")
		}
	case mixed:
		// A GPU that can be partitioned is then named after its partitioning, even while it is whole.
		amd.Resources = []Resource{Resource(model.AMD.Domain + "*")}
	}
	return amd
}
