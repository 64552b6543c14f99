package host

import (
	"strings"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// request is how a pod gets a GPU: by a resource or, under DRA, by a claim on a device class.
type request struct {
	resource, deviceClass, runtimeClass string
	// libraries is where a container finds the driver's, if no toolkit adds them to its own.
	libraries string
}

// mountedDriver is where a plugin that does without the toolkit puts the driver's directory.
const mountedDriver = "/usr/local/nvidia"

func workload(pool *plan.Pool, vendor *model.Vendor, options Options) (r request, advice []string) {
	offer := pool.Offer(vendor)
	claim := "a ResourceClaim on the device class " + offer.DeviceClass
	switch {
	case offer.DeviceClass == "":
		r, advice = askForResource(pool, vendor, options)
	case offer.Resources == nil:
		r, advice = request{deviceClass: offer.DeviceClass}, []string{"Use " + claim + "."}
	default:
		// The test asks for the resource, since that needs all that a claim does, and more.
		r.resource = string(offer.Resources[0])
		advice = []string{"Ask for " + r.resource + " in the container's limits, or use " + claim + "."}
	}
	if vendor != model.NVIDIA {
		return r, advice
	}
	if pool.NVIDIA.NoToolkit {
		r.libraries = mountedDriver + "/lib64"
		advice = append(advice, "Have "+r.libraries+" in LD_LIBRARY_PATH, since the plugin only mounts the driver there. nvidia-smi is in "+mountedDriver+"/bin.")
	}
	if pool.NVIDIA.Isolation {
		advice = append(advice, "Not rely on NVIDIA_VISIBLE_DEVICES, which gives a GPU only to a privileged container.")
	}
	if pool.HasComputeDomains() {
		advice = append(advice, "For NVLink between nodes, also claim the channel of a ComputeDomain. The test pod does not.")
	}
	return r, advice
}

func askForResource(pool *plan.Pool, vendor *model.Vendor, options Options) (request, []string) {
	offer := pool.Offer(vendor)
	r := request{resource: string(offer.Resources[0]), runtimeClass: offer.RuntimeClass}
	var remarks []string
	// Where the pool may offer several resources, these choose one for the test pod.
	switch {
	case offer.ByPlatform():
		remarks = []string{"That is the usual name. The platform's own settings for sharing and MIG may give others; `kubectl describe node` lists them."}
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
	case mig.Layout == "" || mig.FollowsLabel():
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
