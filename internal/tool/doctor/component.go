package doctor

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/gpuloom/gpuloom/internal/model/names"
)

// component is what a pod does, by gpuloom's name for it, whoever installed it.
type component string

const (
	nfdMaster  component = "nfd-master"
	nfdWorker  component = "nfd-worker"
	operator   component = "gpu-operator"
	driver     component = "nvidia-driver"
	toolkit    component = "nvidia-toolkit"
	plugin     component = "nvidia-device-plugin"
	dra        component = "nvidia-dra"
	mps        component = "nvidia-mps"
	gfd        component = "nvidia-gfd"
	migManager component = "nvidia-mig-manager"
	validator  component = "nvidia-validator"
	exporter   component = "nvidia-dcgm-exporter"

	intelPlugin component = "intel-device-plugin"
	amdPlugin   component = "amd-device-plugin"
)

// upstream tells others' pods by their labels, or by container=NAME where a chart's labels follow its release's name.
var upstream = []struct {
	marks string
	is    component
}{
	{"app=nfd-master", nfdMaster},
	{"app=nfd-worker", nfdWorker},
	{"app.kubernetes.io/name=node-feature-discovery role=master", nfdMaster},
	{"app.kubernetes.io/name=node-feature-discovery role=worker", nfdWorker},
	{"app=gpu-operator", operator},
	{"app.kubernetes.io/component=nvidia-driver", driver},
	{"app=nvidia-driver-daemonset", driver},
	{"app=nvidia-container-toolkit-daemonset", toolkit},
	{"container=mps-control-daemon-ctr", mps},
	{"app=nvidia-device-plugin-daemonset", plugin},
	{"name=nvidia-device-plugin-ds", plugin},
	{"container=nvidia-device-plugin-ctr", plugin},
	{"app=nvidia-dra-driver-kubelet-plugin", dra},
	{"dra-driver-nvidia-gpu-component=kubelet-plugin", dra},
	{"nvidia-dra-driver-gpu-component=kubelet-plugin", dra},
	{"app=gpu-feature-discovery", gfd},
	{"container=gpu-feature-discovery-ctr", gfd},
	{"app=nvidia-mig-manager", migManager},
	{"app=nvidia-operator-validator", validator},
	{"app=nvidia-dcgm-exporter", exporter},
	{"app=intel-gpu-plugin", intelPlugin},
	{"name=amdgpu-dp-ds", amdPlugin},
	{"name=amd-gpu-dp-ds", amdPlugin},
}

// identity says what a pod or template is. Its component is empty if it is no part of a GPU stack.
type identity struct {
	component component
	// ours means that gpuloom rendered it.
	ours bool
}

func identify(podLabels map[string]string, spec *corev1.PodSpec) identity {
	if podLabels[names.WorkloadLabel] != "" {
		return identity{component(podLabels[names.ComponentLabel]), true}
	}
	lacks := func(mark string) bool {
		key, value, _ := strings.Cut(mark, "=")
		if key == "container" {
			return !slices.ContainsFunc(spec.Containers, func(c corev1.Container) bool { return c.Name == value })
		}
		return podLabels[key] != value
	}
	for _, known := range upstream {
		if !slices.ContainsFunc(strings.Fields(known.marks), lacks) {
			return identity{component: known.is}
		}
	}
	return identity{}
}

// family is nfd or a vendor's name.
func (c component) family() string {
	if c == operator {
		return nvidia.name
	}
	family, _, _ := strings.Cut(string(c), "-")
	return family
}

// workload is a stack's DaemonSet or Deployment.
type workload struct {
	metav1.ObjectMeta `json:"metadata"`
	Kind              string `json:"kind"`
	Spec              struct {
		Replicas       *int32                         `json:"replicas,omitempty"`
		Selector       metav1.LabelSelector           `json:"selector"`
		Template       corev1.PodTemplateSpec         `json:"template"`
		UpdateStrategy appsv1.DaemonSetUpdateStrategy `json:"updateStrategy,omitzero"`
	} `json:"spec"`
	// A Deployment's conditions have the same fields.
	Status appsv1.DaemonSetStatus `json:"status"`

	identity
	affinity nodeaffinity.RequiredNodeAffinity
	pods     []*pod
}

func (w *workload) String() string { return w.Kind + " " + w.Namespace + "/" + w.Name }

func (w *workload) perNode() bool { return w.Kind == "DaemonSet" }

func (w *workload) owns(p *corev1.Pod) bool {
	if w.perNode() {
		return metav1.IsControlledBy(p, w)
	}
	selector, err := metav1.LabelSelectorAsSelector(&w.Spec.Selector)
	return err == nil && p.Namespace == w.Namespace && selector.Matches(labels.Set(p.Labels))
}

// pod is a stack's pod. Its owner is nil if that has gone.
type pod struct {
	*corev1.Pod
	identity
	owner *workload
	// node is the one that it is on or meant for, if any.
	node *node
	// oldToolkit is noted before the pod is trimmed.
	oldToolkit bool
}

func (p *pod) perNode() bool { return p.owner == nil || p.owner.perNode() }

func (p *pod) ready() bool {
	return p.DeletionTimestamp == nil && condition(p.Pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(p *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range p.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}

// nodeOf also knows the node of a DaemonSet's pod that the scheduler has not bound.
func nodeOf(p *corev1.Pod) string {
	if p.Spec.NodeName != "" {
		return p.Spec.NodeName
	}
	for _, term := range requiredTerms(&p.Spec) {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}
