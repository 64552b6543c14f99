package plan

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// Offer is what a pool offers of one vendor's GPUs, and what a workload must write to get one.
type Offer struct {
	Vendor *model.Vendor
	// Detect holds the node labels that take the place of GPU detection, if there are any.
	Detect map[string]string
	// Allow and Deny filter the GPUs by PCI device ID, as four lower-case hex digits.
	Allow, Deny []string
	// Metrics is nil when the exporter is off.
	Metrics *Metrics
	// Plugin hands out the GPUs. It is nil where the platform's own plugin does.
	Plugin *model.Component
	// Resources are all that a node of the pool may offer. Under DRA there are none, and a workload claims DeviceClass.
	Resources   []Resource
	DeviceClass string
	// RuntimeClass is the runtimeClassName without which a pod gets no GPU. It is empty if any will do.
	RuntimeClass string
	// OneAtMost means that a container which asks for more than one of a resource is refused.
	OneAtMost bool
	// ExpectsPartitions means that the GPUs may be partitioned. IgnoresPartitions means that such a GPU would be offered as a whole one.
	ExpectsPartitions, IgnoresPartitions bool
}

// Resource is the name of a resource. A final * stands for any ending, where only the hardware can tell.
type Resource string

// Covers reports whether a name is this resource, or one of those that it stands for.
func (r Resource) Covers(name corev1.ResourceName) bool {
	prefix, open := strings.CutSuffix(string(r), "*")
	return string(r) == string(name) || open && strings.HasPrefix(string(name), prefix)
}

// Has reports whether a node of the pool may offer a resource. A nil offer has none.
func (o *Offer) Has(name corev1.ResourceName) bool {
	return o != nil && slices.ContainsFunc(o.Resources, func(r Resource) bool { return r.Covers(name) })
}

// Offer returns what the pool offers of a vendor's GPUs, or nil if that vendor is off.
func (p *Pool) Offer(vendor *model.Vendor) *Offer {
	return lists.First(p.Offers, func(o *Offer) bool { return o.Vendor == vendor })
}

// Vendors lists those that are on in any pool.
func (p *Plan) Vendors() []*model.Vendor {
	return lists.Where(model.Vendors, func(v *model.Vendor) bool { return p.Any(func(pool *Pool) bool { return pool.Offer(v) != nil }) })
}

// Profiles lists each pool's profile.
func (p *Plan) Profiles() []*spec.Profile {
	return lists.Map(p.Pools, func(pool *Pool) *spec.Profile { return pool.Profile })
}

// PoolOf returns the pool of a node that has these labels, or the part of it that runs the platform's plugin.
func (p *Plan) PoolOf(labels map[string]string) *Pool {
	value, labelled := labels[p.PoolLabel]
	pool := cmp.Or(lists.First(p.Pools, func(pool *Pool) bool { return labelled && slices.Contains(pool.Values, value) }), p.Pools[0])
	if pool.Platform != nil && catalog.RunsPlatformPlugin(pool.Profile, labels) {
		return pool.Platform
	}
	return pool
}

// addOffer turns a vendor on in the pool, with a device plugin that offers whole GPUs. The vendor's own settings may then change that.
func (p poolPlanner) addOffer(vendor *model.Vendor, s spec.Vendor, metrics spec.Metrics, platformLabels bool) *Offer {
	field := p.at(vendor.Name + ".detect")
	if p.NFD == spec.NFDNone && len(s.Detect) == 0 && !platformLabels {
		p.Warnf(field, "with `nfd.mode: none`, nothing in profile %s labels these GPU nodes; list here the labels that mark them", p.Profile.Name)
	}
	p.warnOfOtherPlugin(vendor)
	offer := &Offer{Vendor: vendor, Plugin: vendor.Doing(model.OffersResources), Detect: p.labels(field, s.Detect), Metrics: p.metrics(p.at(vendor.Name+".metrics"), metrics)}
	offer.Resources = lists.Map(vendor.WholeGPUs(), func(name corev1.ResourceName) Resource { return Resource(name) })
	p.Offers = append(p.Offers, offer)
	return offer
}

// completeOffer says what sharing, MIG and the toolkit mean for a workload.
func (n *NVIDIA) completeOffer(facts spec.ProfileNVIDIA) {
	// The toolkit's pod sets up CDI, which works under any runtime handler.
	if n.chooseHandler(facts); !n.InstallToolkit {
		n.RuntimeClass = n.Handler
	}
	n.OneAtMost = n.Sharing != nil && n.Sharing.FailRequestsGreaterThanOne
	n.ExpectsPartitions, n.IgnoresPartitions = n.MIG.Strategy != "none" && len(n.MIG.Profiles) > 0, n.MIG.Strategy == "none" && n.MIG.Layout == ""
	resources := n.Findable()
	if n.MIG.Strategy == "mixed" && n.MIG.partitionsEveryGPU() {
		resources = resources[1:]
	}
	n.Resources = lists.Map(resources, func(resource string) Resource { return Resource(n.Offered(resource)) })
	// Someone else may make profiles that the release does not know. Under sharing's rename, this would let in the old names too.
	if n.MIG.Strategy == "mixed" && n.MIG.Layout == "" && n.Offered(migPrefix) == migPrefix {
		n.Resources = append(n.Resources, Resource(migPrefix+"*"))
	}
}
