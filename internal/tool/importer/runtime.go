package importer

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	// ownSuffix follows a built-in runtime's name, in that of the changed copy which import writes under runtimes.
	ownSuffix = "-imported"
)

var defaultRuntimeVariables = []string{"CONTAINERD_SET_AS_DEFAULT", "NVIDIA_RUNTIME_SET_AS_DEFAULT"}

const leavesDefaultRuntime = "gpuloom leaves the nodes' default runtime alone. A pod that asks for nvidia.com/gpu still needs no runtime class, " +
	"but one that only sets NVIDIA_VISIBLE_DEVICES must now set `runtimeClassName: nvidia`. With nvidia.isolation, it must be privileged too."

// warnOfDefaultRuntime is for a toolkit container whose variables do not say whether it makes NVIDIA's runtime the default.
func (o operator) warnOfDefaultRuntime(env *node) {
	written := slices.ContainsFunc(defaultRuntimeVariables, func(name string) bool { return variableOf(env, name) != nil })
	if !written && !o.Profile.NVIDIA.DefaultRuntime && (!o.installOf(o.values).isFrom(operatorWithCDI) || o.values.at("cdi.enabled").isFalse()) {
		o.caution("Before v25.10, or with cdi.enabled off, the operator gives every container NVIDIA's runtime by default. " + leavesDefaultRuntime)
	}
}

// runtime carries the paths at which the toolkit container finds the container runtime.
func (o operator) runtime(env *node) {
	// gpuloom's toolkit pod chooses for itself where to read the runtime's configuration, and proves the result.
	variableOf(env, "RUNTIME_CONFIG_SOURCE").settle()
	if class := variableOf(env, "CONTAINERD_RUNTIME_CLASS"); class.value() == names.RuntimeClass {
		class.settle()
	}

	for _, name := range defaultRuntimeVariables {
		v := variableOf(env, name)
		if on, valid := parseBool(v.value()); on {
			o.note(v.last(), Lost, leavesDefaultRuntime)
		} else if valid {
			v.settle()
		}
	}

	var from *node
	// read takes the first of the variables that is set, as the operator does.
	read := func(choices ...string) (found string) {
		for _, name := range choices {
			v := variableOf(env, name)
			if v.settle(); found == "" && len(v) > 0 {
				if v.value() == "" {
					v.last().settled = v.last().field("valueFrom").empty()
				} else if text, ok := o.text(v.last().field("value")); ok {
					found, from = cleanPath(text), v.last()
				}
			}
		}
		return found
	}
	written := spec.Runtime{Engine: o.plan.Pools[0].Runtime.Engine}
	if variableOf(env, "CONTAINERD_CONFIG") != nil || variableOf(env, "CONTAINERD_SOCKET") != nil {
		written.Engine = "containerd"
	} else if variableOf(env, "CRIO_CONFIG") != nil {
		written.Engine = "crio"
	}
	written.DropIn = read("RUNTIME_DROP_IN_CONFIG")
	written.Config = read(strings.ToUpper(written.Engine)+"_CONFIG", "RUNTIME_CONFIG")
	if written.Engine == "containerd" {
		written.Socket = read("CONTAINERD_SOCKET", "RUNTIME_SOCKET")
	}
	if from == nil {
		return
	}
	o.runtimeShown = true

	base := cmp.Or(distributionWith(written), catalog.Runtimes.Get(written.Engine))
	own := *base
	switch {
	case base.Name == base.Engine:
		own.Config, own.Socket = cmp.Or(written.Config, base.Config), cmp.Or(written.Socket, base.Socket)
		// The toolkit's pod needs the drop-in's directory beside the configuration, and imports it there.
		own.DropIn = cmp.Or(written.DropIn, path.Join(path.Dir(own.Config), strings.TrimPrefix(base.DropIn, path.Dir(base.Config))))
	case base.Config != "":
		own.Socket = cmp.Or(written.Socket, base.Socket)
	}
	switch {
	case own.Config == base.Config && own.DropIn == base.DropIn && own.Socket == base.Socket:
		if base.Name != o.plan.Pools[0].Runtime.Name {
			o.carry(from, func(s *spec.Stack) { s.Runtime = base.Name })
		}
	case o.carryOwnRuntime(from, own) && own.Config != base.Config:
		o.assume("The config under runtimes must be the file that the runtime reads. If the old stack named a template, or a file that " +
			"the distribution includes, write that as configTemplate or configInclude (`gpuloom explain docs/spec.md`).")
	}
}

// cleanPath writes a path as the built-in runtimes do.
func cleanPath(written string) string {
	if rest, linked := strings.CutPrefix(path.Clean(written), "/var/run/"); linked {
		return "/run/" + rest
	}
	return path.Clean(written)
}

// distributionWith finds the built-in runtime that has a directory of its name in these paths. It may return nil.
func distributionWith(written spec.Runtime) *spec.Runtime {
	// The socket is tried last, since RKE2's says k3s.
	for _, file := range []string{written.Config, written.DropIn, written.Socket} {
		if found := lists.First(catalog.Runtimes.All(), func(r *spec.Runtime) bool {
			return r.Name != r.Engine && slices.Contains(strings.Split(file, "/"), r.Name)
		}); found != nil {
			return found
		}
	}
	return nil
}

// distributionIn is distributionWith for the variables of a toolkit container that the spec does not run. It settles none of them.
func distributionIn(env *node) *spec.Runtime {
	value := func(name string) string { return variableOf(env, name).value() }
	return distributionWith(spec.Runtime{
		Config: cmp.Or(value("CONTAINERD_CONFIG"), value("RUNTIME_CONFIG")),
		DropIn: value("RUNTIME_DROP_IN_CONFIG"),
		Socket: cmp.Or(value("CONTAINERD_SOCKET"), value("RUNTIME_SOCKET")),
	})
}

// warnOfLostRuntime is for a distribution that the files show, which may be nil.
func (im *importer) warnOfLostRuntime(distribution *spec.Runtime) {
	if distribution != nil && !slices.Contains(im.Profile.Runtimes, distribution.Name) {
		im.assume(fmt.Sprintf("The input shows %s, a runtime that profile %s does not take. If the nodes run it, import again with --profile %s.",
			distribution.Name, im.Profile.Name, catalog.AnyLinux))
	}
}

func (im *importer) carryOwnRuntime(from *node, runtime spec.Runtime) bool {
	runtime.Name = strings.TrimSuffix(runtime.Name, ownSuffix) + ownSuffix
	return im.carry(from, func(s *spec.Stack) { s.Runtime, s.Runtimes = runtime.Name, []spec.Runtime{runtime} })
}

// kubeletRoot is for a key that names the kubelet's directory or, if below is set, that directory inside it.
func (im *importer) kubeletRoot(key *node, below string) {
	text, found := im.text(key)
	if !found {
		return
	}
	root, current := path.Clean(text), *im.plan.Pools[0].Runtime
	if below != "" {
		if path.Base(root) != below {
			im.note(key, Lost, "The kubelet calls this directory %s. Write the directory that holds it as the kubeletRoot of an entry in runtimes.", below)
			return
		}
		root = path.Dir(root)
	}
	// Charts and ClusterPolicies restate the usual root, even on a distribution that has its own.
	if root == plan.UsualKubeletRoot || root == current.KubeletRoot {
		return
	}
	distribution := lists.First(catalog.Runtimes.All(), func(r *spec.Runtime) bool { return r.KubeletRoot == root })
	im.warnOfLostRuntime(distribution)
	switch {
	case len(im.stack.Runtimes) > 0 && current.KubeletRoot != catalog.Runtimes.Get(strings.TrimSuffix(current.Name, ownSuffix)).KubeletRoot:
		im.note(key, Lost, "An earlier key names another directory for the kubelet. Correct the kubeletRoot under runtimes if that one is wrong.")
	case distribution != nil && im.stack.Runtime == "" && !im.hasToolkitContainer() && slices.Contains(im.Profile.Runtimes, distribution.Name):
		// A toolkit container would have shown which containerd it edits.
		im.carry(key, func(s *spec.Stack) { s.Runtime = distribution.Name })
	default:
		current.KubeletRoot = root
		im.carryOwnRuntime(key, current)
	}
}

// implyRuntime chooses the runtime from the nodes or the kind of release, where no setting has named one.
func (im *importer) implyRuntime() {
	if im.stack.Runtime != "" || im.runtimeShown {
		return
	}
	name, from := "", &node{origin: im.old[0].from.origin, key: "(runtime)"}
	if seen := slices.Compact(lists.Map(im.telling(), (*nodes.Node).Runtime)); len(seen) == 1 && seen[0] != "" {
		name = seen[0]
	} else if im.hasHelmChart {
		if name = "k3s"; slices.ContainsFunc(im.sources, func(s *source) bool { return strings.Contains(s.Name+s.text, "rke2") }) {
			name = "rke2"
		}
		im.assume("A HelmChart is for the Helm controller of k3s and RKE2, so the nodes were taken to run " + name + ". If they run the other, change runtime.")
	}
	switch {
	case name == "" && im.hasToolkitContainer() && len(im.Profile.Runtimes) > 1:
		im.caution("The toolkit will set up plain %s, since nothing shows that all GPU nodes have another runtime. If they run one of %s, write it as runtime. "+
			"With --nodes, import reads it from the nodes.", im.Profile.Runtimes[0], strings.Join(im.Profile.Runtimes[1:], ", "))
	case slices.Contains(im.Profile.Runtimes[1:], name):
		im.carry(from, func(s *spec.Stack) { s.Runtime = name })
	default:
		im.warnOfLostRuntime(lists.First(catalog.Runtimes.All(), func(r *spec.Runtime) bool { return r.Name == name }))
	}
}
