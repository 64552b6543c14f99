package doctor

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// resourceMissing is a Ready plugin whose GPUs the scheduler cannot see.
var resourceMissing = rule{id: "resource-missing", link: func(c *chain) *finding.Finding {
	plugins := c.inCluster(model.PluginJobs...).meantFor(c.node)
	if plugins == nil || c.offers() {
		return nil
	}
	p := c.podOf(plugins[0]) // It exists, or pluginFailing would have ended the chain.
	lack := "the node has no allocatable " + c.Vendor.Title + " GPU"
	if p.component.Job == model.OffersClaims {
		if c.slicesUnread {
			return nil
		}
		lack = "no ResourceSlice of " + c.Vendor.DRADriver + " lists a device on the node"
	}
	t := &trouble{identity: p.identity, namespace: p.Namespace, state: ready, container: p.mainContainer(&p.Spec).Name}
	t.evidence = c.log(p, t.container)
	// A new resource shows only once the kubelet has next reported the node's status.
	const registration = 30 * time.Second
	if c.now.Sub(condition(p.Pod, corev1.PodReady).LastTransitionTime.Time) < registration {
		t.state = justReady
		return stillStarting(t)
	}
	return finding.New(finding.ErrorIf(c.Sure), "The plugin finds no healthy GPU, or the kubelet has lost touch with it. Read its log, then delete the pod. "+t.whereToLook(),
		"%s, though %s", lack, t.describe("no devices", "unhealthy"))
}}
