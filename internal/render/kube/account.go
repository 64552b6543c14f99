package kube

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
)

// Call is a kind of request that a pod makes to the API server.
type Call struct {
	clusterWide bool
	rule        rbacv1.PolicyRule
}

// Anywhere declares calls across the cluster. A resource is written as in
// kubectl: nodes, pods/eviction, daemonsets.apps.
func Anywhere(resource string, verbs ...string) Call {
	call := InNamespace(resource, verbs...)
	call.clusterWide = true
	return call
}

// InNamespace declares calls in the pod's own namespace.
func InNamespace(resource string, verbs ...string) Call {
	resource, group, _ := strings.Cut(resource, ".")
	return Call{rule: rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}}
}

const privilegedSCC = "privileged"

// UseSCC lets a pod run under one of OpenShift's security context constraints.
func UseSCC(name string) Call {
	call := InNamespace("securitycontextconstraints.security.openshift.io", "use")
	call.rule.ResourceNames = []string{name}
	return call
}

// AddAccount adds a ServiceAccount for pods that a controller of the stack creates.
func (s *Set) AddAccount(name string, calls []Call) { s.grant(name, calls) }

// grant gives a component a ServiceAccount, even if it makes no calls, and lets that account make these.
func (s *Set) grant(component string, calls []Call) {
	granted := s.accounts[component]
	for _, call := range calls {
		if !slices.ContainsFunc(granted, func(other Call) bool { return reflect.DeepEqual(other, call) }) {
			granted = append(granted, call)
		}
	}
	s.accounts[component] = granted
}

func rulesOf(calls []Call, clusterWide bool) []rbacv1.PolicyRule {
	return lists.Map(lists.Where(calls, func(c Call) bool { return c.clusterWide == clusterWide }), func(c Call) rbacv1.PolicyRule { return c.rule })
}

func (s *Set) accountObjects(component string) []Object {
	subject := rbacv1.Subject{Kind: "ServiceAccount", Name: component, Namespace: s.Plan.Namespace}
	objects := []Object{&corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: Meta(s.Plan, component, component),
	}}
	if rules := rulesOf(s.accounts[component], false); rules != nil {
		objects = append(objects, s.role(component, subject, rules)...)
	}
	if rules := rulesOf(s.accounts[component], true); rules != nil {
		name := names.Product + "-" + component
		objects = append(objects,
			&rbacv1.ClusterRole{TypeMeta: rbacType("ClusterRole"), ObjectMeta: ClusterMeta(component, name), Rules: rules},
			&rbacv1.ClusterRoleBinding{
				TypeMeta:   rbacType("ClusterRoleBinding"),
				ObjectMeta: ClusterMeta(component, name),
				RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: name},
				Subjects:   []rbacv1.Subject{subject},
			})
	}
	return objects
}

// GrantOther lets an account from outside the stack make calls in the stack's namespace.
func (s *Set) GrantOther(role string, subject rbacv1.Subject, calls ...Call) {
	s.Expect(subject.Kind, subject.Name)
	s.Add(s.role(role, subject, rulesOf(calls, false))...)
}

func (s *Set) role(name string, subject rbacv1.Subject, rules []rbacv1.PolicyRule) []Object {
	return []Object{
		&rbacv1.Role{TypeMeta: rbacType("Role"), ObjectMeta: Meta(s.Plan, name, name), Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta:   rbacType("RoleBinding"),
			ObjectMeta: Meta(s.Plan, name, name),
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: name},
			Subjects:   []rbacv1.Subject{subject},
		},
	}
}

func rbacType(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
}
