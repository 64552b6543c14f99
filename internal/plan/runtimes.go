package plan

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

// reservedRuntimes are the names that no runtime of the user's may take. One that is built in later may be older in a stored spec, whose runtime then wins.
var reservedRuntimes = []string{"containerd", "crio", "k0s", "k3s", "microk8s", "rke2"}

// ownRuntimes checks and records the runtimes that the spec defines. A faulty one is recorded too, so that choosing it is no further error.
func (p planner) ownRuntimes(written []spec.Runtime) {
	for i := range written {
		field, name := decode.Entry("spec.runtimes", i), fold(written[i].Name)
		switch {
		case name == "":
			p.Errorf(field+".name", "missing; write the name by which the key runtime chooses it")
		case slices.Contains(reservedRuntimes, name) || p.runtimes[name] != nil:
			p.Errorf(field+".name", "there is a runtime %s already; choose another name", name)
		default:
			p.dnsLabel(field+".name", written[i].Name)
			p.runtimes[name] = &written[i]
		}
		p.checkRuntime(field, &written[i])
	}
}

func (p planner) checkRuntime(field string, r *spec.Runtime) {
	for key, file := range sorted(map[string]string{
		"config": r.Config, "dropIn": r.DropIn, "configTemplate": r.ConfigTemplate, "configInclude": r.ConfigInclude, "socket": r.Socket, "kubeletRoot": r.KubeletRoot,
	}) {
		if file == "" {
			continue
		}
		p.absolutePath(field+"."+key, file)
		// The pods mount a file's directory.
		if file == "/" || key != "kubeletRoot" && path.Dir(file) == "/" {
			p.Errorf(field+"."+key, "%.80q would have a pod mount the host's root for writing; name a path below a directory", file)
		}
	}
	if !matches(`([\w/][\w./-]*)?`, r.CtrProgram) {
		p.Errorf(field+".ctrProgram", "not the name of one program; write it like k0s")
	}
	p.pattern(field+".kubeletVersion", r.KubeletVersion)
	p.marks(field+".nodeLabels", r.NodeLabels)

	switch r.Engine {
	case "containerd":
		p.checkContainerd(field, r)
	case "crio":
		for key, value := range sorted(map[string]string{"socket": r.Socket, "configTemplate": r.ConfigTemplate, "configInclude": r.ConfigInclude, "ctrProgram": r.CtrProgram}) {
			if value != "" {
				p.Errorf(field+"."+key, "only containerd takes this; remove it")
			}
		}
		p.checkRuntimeFiles(field, r)
	default:
		p.Errorf(field+".engine", "missing; write containerd or crio")
	}
}

func (p planner) checkContainerd(field string, r *spec.Runtime) {
	if r.Socket == "" {
		p.Errorf(field+".socket", "missing; write it like %s", catalog.Runtimes.Get(r.Engine).Socket)
	}
	if r.Config+r.DropIn+r.ConfigTemplate+r.ConfigInclude == "" {
		return
	}
	// The toolkit's pod knows such a runtime by its socket, and would edit nothing.
	for _, name := range catalog.Runtimes.Names() {
		if builtIn := catalog.Runtimes.Get(name); builtIn.Config == "" && path.Dir(builtIn.Socket) == path.Dir(r.Socket) {
			p.Errorf(field+".socket", "this is the socket of %s, which writes its own configuration; remove config and the files that go with it", name)
		}
	}
	if !p.checkRuntimeFiles(field, r) {
		return
	}
	dir := path.Dir(r.Config)
	if path.Ext(r.DropIn) != ".toml" {
		p.Errorf(field+".dropIn", "containerd would not import this file; end its name with .toml")
	}
	if r.ConfigTemplate != "" && (path.Dir(r.ConfigTemplate) != dir || r.ConfigTemplate == r.Config) {
		p.Errorf(field+".configTemplate", "the toolkit's pod sees only the directory of config; name another file in %s", dir)
	}
	switch include := path.Dir(r.ConfigInclude); {
	case r.ConfigInclude == "":
	case r.ConfigTemplate != "":
		p.Errorf(field+".configInclude", "the toolkit imports its drop-in in one file; write this or configTemplate")
	case path.Dir(include) != dir || include == path.Dir(r.DropIn):
		p.Errorf(field+".configInclude", "name a file in a directory that is in %s, and is not that of dropIn", dir)
	}
}

// checkRuntimeFiles checks config and dropIn, and reports whether other paths can be compared with them.
func (p planner) checkRuntimeFiles(field string, r *spec.Runtime) bool {
	usual := catalog.Runtimes.Get(r.Engine)
	if r.Config == "" {
		p.Errorf(field+".config", "missing; write it like %s", usual.Config)
	}
	if r.DropIn == "" {
		p.Errorf(field+".dropIn", "missing; write it like %s", usual.DropIn)
	}
	if p.Refused(field+".config") || p.Refused(field+".dropIn") {
		return false
	}
	// A file reaches the host by a rename, which cannot cross mounts.
	if dir := path.Dir(r.Config); path.Dir(path.Dir(r.DropIn)) != dir {
		p.Errorf(field+".dropIn", "the toolkit's pod can replace it safely only in a directory beside config; write it like %s",
			path.Join(dir, strings.TrimPrefix(usual.DropIn, path.Dir(usual.Config))))
	}
	return true
}

// runtime finds one of the spec's own runtimes, or a built-in one, or returns nil.
func (p planner) runtime(name string) *spec.Runtime {
	return cmp.Or(p.runtimes[fold(name)], catalog.Runtimes.Get(name))
}

// chooseRuntime sets the pool's runtime, which is one of the profile's or of the spec's own.
func (p poolPlanner) chooseRuntime(written string) {
	name := fold(cmp.Or(written, p.Profile.Runtimes[0]))
	choices := slices.Clone(p.Profile.Runtimes)
	for _, own := range slices.Sorted(maps.Keys(p.runtimes)) {
		if !slices.Contains(choices, own) {
			choices = append(choices, own)
		}
	}
	if slices.ContainsFunc(choices, func(choice string) bool { return fold(choice) == name }) {
		p.Runtime = p.runtime(name)
		return
	}
	cure := strings.Join(choices, " or ")
	if other := catalog.ProfileUnder(p.Profile, catalog.Runtimes.Get(name)); other != p.Profile {
		cure += ", or keep " + name + " and write `profile: " + other.Name + "`"
	}
	p.Errorf(p.at("runtime"), "profile %s has no runtime %q; write %s", p.Profile.Name, written, cure)
}
