package generator

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/problem"
)

// identity tells the objects of a stack apart, as they share one namespace.
type identity struct{ kind, name string }

func (i identity) String() string { return i.kind + " " + i.name }

func identify(object kube.Object) identity { return identity{kube.Kind(object), object.GetName()} }

// supplied lists the objects that the stack refers to and someone else provides.
func supplied(set *kube.Set) map[identity]bool {
	outside := map[identity]bool{}
	for _, name := range set.SuppliedConfigMaps() {
		outside[identity{"ConfigMap", name}] = true
	}
	return outside
}

// verify refuses a stack with two objects of one name, or a reference to nothing.
func verify(p *plan.Plan, objects []kube.Object, outside map[identity]bool) error {
	var problems problem.List
	refuse := func(format string, args ...any) {
		problems = append(problems, p.Report.Problem("spec", fmt.Sprintf(format, args...)))
	}
	rendered := map[identity]bool{}
	for _, object := range objects {
		id := identify(object)
		if rendered[id] || outside[id] {
			refuse("two objects would be %s; rename the one that your spec names", id)
		}
		rendered[id] = true
	}
	for _, object := range objects {
		for _, target := range references(object) {
			if !rendered[target] && !outside[target] {
				refuse("%s needs %s, which is not rendered", identify(object), target)
			}
		}
		if template := kube.Template(object); template != nil {
			for _, name := range missingVolumes(&template.Spec) {
				refuse("%s mounts the volume %s, which it does not have", identify(object), name)
			}
		}
	}
	if problems != nil {
		return problems
	}
	return nil
}

func references(object kube.Object) []identity {
	switch binding := object.(type) {
	case *rbacv1.RoleBinding:
		return bindingReferences(binding.RoleRef, binding.Subjects)
	case *rbacv1.ClusterRoleBinding:
		return bindingReferences(binding.RoleRef, binding.Subjects)
	}
	template := kube.Template(object)
	if template == nil {
		return nil
	}
	targets := []identity{{"ServiceAccount", template.Spec.ServiceAccountName}}
	if class := template.Spec.RuntimeClassName; class != nil {
		targets = append(targets, identity{"RuntimeClass", *class})
	}
	for _, volume := range template.Spec.Volumes {
		if volume.ConfigMap != nil {
			targets = append(targets, identity{"ConfigMap", volume.ConfigMap.Name})
		}
	}
	return targets
}

func bindingReferences(role rbacv1.RoleRef, subjects []rbacv1.Subject) []identity {
	targets := []identity{{role.Kind, role.Name}}
	for _, subject := range subjects {
		targets = append(targets, identity{subject.Kind, subject.Name})
	}
	return targets
}

func missingVolumes(pod *corev1.PodSpec) []string {
	var missing []string
	for _, c := range kube.Containers(pod) {
		for _, mount := range c.VolumeMounts {
			if !slices.ContainsFunc(pod.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name }) {
				missing = append(missing, mount.Name)
			}
		}
	}
	return missing
}
