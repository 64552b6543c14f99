package diff

import (
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

// differences names the parts of a pod that changed.
func differences(old, current *workload) string {
	was, is := old.Spec.Template.DeepCopy(), current.Spec.Template.DeepCopy()
	var parts []string
	// Each part is cleared as it is compared, so that the last comparison sees only what no other has named.
	compare := func(part string, take func(*corev1.PodTemplateSpec) any) {
		if !reflect.DeepEqual(take(was), take(is)) {
			parts = append(parts, part)
		}
	}
	ofContainers := func(take func(*corev1.Container) any) func(*corev1.PodTemplateSpec) any {
		return func(t *corev1.PodTemplateSpec) any {
			return lists.Map(podspec.Containers(&t.Spec), take)
		}
	}
	compare("nodes", func(t *corev1.PodTemplateSpec) any {
		return []any{taken(&t.Spec.Affinity), taken(&t.Spec.NodeSelector), taken(&t.Spec.Tolerations)}
	})
	compare("files", func(t *corev1.PodTemplateSpec) any {
		defer delete(t.Annotations, names.Checksum)
		return t.Annotations[names.Checksum]
	})
	if compare("containers", ofContainers(func(c *corev1.Container) any { return c.Name })); !slices.Contains(parts, "containers") {
		compare("image", ofContainers(func(c *corev1.Container) any { return taken(&c.Image) }))
		compare("arguments", ofContainers(func(c *corev1.Container) any { return []any{taken(&c.Command), taken(&c.Args)} }))
		compare("environment", ofContainers(func(c *corev1.Container) any { return taken(&c.Env) }))
		compare("resources", ofContainers(func(c *corev1.Container) any { return taken(&c.Resources) }))
		compare("mounts", func(t *corev1.PodTemplateSpec) any {
			return []any{taken(&t.Spec.Volumes), ofContainers(func(c *corev1.Container) any { return taken(&c.VolumeMounts) })(t)}
		})
		compare("other settings", func(t *corev1.PodTemplateSpec) any { return t })
	}
	return "changed: " + strings.Join(parts, ", ")
}

// taken returns a field's value, and clears the field.
func taken[T any](field *T) T {
	value := *field
	*field = *new(T)
	return value
}
