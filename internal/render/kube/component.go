package kube

import (
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Component builds one of the model's components for GPU nodes.
type Component struct {
	Is *model.Component
	// Runs reports whether a pool whose vendor is on needs the component. If it is nil, every such pool does.
	Runs func(Scope) bool
	// Reads lists the settings, besides the profile and the release, that affect the component's DaemonSets. A
	// pool that sets none of them gets no DaemonSets of its own, and is served by the top level's.
	Reads func(Scope) []string
	// ClusterWide means that the component's pods work with each other across pools, so all are of the top level's release.
	ClusterWide bool
	// Needs, if set, narrows the vendor's GPU nodes to those that get the pod.
	Needs func(Scope) []Requirement
	// Pod builds the pod for a pool that needs it. The component's job decides how it is rolled out.
	Pod             func(Scope) Pod
	MinReadySeconds int32
	// DaemonSets takes the place of Pod, for a component that chooses its own nodes and rollout.
	DaemonSets func(Scope) []DaemonSet
	// Objects, if set, builds what else goes with the pods.
	Objects func(Scope) []Object
}

// RunsIn reports whether a pool needs the component.
func (c Component) RunsIn(p *plan.Plan, pool *plan.Pool) bool {
	return pool != nil && pool.Offer(c.Is.Vendor) != nil && (c.Runs == nil || c.Runs(Scope{pool, p, c.Is}))
}

// Settings is a Reads that is the same for every pool.
func Settings(settings ...string) func(Scope) []string {
	return func(Scope) []string { return settings }
}

// ConfigVolume is the volume that holds a component's own configuration.
const ConfigVolume = "config"

// Scope is the pool and the plan for which a component is being built.
type Scope struct {
	*plan.Pool
	Plan      *plan.Plan
	Component *model.Component
}

// Workload is the name of the component's DaemonSet in this pool, if it has just one.
func (s Scope) Workload() string { return names.Workload(s.Component.Name, s.Name, partName(s.Pool)) }

// Images are those of the pool's release.
func (s Scope) Images() *catalog.Images { return &s.Release.Images }

// atTopRelease is the scope as it would be if its pool named no release.
func (s Scope) atTopRelease() Scope {
	s.Pool = new(*s.Pool)
	s.Release = s.Plan.Release
	return s
}

// Config is a mount of the component's own configuration files.
func (s Scope) Config(path string, data map[string]string) Mount {
	return ConfigFiles(ConfigVolume, path, Files{Component: s.Component.Name, ConfigMap: s.Workload() + "-config", Data: data})
}

// RightOS requires a node to run the profile's OS. Without NFD no label shows the OS, so the requirement is then empty.
func (s Scope) RightOS() Requirement {
	if s.Plan.NFD == spec.NFDNone {
		return In(names.OSID)
	}
	return In(names.OSID, s.Profile.OS.IDs...)
}

// AddComponents adds each component to the nodes of the top level, and of each pool that needs its own.
func (s *Set) AddComponents(nodes func(Scope) Nodes, components ...Component) {
	for _, c := range components {
		if c.DaemonSets == nil {
			c.DaemonSets = func(scope Scope) []DaemonSet { return []DaemonSet{c.daemonSet(scope, nodes(scope))} }
		}
		s.addToPools(c, func(pool *plan.Pool) *plan.Pool { return pool })
		if c.Is.Vendor == platformVendor {
			s.addToPools(c, func(pool *plan.Pool) *plan.Pool { return pool.Platform })
		}
	}
}

// addToPools adds a component to one part of each pool. That part is nil in a pool that lacks it.
func (s *Set) addToPools(c Component, partOf func(*plan.Pool) *plan.Pool) {
	top := Scope{partOf(s.Plan.Pools[0]), s.Plan, c.Is}
	runsInTop := c.RunsIn(s.Plan, top.Pool)
	var notServedByTop []string
	for _, pool := range s.Plan.Pools[1:] {
		if scope := (Scope{partOf(pool), s.Plan, c.Is}); c.RunsIn(s.Plan, scope.Pool) {
			if runsInTop && !c.needsOwn(top, scope) {
				continue
			}
			if c.ClusterWide {
				scope = scope.atTopRelease()
			}
			s.addComponent(c, scope, In(s.Plan.PoolLabel, slices.Sorted(slices.Values(pool.Values))...))
		}
		notServedByTop = append(notServedByTop, pool.Values...)
	}
	if runsInTop {
		// The values are sorted, so that reordering the pools restarts no pod.
		slices.Sort(notServedByTop)
		s.addComponent(c, top, NotIn(s.Plan.PoolLabel, notServedByTop...))
	}
}

// needsOwn reports whether a pool needs DaemonSets of its own, although the top level runs the component too.
func (c Component) needsOwn(top, pool Scope) bool {
	if !top.plugsInLike(pool) || slices.ContainsFunc(slices.Concat(c.Reads(top), c.Reads(pool), []string{"profile"}), pool.Sets) {
		return true
	}
	if c.ClusterWide || !pool.Sets("release") {
		return false
	}
	// As with any setting, what counts is that the pool names a release, and not which. Otherwise its nodes would lose their pods at
	// once on the day when the top level caught up. A validator may go at any time, so it is shared while its images are the same.
	return c.Is.Job != model.Validates || !slices.Equal(c.images(pool), c.images(pool.atTopRelease()))
}

func (c Component) images(scope Scope) (images []string) {
	for _, d := range c.DaemonSets(scope) {
		for _, container := range slices.Concat(d.Pod.Init, d.Pod.Containers) {
			images = append(images, container.Image)
		}
	}
	return images
}

func (c Component) daemonSet(scope Scope, nodes Nodes) DaemonSet {
	if c.Needs != nil {
		nodes = nodes.And(c.Needs(scope)...)
	}
	d := DaemonSet{Nodes: nodes, Pod: c.Pod(scope), MinReadySeconds: c.MinReadySeconds, Exclusive: OnePerNode(c.Is), Rollout: ByTenths}
	switch c.Is.Job {
	case model.DescribesGPUs, model.Validates, model.ExportsMetrics:
		d.Exclusive, d.Rollout = Label{}, AllAtOnce
	case model.OffersClaims:
		// A DRA driver and a device plugin must not share a node, since neither knows what the other has handed out.
		d.Exclusive = OnePerNode(c.Is.Vendor.Doing(model.OffersResources))
	}
	return d
}

func (s *Set) addComponent(c Component, scope Scope, membership Requirement) {
	for _, d := range c.DaemonSets(scope) {
		d.Nodes = d.Nodes.Within(scope.part()).And(membership).And(Avoiding(scope.Profile.AvoidNodes)...)
		s.AddDaemonSet(c.Is, scope.Pool, d).NodeSelector = s.Plan.NodeSelector
	}
	if c.Objects != nil {
		s.Add(c.Objects(scope)...)
	}
}
