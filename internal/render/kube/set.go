// Package kube holds the building blocks that components make their pods from.
package kube

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// Object is any typed Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind returns an object's kind.
func Kind(object Object) string { return object.GetObjectKind().GroupVersionKind().Kind }

// Set gathers the objects of one stack. It derives accounts and ConfigMaps
// from the pods that are added, so that none is missing or left over.
type Set struct {
	Plan *plan.Plan
	// Supplied holds the objects that were passed to Expect.
	Supplied   map[Identity]bool
	objects    []Object
	accounts   map[string][]Call
	configMaps ConfigMaps
}

// NewSet starts a stack, with its Namespace and ResourceQuota if the plan has them.
func NewSet(p *plan.Plan) *Set {
	s := &Set{Plan: p, accounts: map[string][]Call{}, configMaps: ConfigMaps{}, Supplied: map[Identity]bool{}}
	if p.CreateNamespace {
		s.Add(namespace(p))
	}
	if p.Any(func(pool *plan.Pool) bool { return pool.Profile.CriticalPodQuota }) {
		s.Add(criticalPodQuota(p))
	}
	return s
}

// Add adds finished objects.
func (s *Set) Add(objects ...Object) { s.objects = append(s.objects, objects...) }

// Objects returns the whole stack.
func (s *Set) Objects() []Object {
	objects := slices.Concat(s.objects, slices.Concat(lists.Map(slices.Sorted(maps.Keys(s.accounts)), s.accountObjects)...))
	for _, name := range slices.Sorted(maps.Keys(s.configMaps)) {
		objects = append(objects, s.configMaps[name])
	}
	return objects
}

// Identity names an object. Kind and name are enough, since a stack has only one namespace.
type Identity struct{ Kind, Name string }

func (i Identity) String() string { return i.Kind + " " + i.Name }

// Identify returns an object's identity.
func Identify(object Object) Identity { return Identity{Kind(object), object.GetName()} }

// Expect notes an object that the stack refers to and someone else supplies.
func (s *Set) Expect(kind, name string) { s.Supplied[Identity{kind, name}] = true }

// Meta is the metadata of a component's object in the stack's namespace.
func Meta(p *plan.Plan, component, name string) metav1.ObjectMeta {
	meta := ClusterMeta(component, name)
	meta.Namespace = p.Namespace
	return meta
}

// ClusterMeta is the metadata of a component's cluster-scoped object.
func ClusterMeta(component, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: name, Labels: commonLabels(component)}
}

// KeptMeta is ClusterMeta for an object that GitOps tools must never prune, because deleting it would also delete other people's objects.
func KeptMeta(component, name string) metav1.ObjectMeta {
	meta := ClusterMeta(component, name)
	meta.Annotations = map[string]string{
		"argocd.argoproj.io/sync-options":   "Prune=false,Delete=false",
		"kustomize.toolkit.fluxcd.io/prune": "disabled",
	}
	return meta
}

func commonLabels(component string) map[string]string {
	return map[string]string{
		names.ComponentLabel: component,
		names.PartOfLabel:    names.Product,
		names.ManagedByLabel: names.Product,
	}
}

func namespace(p *plan.Plan) *corev1.Namespace {
	meta := KeptMeta(names.Product, p.Namespace)
	maps.Copy(meta.Labels, p.NamespaceLabels())
	if p.UsesSCC() {
		// This keeps the cluster's default node selector off the DaemonSets' pods.
		meta.Annotations["openshift.io/node-selector"] = ""
	}
	return &corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: meta}
}
