package kube

import (
	"maps"
	"slices"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Component is one kind of pod on GPU nodes.
type Component struct {
	Name string
	// Runs reports whether a pool needs the component.
	Runs func(Scope) bool
	// Reads lists the settings, besides the profile, that affect the component's DaemonSets. A
	// pool that sets none of them gets no DaemonSets of its own, and is served by the top level's.
	Reads func(Scope) []string
	// DaemonSets builds the component for a pool that needs it.
	DaemonSets func(Scope) []DaemonSet
	// Objects, if set, builds what else goes with those DaemonSets.
	Objects func(Scope) []Object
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
	Component string
}

// Workload is the name of the component's DaemonSet in this pool, if it has just one.
func (s Scope) Workload() string { return names.Workload(s.Component, s.Name) }

// Images are the release's images.
func (s Scope) Images() *catalog.Images { return &s.Plan.Release.Images }

// Config is a mount of the component's own configuration files.
func (s Scope) Config(path string, data map[string]string) Mount {
	return ConfigFiles(ConfigVolume, path, Files{Component: s.Component, ConfigMap: s.Workload() + "-config", Data: data})
}

// RightOS requires a node to run the profile's OS. Without NFD no label shows the OS, so the requirement is then empty.
func (s Scope) RightOS() Requirement {
	if s.Plan.NFD == spec.NFDNone {
		return In(names.OSID)
	}
	return In(names.OSID, s.Profile.OS.IDs...)
}

// AddComponents adds each component for the top level, and for each pool that needs its own.
func (s *Set) AddComponents(components ...Component) {
	for _, c := range components {
		top := Scope{Pool: s.Plan.Pools[0], Plan: s.Plan, Component: c.Name}
		var notServedByTop []string
		for _, pool := range s.Plan.Pools[1:] {
			scope := Scope{Pool: pool, Plan: s.Plan, Component: c.Name}
			if c.Runs(scope) {
				if c.Runs(top) && !slices.ContainsFunc(slices.Concat(c.Reads(top), c.Reads(scope), []string{"profile"}), pool.Sets) {
					continue
				}
				s.addComponent(c, scope, In(s.Plan.PoolLabel, slices.Sorted(slices.Values(pool.Values))...))
			}
			notServedByTop = append(notServedByTop, pool.Values...)
		}
		if c.Runs(top) {
			// The values are sorted, so that reordering the pools restarts no pod.
			slices.Sort(notServedByTop)
			s.addComponent(c, top, NotIn(s.Plan.PoolLabel, notServedByTop...))
		}
	}
}

func (s *Set) addComponent(c Component, scope Scope, membership Requirement) {
	narrowing := []Requirement{membership}
	for _, key := range slices.Sorted(maps.Keys(scope.Profile.AvoidNodes)) {
		narrowing = append(narrowing, NotIn(key, scope.Profile.AvoidNodes[key]...))
	}
	for _, d := range c.DaemonSets(scope) {
		d.Nodes = d.Nodes.And(narrowing...)
		daemonSet := s.daemonSet(c.Name, scope.Name, d)
		daemonSet.Spec.Template.Spec.NodeSelector = s.Plan.NodeSelector
		s.Add(daemonSet)
	}
	if c.Objects != nil {
		s.Add(c.Objects(scope)...)
	}
}
