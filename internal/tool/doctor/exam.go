package doctor

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// exam is what is known of a cluster. Nodes, workloads and pods are read at the
// start. The rest is read when a rule first asks, so a healthy node costs no request.
type exam struct {
	ctx    context.Context
	client *cluster.Client
	wanted *rendered.Stack
	now    time.Time

	nodes     []*node
	byName    map[string]*node
	workloads []*workload
	gpuPods   []*gpuPod
	// requested are the vendors whose resources some pod asks for.
	requested map[*vendor]bool
	secrets   secrets

	warnings    map[types.UID][]*event
	devices     map[string]int
	claims      map[string]bool
	policies    []*clusterPolicy
	revisions   map[string][]*metaRevision
	logs        map[string]string
	logFailures int
	examined    map[*pod]*trouble

	// forbidden are the permissions that were missing. Any other failure to read ends the exam.
	forbidden []string
	failure   error
}

func newExam(ctx context.Context, client *cluster.Client, wanted *rendered.Stack) *exam {
	return &exam{
		ctx: ctx, client: client, wanted: wanted, now: time.Now(),
		byName: map[string]*node{}, requested: map[*vendor]bool{}, revisions: map[string][]*metaRevision{},
		logs: map[string]string{}, examined: map[*pod]*trouble{},
	}
}

// each lists a kind that may not exist, and notes a failure in the exam.
func each[T any](e *exam, r cluster.Resource, fields string, visit func(*T)) {
	if e.failure != nil {
		return
	}
	err := cluster.Each(e.ctx, e.client, r, cluster.Selector{Fields: fields}, func(item *T) error {
		visit(item)
		return nil
	})
	if !e.noteForbidden(err) && !errors.Is(err, cluster.ErrNotFound) {
		e.failure = err
	}
}

func (e *exam) noteForbidden(err error) bool {
	forbidden, is := errors.AsType[*cluster.Forbidden](err)
	if is && !slices.Contains(e.forbidden, forbidden.Permission) {
		e.forbidden = append(e.forbidden, forbidden.Permission)
	}
	return is
}

// readStack reports whether it could read everything.
func (e *exam) readStack() bool {
	each(e, cluster.Resource{APIVersion: "v1", Plural: "nodes"}, "", func(live *corev1.Node) {
		live.ObjectMeta, live.Status.Images = trimMeta(live.ObjectMeta), nil
		n := &node{Node: live}
		e.nodes, e.byName[n.Name] = append(e.nodes, n), n
	})
	for _, kind := range []string{"DaemonSet", "Deployment"} {
		each(e, cluster.Resource{APIVersion: "apps/v1", Plural: strings.ToLower(kind) + "s"}, "", func(w *workload) {
			w.Kind = kind
			e.addWorkload(w)
		})
	}
	each(e, cluster.Resource{APIVersion: "v1", Plural: "pods"}, "status.phase!=Succeeded", e.addPod)
	for _, w := range e.workloads {
		slices.SortStableFunc(w.pods, func(a, b *pod) int { return strings.Compare(a.Spec.NodeName, b.Spec.NodeName) })
	}
	return e.failure == nil && e.forbidden == nil
}

func (e *exam) addWorkload(w *workload) {
	template := &w.Spec.Template
	if w.identity = identify(template.Labels, &template.Spec); w.component == "" {
		return
	}
	e.secrets.learn(&template.Spec)
	w.ObjectMeta, template.ObjectMeta = trimMeta(w.ObjectMeta), trimMeta(template.ObjectMeta)
	template.Spec = trimTemplate(template.Spec)
	w.affinity = nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: template.Spec})
	e.workloads = append(e.workloads, w)
}

func (e *exam) addPod(live *corev1.Pod) {
	p := &pod{Pod: live, identity: identify(live.Labels, &live.Spec)}
	if p.component == "" {
		e.addGPUPod(live)
		return
	}
	if i := slices.IndexFunc(e.workloads, func(w *workload) bool { return w.owns(live) }); i >= 0 {
		p.owner = e.workloads[i]
		p.owner.pods = append(p.owner.pods, p)
	}
	if p.node = e.byName[nodeOf(live)]; p.node != nil {
		p.node.pods = append(p.node.pods, p)
	}
	p.oldToolkit = p.ours && nodes.IsOldToolkit(&live.Spec)
	e.secrets.learn(&live.Spec)
	live.ObjectMeta, live.Spec = trimMeta(live.ObjectMeta), trimPod(live.Spec)
}

// all lists the workloads of some components.
func (e *exam) all(components ...component) []*workload {
	var found []*workload
	for _, w := range e.workloads {
		if slices.Contains(components, w.component) {
			found = append(found, w)
		}
	}
	return found
}

func (e *exam) hasOwn(components ...component) bool {
	return slices.ContainsFunc(e.all(components...), func(w *workload) bool { return w.ours })
}
