package kube

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/catalog"
	"github.com/gpuloom/gpuloom/internal/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Component is one kind of pod on GPU nodes.
type Component struct {
	Name string
	// Runs reports whether a pool needs the component.
	Runs func(Scope) bool
	// DaemonSets builds it for a pool that needs it.
	DaemonSets func(Scope) []DaemonSet
}

// ConfigVolume is the volume that holds a component's own configuration.
const ConfigVolume = "config"

// Scope is what a component is built from.
type Scope struct {
	*plan.Pool
	Plan      *plan.Plan
	component string
}

// Images are the release's images.
func (s Scope) Images() *catalog.Images { return &s.Plan.Release.Images }

// Config is a mount of the component's own configuration files.
func (s Scope) Config(path string, data map[string]string) Mount {
	return ConfigFiles(ConfigVolume, path, Files{Component: s.component, ConfigMap: names.Workload(s.component) + "-config", Data: data})
}

// RightOS requires the profile's OS, wherever NFD is there to tell.
func (s Scope) RightOS() Requirement {
	if s.Plan.NFD == spec.NFDNone {
		return In(names.OSID)
	}
	return In(names.OSID, s.Profile.OS.IDs...)
}

// AddComponents adds the DaemonSets of each component that is needed.
func (s *Set) AddComponents(components ...Component) {
	for _, c := range components {
		scope := Scope{Pool: s.Plan.Pools[0], Plan: s.Plan, component: c.Name}
		if !c.Runs(scope) {
			continue
		}
		for _, d := range c.DaemonSets(scope) {
			daemonSet := s.daemonSet(c.Name, "", d)
			daemonSet.Spec.Template.Spec.NodeSelector = s.Plan.NodeSelector
			s.Add(daemonSet)
		}
	}
}
