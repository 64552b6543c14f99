package stacktest

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// NVIDIA and Intel are the labels that our NFD gives GPU nodes.
var (
	NVIDIA = model.NVIDIA.Present + "=true"
	Intel  = model.Intel.Present + "=true"
)

// OS is the labels that NFD makes of an os-release file.
func OS(id, versionID string) string {
	labels := names.OSID + "=" + id + " " + names.OSVersionID + "=" + versionID
	if major := (nodes.OS{VersionID: versionID}).Major(); major != "" {
		labels += " " + names.OSMajor + "=" + major
	}
	return labels
}

// Node is a Linux amd64 node with further labels (key=value) and taints
// (key:effect), separated by spaces.
func Node(traits ...string) *corev1.Node {
	node := &corev1.Node{}
	node.Labels = map[string]string{corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64"}
	for trait := range strings.FieldsSeq(strings.Join(traits, " ")) {
		if key, effect, isTaint := strings.Cut(trait, ":"); isTaint {
			node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffect(effect)})
		} else {
			key, value, _ := strings.Cut(trait, "=")
			node.Labels[key] = value
		}
	}
	return node
}

// On names the DaemonSets that put a pod on a node, by the scheduler's own matching.
func (s *Stack) On(node *corev1.Node) []string {
	fitting := lists.Where(s.DaemonSets, func(d appsv1.DaemonSet) bool { return placement.OfDaemonSet(&d.Spec.Template).Fits(node) })
	return lists.Map(fitting, func(d appsv1.DaemonSet) string { return d.Name })
}
