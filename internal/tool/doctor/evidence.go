package doctor

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/gpuloom/gpuloom/internal/cluster"
)

// event is a warning about one of the stack's objects, or about a pending GPU pod.
type event struct {
	Object  string    `json:"object"`
	Reason  string    `json:"reason"`
	Message string    `json:"message"`
	Last    time.Time `json:"last"`
}

// events are an object's warnings, the latest first.
func (e *exam) events(uid types.UID) []*event {
	if e.warnings == nil {
		e.readEvents()
	}
	return e.warnings[uid]
}

func (e *exam) readEvents() {
	e.warnings = map[types.UID][]*event{}
	for _, w := range e.workloads {
		e.warnings[w.UID] = nil
		for _, p := range w.pods {
			e.warnings[p.UID] = nil
		}
	}
	for _, p := range e.gpuPods {
		if p.Pending {
			e.warnings[p.uid] = nil
		}
	}
	each(e, cluster.Resource{APIVersion: "v1", Plural: "events"}, "type=Warning", func(live *corev1.Event) {
		about := live.InvolvedObject
		if earlier, wanted := e.warnings[about.UID]; wanted {
			last := cmp.Or(live.LastTimestamp.Time, live.EventTime.Time, live.CreationTimestamp.Time)
			e.warnings[about.UID] = append(earlier, &event{about.Kind + " " + about.Namespace + "/" + about.Name, live.Reason, live.Message, last})
		}
	})
	for _, events := range e.warnings {
		slices.Reverse(events) // Their names end in a finer time than Last.
		slices.SortStableFunc(events, func(a, b *event) int { return b.Last.Compare(a.Last) })
	}
}

// latest is the message of an object's last warning with one of the reasons.
func (e *exam) latest(uid types.UID, reasons ...string) string {
	for _, warning := range e.events(uid) {
		if slices.Contains(reasons, warning.Reason) {
			return warning.Reason + ": " + warning.Message
		}
	}
	return ""
}

// The API server fetches a log from the kubelet, so these limits keep a large outage quick to diagnose.
const (
	logLines        = 60
	mostLogs        = 50
	mostLogFailures = 3
	logPatience     = 5 * time.Second
)

// log is the end of a container's log, or empty if that cannot be had.
func (e *exam) log(p *pod, container string) string {
	key := p.Namespace + "/" + p.Name + "/" + container
	if text, known := e.logs[key]; known || len(e.logs) >= mostLogs || e.logFailures >= mostLogFailures {
		return text
	}
	ctx, cancel := context.WithTimeout(e.ctx, logPatience)
	defer cancel()
	text, err := e.client.Log(ctx, p.Namespace, p.Name, container, logLines)
	if err != nil {
		e.noteForbidden(err)
		e.logFailures++
	}
	// Now, because a credential may span lines, and a quote is only one.
	e.logs[key] = e.secrets.scrub(text)
	return e.logs[key]
}

const draDriver = "gpu.nvidia.com"

// slices counts, by node, the devices in NVIDIA's ResourceSlices.
func (e *exam) slices() map[string]int {
	type slice struct {
		Spec struct {
			NodeName string
			Devices  []struct{}
		}
	}
	if e.devices == nil {
		e.devices = map[string]int{}
		each(e, cluster.Resource{APIVersion: "resource.k8s.io/v1", Plural: "resourceslices"}, "spec.driver="+draDriver, func(s *slice) {
			e.devices[s.Spec.NodeName] += len(s.Spec.Devices)
		})
	}
	return e.devices
}

func (e *exam) couldList(plural string) bool {
	return !slices.ContainsFunc(e.forbidden, func(permission string) bool { return strings.HasPrefix(permission, "list "+plural) })
}

// metaRevision is a ControllerRevision without the template that it holds.
type metaRevision struct {
	metav1.ObjectMeta `json:"metadata"`
	Revision          int64
}

// outdated lists a DaemonSet's pods that an earlier template made.
func (e *exam) outdated(w *workload) []*pod {
	if w.Status.UpdatedNumberScheduled >= w.Status.CurrentNumberScheduled {
		return nil
	}
	if _, known := e.revisions[w.Namespace]; !known {
		e.revisions[w.Namespace] = nil
		each(e, cluster.Resource{APIVersion: "apps/v1", Plural: "controllerrevisions", Namespace: w.Namespace}, "", func(r *metaRevision) {
			e.revisions[w.Namespace] = append(e.revisions[w.Namespace], r)
		})
	}
	var newest *metaRevision
	for _, r := range e.revisions[w.Namespace] {
		if metav1.IsControlledBy(r, w) && (newest == nil || r.Revision > newest.Revision) {
			newest = r
		}
	}
	const hash = appsv1.DefaultDaemonSetUniqueLabelKey
	return slices.DeleteFunc(slices.Clone(w.pods), func(p *pod) bool {
		return newest == nil || p.Labels[hash] == newest.Labels[hash] || e.byName[p.Spec.NodeName] == nil
	})
}
