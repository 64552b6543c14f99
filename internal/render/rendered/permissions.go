package rendered

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

// Grant is one rule that reaches one account.
type Grant struct {
	Account string
	// Scope is "cluster" or "namespace".
	Scope string
	// Resource is as kubectl names it, and then the names that the rule is limited to.
	Resource string
	Verbs    []string
}

// rbacObject is a role or a binding.
type rbacObject struct {
	metav1.PartialObjectMetadata
	Rules    []rbacv1.PolicyRule
	Subjects []rbacv1.Subject
	RoleRef  rbacv1.RoleRef
}

// Grants lists who may do what at the API server, by account.
func (s *Stack) Grants() (grants []Grant) {
	roles := map[[2]string][]rbacv1.PolicyRule{}
	for _, role := range s.rbac {
		roles[[2]string{role.Kind, role.Name}] = role.Rules
	}
	for _, binding := range s.rbac {
		scope := map[string]string{"RoleBinding": "namespace", "ClusterRoleBinding": "cluster"}[binding.Kind]
		rules, rendered := roles[[2]string{binding.RoleRef.Kind, binding.RoleRef.Name}]
		for _, subject := range binding.Subjects {
			if !rendered {
				grants = append(grants, Grant{subject.Name, scope, binding.RoleRef.Kind + " " + binding.RoleRef.Name, []string{"all of"}})
			}
			for _, rule := range rules {
				for _, resource := range resources(rule) {
					grants = append(grants, Grant{subject.Name, scope, resource, rule.Verbs})
				}
			}
		}
	}
	slices.SortStableFunc(grants, func(a, b Grant) int { return strings.Compare(a.Account+" "+a.Scope, b.Account+" "+b.Scope) })
	return grants
}

func resources(rule rbacv1.PolicyRule) []string {
	all := slices.Clone(rule.NonResourceURLs)
	for _, group := range rule.APIGroups {
		for _, resource := range rule.Resources {
			all = append(all, strings.Join(append([]string{strings.TrimSuffix(resource+"."+group, ".")}, rule.ResourceNames...), " "))
		}
	}
	return all
}

// HostAccess is what a pod may do on its node.
type HostAccess struct {
	// Privileged names containers, with their added capabilities if they have only those.
	Privileged, Namespaces, WritablePaths sets.Set[string]
}

// HostAccess says what the workload's pod may do on its node.
func (w *Workload) HostAccess() HostAccess {
	access, pod := HostAccess{sets.New[string](), sets.New[string](), sets.New[string]()}, w.Pod()
	for namespace, shared := range map[string]bool{"IPC": pod.HostIPC, "network": pod.HostNetwork, "PID": pod.HostPID} {
		if shared {
			access.Namespaces.Insert(namespace)
		}
	}
	for _, c := range podspec.Containers(pod) {
		switch security := c.SecurityContext; {
		case security == nil:
		case security.Privileged != nil && *security.Privileged:
			access.Privileged.Insert(c.Name)
		case security.Capabilities != nil:
			for _, capability := range security.Capabilities.Add {
				access.Privileged.Insert(c.Name + " (" + string(capability) + ")")
			}
		}
		for _, volume := range pod.Volumes {
			writes := func(m corev1.VolumeMount) bool { return m.Name == volume.Name && !m.ReadOnly }
			if volume.HostPath != nil && slices.ContainsFunc(c.VolumeMounts, writes) {
				access.WritablePaths.Insert(volume.HostPath.Path)
			}
		}
	}
	return access
}
