package nodes

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/version"

	"github.com/gpuloom/gpuloom/internal/model"
)

// OldToolkitDanger says on which versions of containerd the first release's toolkit pod takes a node down.
const OldToolkitDanger = "containerd 2.3.0 to 2.3.4 cannot start with the drop-in that such a pod writes, unless config.toml has version 4"

// OldToolkitRecovery brings back a node that it has taken down.
const OldToolkitRecovery = "Apply a new render. If containerd's log on the node says 'drop-in config version', " +
	"remove /etc/containerd/conf.d/99-nvidia.toml there, restart containerd, and delete the node's nvidia-toolkit pod."

// Exposure is how near a node's runtime is to those versions.
type Exposure int

// The exposures.
const (
	// Unexposed is a later containerd, or another runtime.
	Unexposed Exposure = iota
	// ExposedByUpgrade is an earlier containerd, or one whose version the node does not show.
	ExposedByUpgrade
	ExposedNow
)

// OldToolkitExposure judges the node's runtime. A distribution's own containerd never read that drop-in.
func (n *Node) OldToolkitExposure() Exposure {
	_, has := n.Engine()
	switch {
	case n.Runtime() != "containerd" || has != nil && has.AtLeast(version.MustParseGeneric("2.3.5")):
		return Unexposed
	case has != nil && has.AtLeast(version.MustParseGeneric("2.3.0")):
		return ExposedNow
	}
	return ExposedByUpgrade
}

// IsOldToolkit tells the first release's toolkit pod, which had no readiness probe, from later ones.
func IsOldToolkit(pod *corev1.PodSpec) bool {
	main := model.NVIDIAToolkit.MainContainer(pod)
	return main != nil && main.ReadinessProbe == nil
}
