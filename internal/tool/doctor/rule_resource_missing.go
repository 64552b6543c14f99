package doctor

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// resourceMissing is a running plugin whose GPUs the scheduler cannot see.
var resourceMissing = rule{id: "resource-missing", link: func(c *chain) *finding.Finding {
	plugins := c.meant(c.plugins())
	if len(plugins) == 0 || c.offers() {
		return nil
	}
	w, lack := plugins[0], "the node has no allocatable "+c.vendor.title+" GPU"
	if w.component == dra {
		if !c.couldList("resourceslices") {
			return nil
		}
		lack = "no ResourceSlice of " + draDriver + " lists a device on the node"
	}
	p := c.podOf(w)
	t := &trouble{identity: p.identity, namespace: p.Namespace, container: p.Spec.Containers[0].Name, state: "is Ready"}
	t.evidence = c.log(p, t.container)
	// The kubelet reports a new resource with its next status.
	const registration = 30 * time.Second
	if c.now.Sub(condition(p.Pod, corev1.PodReady).LastTransitionTime.Time) < registration {
		t.state = "has only just started"
		return stillStarting(t)
	}
	return report(c.severity(), "The plugin finds no healthy GPU, or the kubelet has lost it. Read its log, then delete the pod. "+t.more(),
		"%s, though %s", lack, t.describe("no devices", "unhealthy"))
}}
