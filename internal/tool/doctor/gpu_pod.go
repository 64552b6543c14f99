package doctor

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gpuloom/gpuloom/internal/cluster"
)

// gpuPod is all that is kept of a user's pod that may want a GPU.
type gpuPod struct {
	Name      string                `json:"name"`
	Node      string                `json:"node,omitempty"`
	Pending   bool                  `json:"pending"`
	Resources []corev1.ResourceName `json:"resources,omitempty"`
	Claims    []string              `json:"claims,omitempty"`
	// Controller is the kind of its owner.
	Controller  string              `json:"controller,omitempty"`
	EmptyDir    bool                `json:"emptyDir,omitempty"`
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`
	// Unschedulable is the scheduler's reason.
	Unschedulable string `json:"unschedulable,omitempty"`

	uid types.UID
}

func (e *exam) addGPUPod(live *corev1.Pod) {
	if live.Status.Phase == corev1.PodFailed {
		return
	}
	p := &gpuPod{
		Name: live.Namespace + "/" + live.Name, Node: live.Spec.NodeName, uid: live.UID,
		Pending:     live.Status.Phase == corev1.PodPending && live.DeletionTimestamp == nil,
		Tolerations: live.Spec.Tolerations,
		EmptyDir:    slices.ContainsFunc(live.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil }),
	}
	for _, c := range slices.Concat(live.Spec.InitContainers, live.Spec.Containers) {
		for name, quantity := range c.Resources.Limits {
			for _, v := range vendors {
				if v.isGPU(name) && !quantity.IsZero() && !slices.Contains(p.Resources, name) {
					p.Resources, e.requested[v] = append(p.Resources, name), true
				}
			}
		}
	}
	slices.Sort(p.Resources)
	for _, claim := range live.Spec.ResourceClaims {
		if claim.ResourceClaimName != nil {
			p.Claims = append(p.Claims, live.Namespace+"/"+*claim.ResourceClaimName)
		}
	}
	for _, claim := range live.Status.ResourceClaimStatuses {
		if claim.ResourceClaimName != nil {
			p.Claims = append(p.Claims, live.Namespace+"/"+*claim.ResourceClaimName)
		}
	}
	if owner := metav1.GetControllerOf(live); owner != nil {
		p.Controller = owner.Kind
	}
	if scheduled := condition(live, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
		p.Unschedulable = scheduled.Message
	}
	if p.Resources != nil || p.Claims != nil {
		e.gpuPods = append(e.gpuPods, p)
	}
}

// usesGPU tells a claim for a GPU from one for another kind of device.
func (e *exam) usesGPU(p *gpuPod) bool {
	if p.Resources != nil {
		return true
	}
	if e.claims == nil {
		e.readClaims()
	}
	return slices.ContainsFunc(p.Claims, func(name string) bool { return e.claims[name] })
}

func (e *exam) readClaims() {
	type class struct{ DeviceClassName string }
	type request struct {
		Exactly        class
		FirstAvailable []class
	}
	type claim struct {
		Metadata struct{ Namespace, Name string }
		Spec     struct{ Devices struct{ Requests []request } }
	}
	e.claims = map[string]bool{}
	each(e, cluster.Resource{APIVersion: "resource.k8s.io/v1", Plural: "resourceclaims"}, "", func(c *claim) {
		for _, r := range c.Spec.Devices.Requests {
			for _, wanted := range append(r.FirstAvailable, r.Exactly) {
				if wanted.DeviceClassName == draDriver || wanted.DeviceClassName == "mig.nvidia.com" {
					e.claims[c.Metadata.Namespace+"/"+c.Metadata.Name] = true
				}
			}
		}
	})
}
