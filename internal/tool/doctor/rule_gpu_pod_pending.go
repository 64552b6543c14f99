package doctor

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// gpuPodPending is users' pods that wait for a GPU, with those that wait for one reason together.
var gpuPodPending = rule{id: "gpu-pod-pending", stack: func(e *exam) (found []finding.Finding) {
	pods := map[finding.Finding][]string{}
	for _, p := range e.gpuPods {
		if !p.Pending {
			continue
		}
		if f := e.whyPending(p); f != nil {
			if pods[*f] == nil {
				found = append(found, *f)
			}
			pods[*f] = append(pods[*f], p.Name)
		}
	}
	for i, f := range found {
		found[i].Message = "Pending: " + someOf(pods[f]) + ". " + f.Message
	}
	return found
}}

func (e *exam) whyPending(p *gpuPod) *finding.Finding {
	if p.Node == "" && p.Unschedulable == "" || !e.usesGPU(p) {
		return nil
	}
	if p.Node != "" {
		warning := e.latest(p.uid, "FailedCreatePodSandBox", "FailedPrepareDynamicResources")
		if warning == "" {
			return nil
		}
		return report(finding.Warning, "Check the pod's runtimeClassName, and any finding about its node.", "The kubelet says %s", quote(warning))
	}
	says := "The scheduler says " + quote(p.Unschedulable)
	if p.Resources == nil && len(e.slices()) == 0 && e.couldList("resourceslices") {
		return report(finding.Error, "Repair NVIDIA's DRA driver; in a spec, set nvidia.allocation to dra.", "No node has a ResourceSlice of %s. %s", draDriver, says)
	}
	for _, name := range p.Resources {
		var taint *corev1.Taint
		offered := false
		for _, n := range e.nodes {
			if quantity := n.Status.Allocatable[name]; !quantity.IsZero() {
				if offered, taint = true, untolerated(n.Node, p.Tolerations); taint == nil {
					break
				}
			}
		}
		if !offered {
			return report(finding.Error, "Cure any finding above first. Otherwise ask for a resource that nodes offer: sharing, MIG and DRA change its name.",
				"No node offers %s. %s", name, says)
		}
		if taint != nil {
			return report(finding.Error, "Give the pod a toleration for "+taint.ToString()+".", "Each node with %s has a taint that is not tolerated. %s", name, says)
		}
	}
	return report(finding.Warning, "Wait for a GPU to be free, add nodes, or ask for less.", "%s", says)
}
