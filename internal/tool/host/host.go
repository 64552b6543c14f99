// Package host says what a stack needs of its nodes, and what a workload must ask for.
package host

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/marks"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// Options hold the choices that a spec does not make, and narrow the output to a vendor or a pool.
type Options struct {
	// Branch (lts or production) and Modules (open or proprietary) choose Talos's NVIDIA extensions.
	Branch, Modules string
	// IntelModule is the kernel module that drives the Intel GPUs: i915 or xe.
	IntelModule string
	// OSVersion, if set, takes the place of the spec's osVersions on Talos.
	OSVersion string
	// Vendor and Pool, if set, leave out the other vendors and pools.
	Vendor, Pool string
}

// TopLevel stands for the nodes that are in no pool. No pool can have this name.
const TopLevel = "."

// Section is the advice for one vendor's GPUs, in all the pools for which that advice is the same.
type Section struct {
	Vendor  *model.Vendor
	Profile string
	Pools   []string
	advice
	// Test is the test pod, after its ResourceClaimTemplate if it has one.
	Test string
}

type advice struct {
	Needs []string
	// Talos has an entry for each group of Talos versions that need the same files.
	Talos    []TalosFiles
	Workload []string
	request  request
	// In a pool that is split by who runs the plugin, these tell one part's section, test pod and nodes from the other's.
	where, suffix string
	nodes         kube.Nodes
}

// Describe says what each pool's nodes need. The test pods use the rendered stack's images, so that mirrors and digests apply.
func Describe(stack render.Stack, options Options) ([]Section, error) {
	var sections []Section
	for _, vendor := range model.Vendors {
		first := len(sections)
		for _, part := range partsOf(stack.Plan, vendor, options) {
			pool := part.Pool
			a := advice{Needs: needs(pool, vendor, options), where: part.Where(), suffix: part.Suffix(), nodes: part.Nodes}
			a.request, a.Workload = workload(pool, vendor, options)
			if isTalos(pool.Profile) {
				var err error
				if a.Talos, err = talosFiles(pool, vendor, options); err != nil {
					return nil, err
				}
			}
			alike := func(s Section) bool { return s.Profile == pool.Profile.Name && reflect.DeepEqual(s.advice, a) }
			if i := slices.IndexFunc(sections[first:], alike); i >= 0 {
				sections[first+i].Pools = append(sections[first+i].Pools, poolName(pool))
			} else {
				sections = append(sections, Section{Vendor: vendor, Profile: pool.Profile.Name, Pools: []string{poolName(pool)}, advice: a})
			}
		}
	}
	for i, s := range sections {
		image, err := testImage(stack, s)
		if err != nil {
			return nil, fmt.Errorf("making the test pod: %w", err)
		}
		sections[i].Test = testPod(stack.Plan, image, s)
	}
	return sections, nil
}

// partsOf lists the parts of pools that have a vendor's GPUs, and that neither the options nor the spec's nodeSelector rule out.
func partsOf(p *plan.Plan, vendor *model.Vendor, options Options) (parts []kube.Part) {
	for _, pool := range p.Pools {
		if pool.Offer(vendor) != nil && cmp.Or(options.Vendor, vendor.Name) == vendor.Name && cmp.Or(options.Pool, poolName(pool)) == poolName(pool) {
			parts = append(parts, kube.PartsOf(pool, vendor)...)
		}
	}
	return slices.DeleteFunc(parts, func(part kube.Part) bool {
		return part.Whole != nil && marks.Any(part.Profile.NVIDIA.PlatformPlugin.Unless, p.NodeSelector)
	})
}

func poolName(pool *plan.Pool) string { return cmp.Or(pool.Name, TopLevel) }
