package host

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// request is how a pod gets a GPU: by a resource or, under DRA, by a claim on a device class.
type request struct{ resource, deviceClass, runtimeClass string }

func workload(pool *plan.Pool, vendor *model.Vendor, options Options) (request, []string) {
	offer := pool.Offer(vendor)
	if offer.DeviceClass != "" {
		return request{deviceClass: offer.DeviceClass}, []string{"Use a ResourceClaim on the device class " + offer.DeviceClass + "."}
	}
	r := request{resource: string(offer.Resources[0]), runtimeClass: offer.RuntimeClass}
	var remarks []string
	// Where the pool may offer several resources, these choose one for the test pod.
	switch {
	case vendor == model.NVIDIA:
		r.resource, remarks = nvidiaResource(pool.NVIDIA)
	case vendor == model.Intel:
		r.resource = string(vendor.Resource(options.IntelModule))
	case vendor == model.AMD && pool.AMD.ResourceNaming == "mixed":
		r.resource = string(vendor.Resource("spx_nps1"))
		remarks = []string{"That is a whole MI300. Name your GPUs' partitioning, such as amd.com/cpx_nps4, or amd.com/gpu if they have none."}
	}
	if r.runtimeClass != "" {
		remarks = append(remarks, "Set `runtimeClassName: "+r.runtimeClass+"`, or the container starts without the GPU.")
	}
	return r, append([]string{"Ask for " + r.resource + " in the container's limits."}, remarks...)
}

func nvidiaResource(n *plan.NVIDIA) (resource string, remarks []string) {
	resource = plan.GPUResource
	sampleMIG := string(model.NVIDIA.Resource("mig-1g.10gb"))
	switch mig, all := n.MIG, n.Findable(); {
	case mig.Strategy != "mixed" || len(all) == 1:
	case mig.Layout == "":
		remarks = []string{"That is a whole GPU. For a MIG device, name its profile, as in " + n.Offered(sampleMIG) + "."}
	case mig.Layout == plan.BalancedLayout:
		resource = sampleMIG
		remarks = []string{"That is for 80 GB GPUs. The layout's profiles depend on the model; `kubectl describe node` lists them."}
	default:
		resource = all[1]
		if others := lists.Map(all[2:], n.Offered); others != nil {
			remarks = []string{"The layout also offers " + strings.Join(others, ", ") + "."}
		}
	}
	if n.Sharing != nil {
		remarks = append(remarks, "Ask for only one: asking for more gives no larger part of a shared GPU.")
	}
	if n.MPS() {
		remarks = append(remarks, "MPS serves one user ID at a time on a node, so run all GPU pods, the test too, as the same user.")
	}
	return n.Offered(resource), remarks
}
