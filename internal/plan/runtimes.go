package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

// ownRuntimes records the runtimes that the spec defines.
func (p planner) ownRuntimes(written []spec.Runtime) {
	for i := range written {
		p.dnsLabel(decode.Entry("spec.runtimes", i)+".name", written[i].Name)
		p.runtimes[fold(written[i].Name)] = &written[i]
	}
}

// runtime finds one of the spec's own runtimes, or a built-in one, or returns nil.
func (p planner) runtime(name string) *spec.Runtime {
	return cmp.Or(p.runtimes[fold(name)], catalog.Runtimes.Get(name))
}

// chooseRuntime sets the pool's runtime, which is one of the profile's or of the spec's own.
func (p poolPlanner) chooseRuntime(written string) {
	name := fold(cmp.Or(written, p.Profile.Runtimes[0]))
	if p.runtimes[name] != nil || slices.ContainsFunc(p.Profile.Runtimes, func(listed string) bool { return fold(listed) == name }) {
		p.Runtime = p.runtime(name)
		return
	}
	p.Errorf(p.at("runtime"), "profile %s has no runtime %q; write %s", p.Profile.Name, written, strings.Join(p.Profile.Runtimes, " or "))
}
