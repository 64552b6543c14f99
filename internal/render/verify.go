package render

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// verify refuses a stack that has two objects of one name, or that refers to a missing object. If a patch
// adds a reference to an object that gpuloom did not build, the user is assumed to supply that object.
func verify(p *plan.Plan, built, patched []kube.Object, supplied map[kube.Identity]bool) error {
	var problems problem.List
	refuse := func(field, format string, args ...any) {
		problems = append(problems, p.Report.Problem(field, fmt.Sprintf(format, args...)))
	}
	// ours has a key for each object that was built. Its value becomes true if the patches have not deleted the object.
	ours := map[kube.Identity]bool{}
	for _, object := range built {
		id := kube.Identify(object)
		if _, taken := ours[id]; taken || supplied[id] {
			refuse("spec", "two objects would be %s; rename the one that your spec names", id)
		}
		ours[id] = false
	}
	for _, object := range built {
		for _, target := range references(object) {
			if _, isOurs := ours[target]; !isOurs && !supplied[target] {
				refuse("spec", "%s needs %s, which is not rendered; this is a fault in gpuloom", kube.Identify(object), target)
			}
		}
	}
	for _, object := range patched {
		ours[kube.Identify(object)] = true
	}
	if len(patched) == 0 {
		refuse("spec.patches", "the patches delete every object; narrow their targets")
	}
	for _, object := range patched {
		for _, target := range references(object) {
			if present, isOurs := ours[target]; isOurs && !present {
				refuse("spec.patches", "the patches delete %s, which %s needs; delete both or neither", target, kube.Identify(object))
			}
		}
		if template := kube.Template(object); template != nil {
			for _, name := range missingVolumes(&template.Spec) {
				refuse("spec.patches", "%s mounts a volume %s that it does not have; add it under volumes", kube.Identify(object), name)
			}
		}
	}
	if len(p.Patches) > 0 {
		for _, name := range unmonitored(built, patched) {
			refuse("spec.patches", "the patches change the labels by which ServiceMonitor %s finds Service %[1]s; change its selector too, or neither", name)
		}
	}
	return problems.Err()
}

// unmonitored names the Services that have lost a label which the ServiceMonitor of the same name still asks for.
func unmonitored(built, patched []kube.Object) []string {
	serviceLabels := func(objects []kube.Object) map[string]labels.Set {
		byName := map[string]labels.Set{}
		for _, object := range objects {
			if kube.Kind(object) == "Service" {
				byName[object.GetName()] = object.GetLabels()
			}
		}
		return byName
	}
	before, after := serviceLabels(built), serviceLabels(patched)
	var lost []string
	for _, object := range patched {
		name := object.GetName()
		var monitor struct {
			Spec struct{ Selector metav1.LabelSelector }
		}
		// A selector that cannot be read is for the API server to refuse.
		if kube.Kind(object) != "ServiceMonitor" || after[name] == nil || yaml.Unmarshal(object.(*kube.Foreign).Spec, &monitor) != nil {
			continue
		}
		if selector, err := metav1.LabelSelectorAsSelector(&monitor.Spec.Selector); err == nil && selector.Matches(before[name]) && !selector.Matches(after[name]) {
			lost = append(lost, name)
		}
	}
	return lost
}

func references(object kube.Object) []kube.Identity {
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
	targets := []kube.Identity{{Kind: "ServiceAccount", Name: template.Spec.ServiceAccountName}}
	if class := template.Spec.RuntimeClassName; class != nil {
		targets = append(targets, kube.Identity{Kind: "RuntimeClass", Name: *class})
	}
	for _, volume := range template.Spec.Volumes {
		if volume.ConfigMap != nil {
			targets = append(targets, kube.Identity{Kind: "ConfigMap", Name: volume.ConfigMap.Name})
		}
	}
	return targets
}

func bindingReferences(role rbacv1.RoleRef, subjects []rbacv1.Subject) []kube.Identity {
	accounts := lists.Map(subjects, func(s rbacv1.Subject) kube.Identity { return kube.Identity{Kind: s.Kind, Name: s.Name} })
	return append([]kube.Identity{{Kind: role.Kind, Name: role.Name}}, accounts...)
}

func missingVolumes(pod *corev1.PodSpec) []string {
	missing := sets.New[string]()
	for _, c := range podspec.Containers(pod) {
		missing.Insert(lists.Map(c.VolumeMounts, func(m corev1.VolumeMount) string { return m.Name })...)
	}
	return sets.List(missing.Delete(lists.Map(pod.Volumes, func(v corev1.Volume) string { return v.Name })...))
}
