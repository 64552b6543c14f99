package diff

import (
	"cmp"
	"errors"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// PodChange is what happens to one workload's pods.
type PodChange struct {
	Workload string
	// Verb is starts, restarts, restarts when deleted, restarts if outdated, moves, or goes.
	Verb   string
	Detail string
	// Disturbs, if set, says what happens to running GPU jobs.
	Disturbs string
	identity string
}

func workloadsOf(stack *rendered.Stack) map[string]*rendered.Workload {
	workloads := map[string]*rendered.Workload{}
	for _, w := range stack.Workloads {
		workloads[identity(w.Kind, w.Namespace, w.Name)] = w
	}
	return workloads
}

func podChanges(before, after *rendered.Stack) ([]PodChange, error) {
	was, is := workloadsOf(before), workloadsOf(after)
	oldPaces, oldErr := paces(before)
	newPaces, newErr := paces(after)
	if err := errors.Join(oldErr, newErr); err != nil {
		return nil, err
	}
	usesMPS := slices.ContainsFunc(before.Workloads, func(w *rendered.Workload) bool { return w.Component() == mps })

	var changes []PodChange
	for _, id := range keysOfBoth(was, is) {
		old, current := was[id], is[id]
		add := func(w *rendered.Workload, verb, detail, disturbs string) {
			changes = append(changes, PodChange{w.Name, verb, detail, disturbs, id})
		}
		sooner := hastened(oldPaces[id], newPaces[id])
		switch {
		case old == nil:
			add(current, "starts", "", whenAdded(current, before))
			continue
		case current == nil:
		case reflect.DeepEqual(old.Spec.Template, current.Spec.Template):
			if sooner != "" {
				add(current, "restarts if outdated", sooner, whenOutdated(current))
			}
		case sooner != "":
			add(current, "restarts", differences(old, current)+"; "+sooner, cmp.Or(whenReplaced(old, current, usesMPS), whenOutdated(current)))
		case current.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
			add(current, "restarts when deleted", differences(old, current), whenReplaced(old, current, usesMPS))
		default:
			add(current, "restarts", differences(old, current), whenReplaced(old, current, usesMPS))
		}
		if current != nil && covers(current, old) {
			continue
		}
		// A DaemonSet that left the output keeps its pods, and its successor waiting.
		when := "once it is pruned"
		if current != nil {
			when = "at once"
		}
		next := successors(old, after)
		for _, successor := range next {
			if successor != current {
				name := strings.TrimPrefix(successor.Namespace+"/"+successor.Name, old.Namespace+"/")
				add(old, "moves", "to "+name+", "+when+where(old, successor)+renaming(old, successor), whenReplaced(old, successor, usesMPS))
			}
		}
		switch {
		case current == nil && len(next) == 0:
			add(old, "goes", when, whenRemoved(old))
		case !coveredBy(old, next):
			add(old, "goes", when+", from nodes that nothing selects any more", whenRemoved(old))
		}
	}
	return changes, nil
}

// fileChanges lists the mounted files that change under pods whose template stays the same.
func fileChanges(before, after *rendered.Stack) []string {
	was := workloadsOf(before)
	var lines []string
	for _, current := range after.Workloads {
		old := was[identity(current.Kind, current.Namespace, current.Name)]
		if old == nil || !reflect.DeepEqual(old.Spec.Template, current.Spec.Template) {
			continue
		}
		for _, volume := range current.Pod().Volumes {
			if volume.ConfigMap == nil {
				continue
			}
			for _, file := range volume.ConfigMap.Items {
				if old.Files[file.Key] != current.Files[file.Key] {
					lines = append(lines, "~ "+current.Name+": "+file.Key)
				}
			}
		}
	}
	return lines
}

// successors are the DaemonSets that do a workload's job on some of its nodes.
func successors(old *rendered.Workload, after *rendered.Stack) []*rendered.Workload {
	job := func(w *rendered.Workload) string { return strings.Replace(w.Component(), dra, nvidiaPlugin, 1) }
	return slices.DeleteFunc(slices.Clone(after.Workloads), func(w *rendered.Workload) bool {
		return w.Kind != old.Kind || job(w) != job(old) || !overlaps(old, w)
	})
}

// differences names the parts of a pod that changed.
func differences(old, current *rendered.Workload) string {
	was, is := old.Spec.Template.DeepCopy(), current.Spec.Template.DeepCopy()
	var parts []string
	// Each part is cleared once compared, so what is left over shows too.
	compare := func(part string, take func(*corev1.PodTemplateSpec) any) {
		if !reflect.DeepEqual(take(was), take(is)) {
			parts = append(parts, part)
		}
	}
	ofContainers := func(take func(*corev1.Container) any) func(*corev1.PodTemplateSpec) any {
		return func(t *corev1.PodTemplateSpec) any {
			var values []any
			for _, list := range [][]corev1.Container{t.Spec.InitContainers, t.Spec.Containers} {
				for i := range list {
					values = append(values, take(&list[i]))
				}
			}
			return values
		}
	}
	compare("nodes", func(t *corev1.PodTemplateSpec) any {
		return []any{taken(&t.Spec.Affinity), taken(&t.Spec.NodeSelector), taken(&t.Spec.Tolerations)}
	})
	compare("files", func(t *corev1.PodTemplateSpec) any {
		defer delete(t.Annotations, checksumAnnotation)
		return t.Annotations[checksumAnnotation]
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
	return "changed: " + strings.Join(parts, ", ") + renaming(old, current)
}

// renaming tells of a plugin whose resources change names, which leaves new pods that ask for the old ones Pending.
func renaming(old, current *rendered.Workload) string {
	renames := func(w *rendered.Workload) bool {
		return strings.Contains(w.Files["config.yaml"], "renameByDefault: true")
	}
	switch {
	case current.Component() != nvidiaPlugin || renames(old) == renames(current):
		return ""
	case renames(current):
		return "; new pods must add .shared to the resource that they ask for"
	}
	return "; new pods must drop .shared from the resource that they ask for"
}

const checksumAnnotation = "gpuloom.dev/config-checksum"

func taken[T any](field *T) T {
	value := *field
	*field = *new(T)
	return value
}
