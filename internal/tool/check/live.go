package check

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/cluster/nodes"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// Live is what a cluster holds that bears on a stack.
type Live struct {
	// WasRead is false if there is only a listing of nodes.
	WasRead bool
	// MayRunOldToolkit means that the cluster's toolkit DaemonSet is from gpuloom's first release, or still has pods of an earlier template.
	MayRunOldToolkit bool
	// DaemonSets are the cluster's other DaemonSets, without the stack's own.
	DaemonSets      []*rendered.Workload
	ClusterPolicies []string
	// Existing are the stack's objects that are there already, and its Namespace.
	Existing []*metav1.PartialObjectMetadata
	// Absent are objects that the stack needs, does not render, and will not find.
	Absent []Reference
	// Unserved are the stack's kinds that the API server does not know.
	Unserved []metav1.TypeMeta
	// Forbidden are the permissions that were missing.
	Forbidden []string
}

// Reference names an object.
type Reference struct {
	metav1.TypeMeta
	Namespace, Name string
}

func coreObject(kind, namespace, name string) Reference {
	return Reference{metav1.TypeMeta{APIVersion: "v1", Kind: kind}, namespace, name}
}

func internalRegistry() Reference {
	return coreObject("Service", "openshift-image-registry", "image-registry")
}

// ReadCluster reads what Run needs from a cluster. A read that is forbidden is noted, and the rest go on.
func ReadCluster(ctx context.Context, c *cluster.Client, s render.Stack) ([]*corev1.Node, Live, error) {
	r := &liveReader{ctx: ctx, client: c}
	r.WasRead = true
	listed, err := nodes.List(ctx, c)
	r.note(err)
	r.note(cluster.Each(ctx, c, cluster.Resource{APIVersion: "apps/v1", Plural: "daemonsets"}, cluster.Selector{}, func(w *rendered.Workload) error {
		if w.Labels[names.PartOfLabel] != names.Product || w.Namespace != s.Namespace {
			r.DaemonSets = append(r.DaemonSets, w)
		} else if model.ComponentOf(w.Pod()) == model.NVIDIAToolkit && (nodes.IsOldToolkit(w.Pod()) || w.Status.UpdatedNumberScheduled < w.Status.CurrentNumberScheduled) {
			r.MayRunOldToolkit = true
		}
		return nil
	}))
	if slices.Contains(s.Vendors(), model.NVIDIA) {
		policies, _ := r.list(Reference{TypeMeta: metav1.TypeMeta{APIVersion: "nvidia.com/v1", Kind: "ClusterPolicy"}})
		for _, policy := range policies {
			r.ClusterPolicies = append(r.ClusterPolicies, policy.Name)
		}
	}
	for _, object := range s.Objects {
		existing, err := r.list(Reference{object.TypeMeta, object.Namespace, object.Name})
		r.Existing = append(r.Existing, existing...)
		if errors.Is(err, cluster.ErrNotFound) && !slices.Contains(r.Unserved, object.TypeMeta) {
			r.Unserved = append(r.Unserved, object.TypeMeta)
		}
	}
	for _, needed := range needs(s) {
		if existing, err := r.list(needed); err == nil && len(existing) == 0 {
			r.Absent = append(r.Absent, needed)
		} else if needed.Kind == "Namespace" {
			r.Existing = append(r.Existing, existing...)
		}
	}
	return listed, r.Live, r.failure
}

type liveReader struct {
	Live
	ctx    context.Context
	client *cluster.Client
	// failure is the first error other than a missing permission. Once it is set, list makes no more requests.
	failure error
}

// list finds an object by listing with a field selector. A get would not do, as it answers
// 404 both for a missing object and for a kind that the cluster does not serve.
func (r *liveReader) list(ref Reference) ([]*metav1.PartialObjectMetadata, error) {
	if r.failure != nil {
		return nil, r.failure
	}
	var selector cluster.Selector
	if ref.Name != "" {
		selector.Fields = "metadata.name=" + ref.Name
	}
	plural, _ := meta.UnsafeGuessKindToResource(ref.GroupVersionKind())
	resource := cluster.Resource{APIVersion: ref.APIVersion, Plural: plural.Resource, Namespace: ref.Namespace}
	objects, err := cluster.List[metav1.PartialObjectMetadata](r.ctx, r.client, resource, selector)
	for _, object := range objects {
		object.TypeMeta = ref.TypeMeta
	}
	if !errors.Is(err, cluster.ErrNotFound) {
		r.note(err)
	}
	return objects, err
}

func (r *liveReader) note(err error) {
	if forbidden, is := errors.AsType[*cluster.Forbidden](err); !is && r.failure == nil {
		r.failure = err
	} else if is && !slices.Contains(r.Forbidden, forbidden.Permission) {
		r.Forbidden = append(r.Forbidden, forbidden.Permission)
	}
}

// needs lists what the stack refers to and does not render. Secrets are left out: check reads none.
func needs(s render.Stack) []Reference {
	var needs []Reference
	need := func(ref Reference) {
		if !s.Has(ref.Kind, ref.Name) && !slices.Contains(needs, ref) {
			needs = append(needs, ref)
		}
	}
	need(coreObject("Namespace", "", s.Namespace))
	if len(s.DriverToolkitStreams()) > 0 {
		need(internalRegistry())
	}
	for _, w := range s.Workloads {
		if class := w.Pod().RuntimeClassName; class != nil {
			need(Reference{metav1.TypeMeta{APIVersion: "node.k8s.io/v1", Kind: "RuntimeClass"}, "", *class})
		}
		for _, volume := range w.Pod().Volumes {
			if source := volume.ConfigMap; source != nil && (source.Optional == nil || !*source.Optional) {
				need(coreObject("ConfigMap", s.Namespace, source.Name))
			}
		}
	}
	return needs
}
