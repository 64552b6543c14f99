// Package stacktest renders specs for tests, and reads the output back as a cluster would.
package stacktest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// Spec wraps the body of a spec, given as one line of flow YAML, in a GPUStack.
func Spec(body string) []byte {
	return []byte("apiVersion: gpuloom.dev/v1alpha1\nkind: GPUStack\nmetadata: {name: gpu}\nspec: {" + body + "}\n")
}

// Stack is a rendered spec.
type Stack struct {
	generator.Manifests
	Warnings   []error
	DaemonSets []appsv1.DaemonSet
	t          testing.TB
}

// Render renders the body of a spec, which must be valid.
func Render(t testing.TB, body string) *Stack {
	t.Helper()
	return RenderFile(t, Spec(body))
}

// RenderFile renders a whole GPUStack, which must be valid.
func RenderFile(t testing.TB, spec []byte) *Stack {
	t.Helper()
	parsed, err := generator.Parse("gpuloom.yaml", spec)
	require.NoError(t, err, "%s", spec)
	manifests, err := generator.Render(parsed)
	require.NoError(t, err, "%s", spec)
	s := &Stack{Manifests: manifests, Warnings: parsed.Warnings(), t: t}
	s.DaemonSets = All[appsv1.DaemonSet](s, "DaemonSet")
	return s
}

// Read returns the output as gpuloom's own tools see it.
func (s *Stack) Read() *rendered.Stack {
	s.t.Helper()
	stack, err := rendered.Read(s.YAML())
	require.NoError(s.t, err)
	return stack
}

// All decodes the objects of one kind, and fails on a field that T lacks.
func All[T any](s *Stack, kind string) []T {
	s.t.Helper()
	return lists.Map(s.Names(kind), func(name string) T { return Get[T](s, kind, name) })
}

// Get decodes one object, which must exist.
func Get[T any](s *Stack, kind, name string) T {
	s.t.Helper()
	i := slices.IndexFunc(s.Manifests, func(m generator.Manifest) bool { return m.Kind == kind && m.Name == name })
	require.GreaterOrEqual(s.t, i, 0, "no %s %s among %v", kind, name, s.Names(kind))
	var object T
	require.NoError(s.t, yaml.UnmarshalStrict(s.Manifests[i].YAML, &object))
	return object
}

// Names lists the objects of one kind.
func (s *Stack) Names(kind string) []string {
	ofKind := lists.Where(s.Manifests, func(m generator.Manifest) bool { return m.Kind == kind })
	return lists.Map(ofKind, func(m generator.Manifest) string { return m.Name })
}

// Templates returns each workload's pod template by name.
func (s *Stack) Templates() map[string]corev1.PodTemplateSpec {
	templates := map[string]corev1.PodTemplateSpec{}
	for _, d := range s.DaemonSets {
		templates[d.Name] = d.Spec.Template
	}
	for _, d := range All[appsv1.Deployment](s, "Deployment") {
		templates[d.Name] = d.Spec.Template
	}
	return templates
}

// Pod returns a DaemonSet's pod.
func (s *Stack) Pod(daemonSet string) corev1.PodSpec {
	s.t.Helper()
	return Get[appsv1.DaemonSet](s, "DaemonSet", daemonSet).Spec.Template.Spec
}

// Container returns a container or init container of a DaemonSet.
func (s *Stack) Container(daemonSet, name string) corev1.Container {
	s.t.Helper()
	found := lists.First(podspec.Containers(new(s.Pod(daemonSet))), func(c *corev1.Container) bool { return c.Name == name })
	require.NotNil(s.t, found, "no container %s in %s", name, daemonSet)
	return *found
}

// Env returns a container's variables. One that holds a field of the pod has the field's path.
func (s *Stack) Env(daemonSet, container string) map[string]string {
	s.t.Helper()
	env := map[string]string{}
	for _, variable := range s.Container(daemonSet, container).Env {
		env[variable.Name] = variable.Value
		if variable.ValueFrom != nil {
			env[variable.Name] = variable.ValueFrom.FieldRef.FieldPath
		}
	}
	return env
}

// HostPaths returns the host path behind each of a container's mount paths.
func (s *Stack) HostPaths(daemonSet, container string) map[string]string {
	s.t.Helper()
	paths := map[string]string{}
	mounts := s.Container(daemonSet, container).VolumeMounts
	for _, volume := range s.Pod(daemonSet).Volumes {
		for _, mount := range mounts {
			if volume.Name == mount.Name && volume.HostPath != nil {
				paths[mount.MountPath] = volume.HostPath.Path
			}
		}
	}
	return paths
}

// Data returns a ConfigMap's files.
func (s *Stack) Data(configMap string) map[string]string {
	s.t.Helper()
	return Get[corev1.ConfigMap](s, "ConfigMap", configMap).Data
}

// Containers lists a pod's init containers and containers in order.
func Containers(pod corev1.PodSpec) []corev1.Container {
	return slices.Concat(pod.InitContainers, pod.Containers)
}
