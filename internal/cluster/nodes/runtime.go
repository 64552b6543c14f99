package nodes

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/marks"
)

// HasMarks reports whether a runtime says how to know its nodes.
func HasMarks(runtime *spec.Runtime) bool {
	return runtime.KubeletVersion != "" || len(runtime.NodeLabels) > 0
}

// Shows reports whether the node has the marks of a runtime.
func (n *Node) Shows(runtime *spec.Runtime) bool {
	return runtime.KubeletVersion != "" && pattern(runtime.KubeletVersion).MatchString(n.Status.NodeInfo.KubeletVersion) ||
		len(runtime.NodeLabels) > 0 && marks.All(runtime.NodeLabels, n.Labels)
}

// Distribution returns the built-in runtime whose marks the node has, or nil. It says where the kubelet is, even if the node was given another engine.
func (n *Node) Distribution() *spec.Runtime { return lists.First(n.known.runtimes, n.Shows) }

// Runtime is what spec.runtime would call the node's, or "" if the node does not say.
func (n *Node) Runtime() string {
	engine, _ := n.Engine()
	if distribution := n.Distribution(); distribution != nil && (engine == "" || engine == distribution.Engine) {
		return distribution.Name
	}
	return engine
}

// Engine is the container runtime itself, such as containerd or crio. Its version may be nil.
func (n *Node) Engine() (string, *version.Version) {
	name, number, _ := strings.Cut(n.Status.NodeInfo.ContainerRuntimeVersion, "://")
	parsed, _ := version.ParseGeneric(number) // Nothing is said against a version that cannot be read.
	return strings.ReplaceAll(name, "-", ""), parsed
}

// LacksCDI reports whether the runtime is known to be too old to have CDI at all.
func (n *Node) LacksCDI() bool {
	engine, has := n.Engine()
	first, known := map[string]string{"containerd": "1.7", "crio": "1.23"}[engine]
	return known && has != nil && has.LessThan(version.MustParseGeneric(first))
}
