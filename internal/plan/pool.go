package plan

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/catalog"
	"github.com/gpuloom/gpuloom/internal/decode"
	"github.com/gpuloom/gpuloom/internal/problem"
)

// Pool is a set of nodes with one configuration. A vendor that is off is nil.
type Pool struct {
	Profile    *spec.Profile
	Runtime    *catalog.Runtime
	OSVersions []string
	NVIDIA     *NVIDIA
	Intel      *Intel
}

// Vendor holds what is planned for every vendor.
type Vendor struct {
	// Detect replaces GPU detection, unless it is empty.
	Detect map[string]string
}

// Intel is the plan for Intel GPUs.
type Intel struct{ Vendor }

// poolPlanner plans one pool.
type poolPlanner struct {
	planner
	*Pool
}

// at is the path in the spec of one of the pool's settings.
func (p poolPlanner) at(setting string) string { return "spec." + setting }

// knowsProfile is false after a refused profile. Checks that depend on the
// profile are then left out, as they could only guess.
func (p poolPlanner) knowsProfile() bool { return p.Profile.Name != "" }

func (p planner) pool(s *spec.Stack) *Pool {
	pp := poolPlanner{p, &Pool{Profile: &spec.Profile{}, Runtime: &catalog.Runtime{}, OSVersions: s.OSVersions}}
	pp.host(s.Profile, s.Runtime)
	if s.NVIDIA != nil && valueOr(s.NVIDIA.Enabled, true) {
		pp.NVIDIA = pp.nvidia(s.NVIDIA)
	}
	if s.Intel != nil && valueOr(s.Intel.Enabled, true) {
		pp.Intel = &Intel{pp.vendor("intel", s.Intel.Vendor, false)}
	}
	return pp.Pool
}

func (p poolPlanner) host(profileName, runtimeName string) {
	profile := catalog.Profiles.Get(profileName)
	if profile == nil {
		p.Errorf(p.at("profile"), "%s; %s", found(profileName), problem.Suggest(profileName, catalog.Profiles.Names()))
		return
	}
	p.Profile = profile

	if name, permitted := decode.Choose(cmp.Or(runtimeName, profile.Runtimes[0]), profile.Runtimes); permitted {
		p.Runtime = catalog.Runtimes.Get(name)
	} else {
		p.Errorf(p.at("runtime"), "profile %s has no runtime %q; write %s", profile.Name, runtimeName, strings.Join(profile.Runtimes, " or "))
	}

	if p.OSVersions != nil && len(p.OSVersions) == 0 {
		p.Errorf(p.at("osVersions"), "the list is empty; name a version, or remove the key to serve them all")
	}
	for i, version := range p.OSVersions {
		if !matches(profile.OS.VersionPattern, version) {
			p.Errorf(decode.Entry(p.at("osVersions"), i), "%q is not a version of %s; write it like %s",
				version, profile.Name, strconv.Quote(profile.OS.VersionExample))
		}
	}
}

func (p poolPlanner) vendor(name string, s spec.Vendor, platformLabels bool) Vendor {
	field := p.at(name + ".detect")
	if p.NFD == spec.NFDNone && len(s.Detect) == 0 && !platformLabels {
		p.Warnf(field, "with `nfd.mode: none`, nothing in profile %s labels these GPU nodes; name labels here that they have", p.Profile.Name)
	}
	return Vendor{Detect: p.labels(field, s.Detect)}
}
