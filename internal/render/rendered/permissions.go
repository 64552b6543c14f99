package rendered

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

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

// Grants lists who may do what at the API server, by account.
func (s *Stack) Grants() ([]Grant, error) {
	type rbacObject struct {
		Rules    []rbacv1.PolicyRule
		Subjects []rbacv1.Subject
		RoleRef  rbacv1.RoleRef
		scope    string
	}
	roles := map[[2]string][]rbacv1.PolicyRule{}
	var bindings []rbacObject
	for _, object := range s.Objects {
		if !strings.HasPrefix(object.APIVersion, rbacv1.GroupName) {
			continue
		}
		decoded := rbacObject{scope: "namespace"}
		if err := json.Unmarshal(object.JSON, &decoded); err != nil {
			return nil, err
		}
		if object.Kind == "ClusterRoleBinding" {
			decoded.scope = "cluster"
		}
		roles[[2]string{object.Kind, object.Name}], bindings = decoded.Rules, append(bindings, decoded)
	}

	var grants []Grant
	for _, binding := range bindings {
		rules, rendered := roles[[2]string{binding.RoleRef.Kind, binding.RoleRef.Name}]
		for _, subject := range binding.Subjects {
			if !rendered {
				grants = append(grants, Grant{subject.Name, binding.scope, binding.RoleRef.Kind + " " + binding.RoleRef.Name, []string{"all of"}})
			}
			for _, rule := range rules {
				for _, resource := range resources(rule) {
					grants = append(grants, Grant{subject.Name, binding.scope, resource, rule.Verbs})
				}
			}
		}
	}
	slices.SortStableFunc(grants, func(a, b Grant) int { return strings.Compare(a.Account+" "+a.Scope, b.Account+" "+b.Scope) })
	return grants, nil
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

// HostAccess is what a pod may do on its node. Each list is sorted.
type HostAccess struct {
	// Privileged names containers, with their added capabilities if they have only those.
	Privileged    []string
	Namespaces    []string
	WritablePaths []string
}

// HostAccess says what the workload's pod may do on its node.
func (w *Workload) HostAccess() HostAccess {
	var access HostAccess
	pod := w.Pod()
	for namespace, shared := range map[string]bool{"IPC": pod.HostIPC, "network": pod.HostNetwork, "PID": pod.HostPID} {
		if shared {
			access.Namespaces = append(access.Namespaces, namespace)
		}
	}
	for _, c := range podspec.Containers(w.Pod()) {
		switch security := c.SecurityContext; {
		case security == nil:
		case security.Privileged != nil && *security.Privileged:
			access.Privileged = append(access.Privileged, c.Name)
		case security.Capabilities != nil:
			for _, capability := range security.Capabilities.Add {
				access.Privileged = append(access.Privileged, c.Name+" ("+string(capability)+")")
			}
		}
		for _, volume := range pod.Volumes {
			writes := func(m corev1.VolumeMount) bool { return m.Name == volume.Name && !m.ReadOnly }
			if volume.HostPath != nil && slices.ContainsFunc(c.VolumeMounts, writes) {
				access.WritablePaths = append(access.WritablePaths, volume.HostPath.Path)
			}
		}
	}
	for _, list := range []*[]string{&access.Privileged, &access.Namespaces, &access.WritablePaths} {
		slices.Sort(*list)
		*list = slices.Compact(*list)
	}
	return access
}
