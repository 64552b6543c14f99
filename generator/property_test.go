package generator_test

import (
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	psa "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestPromisesHoldForRandomStacks(t *testing.T) {
	for seed := range int64(30) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewSource(seed))
			model := randomValidModel(random)
			t.Log(model)
			stack := Render(t, model.String())

			assert.Equal(t, stack.YAML(), Render(t, model.String()).YAML(), "bytes are stable")
			slices.Reverse(model.pools)
			assert.Equal(t, string(stack.YAML()), string(Render(t, model.String()).YAML()), "the order of pools is no setting")
			assertReferencesResolve(t, stack, model)
			assertPodSecurityAdmits(t, stack)
			for _, pool := range append(model.pools, level{name: "no-pool"}) {
				assertPoolIsServed(t, random, stack, model, pool)
			}
			for range 30 {
				assertOneOfEach(t, stack, randomNode(random, model))
			}
		})
	}
}

func assertReferencesResolve(t *testing.T, stack *Stack, model stackModel) {
	for name, template := range stack.Templates() {
		pod := template.Spec
		assert.Contains(t, stack.Names("ServiceAccount"), pod.ServiceAccountName, name)
		if pod.RuntimeClassName != nil && !strings.Contains(model.String(), "k3s") {
			assert.Contains(t, stack.Names("RuntimeClass"), *pod.RuntimeClassName, name)
		}
		files := map[string][]string{}
		for _, volume := range pod.Volumes {
			files[volume.Name] = nil
			if volume.ConfigMap != nil && volume.ConfigMap.Name != "mine" {
				for _, item := range volume.ConfigMap.Items {
					files[volume.Name] = append(files[volume.Name], item.Key)
				}
				assert.Subset(t, slices.Collect(maps.Keys(stack.Data(volume.ConfigMap.Name))), files[volume.Name], name)
			}
		}
		for _, c := range Containers(pod) {
			var paths, mounted []string
			for _, mount := range c.VolumeMounts {
				assert.Contains(t, files, mount.Name, name)
				assert.NotContains(t, paths, mount.MountPath, name)
				paths = append(paths, mount.MountPath)
				for _, file := range files[mount.Name] {
					mounted = append(mounted, mount.MountPath+"/"+file)
				}
			}
			for _, word := range wordsOf(c) {
				if strings.HasPrefix(word, "/gpuloom/") || strings.HasPrefix(word, "/config/") {
					assert.Contains(t, mounted, word, "%s/%s", name, c.Name)
				}
			}
		}
	}
	for _, binding := range All[rbacv1.RoleBinding](stack, "RoleBinding") {
		assert.Contains(t, append(stack.Names("ServiceAccount"), "prometheus-k8s"), binding.Subjects[0].Name)
		assert.Contains(t, stack.Names("Role"), binding.RoleRef.Name)
	}
	for _, binding := range All[rbacv1.ClusterRoleBinding](stack, "ClusterRoleBinding") {
		assert.Contains(t, stack.Names("ServiceAccount"), binding.Subjects[0].Name)
		assert.Contains(t, stack.Names("ClusterRole"), binding.RoleRef.Name)
	}
	for _, service := range All[corev1.Service](stack, "Service") {
		assert.Subset(t, stack.Templates()[service.Name].Labels, service.Spec.Selector)
		assert.Equal(t, service.Spec.Ports[0].TargetPort.String(), stack.Pod(service.Name).Containers[0].Ports[0].Name)
	}
}

// wordsOf lists where a container could name a file.
func wordsOf(c corev1.Container) []string {
	words := slices.Clone(c.Command)
	for _, variable := range c.Env {
		words = append(words, variable.Value)
	}
	for _, probe := range []*corev1.Probe{c.StartupProbe, c.LivenessProbe, c.ReadinessProbe} {
		if probe != nil && probe.Exec != nil {
			words = append(words, probe.Exec.Command...)
		}
	}
	return words
}

func assertPodSecurityAdmits(t *testing.T, stack *Stack) {
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	require.NoError(t, err)
	restricted := psa.LevelVersion{Level: psa.LevelRestricted, Version: psa.LatestVersion()}
	levels, faults := psa.PolicyToEvaluate(Get[corev1.Namespace](stack, "Namespace", "gpu-system").Labels,
		psa.Policy{Enforce: restricted, Warn: restricted, Audit: restricted})
	require.Empty(t, faults)
	for name, template := range stack.Templates() {
		checked := []psa.LevelVersion{levels.Enforce, levels.Warn, levels.Audit}
		if name == "nfd-master" || name == "nfd-gc" {
			checked = append(checked, restricted)
		}
		for _, level := range checked {
			result := policy.AggregateCheckResults(evaluator.EvaluatePod(level, &template.ObjectMeta, &template.Spec))
			assert.True(t, result.Allowed, "%s at %s: %s", name, level, result.ForbiddenDetail())
		}
	}
}

// podsOn returns what a node runs by component, less the names that depend on the pool.
func podsOn(t *testing.T, stack *Stack, node *corev1.Node) map[string]appsv1.DaemonSetSpec {
	pods := map[string]appsv1.DaemonSetSpec{}
	for _, name := range stack.On(node) {
		d := Get[appsv1.DaemonSet](stack, "DaemonSet", name)
		component := d.Labels[componentLabel]
		require.NotContains(t, pods, component, "two on one node: %v", node.Labels)
		d.Spec.Selector, d.Spec.Template.Spec.Affinity.NodeAffinity = nil, nil
		delete(d.Spec.Template.Labels, "gpuloom.dev/workload")
		for _, volume := range d.Spec.Template.Spec.Volumes {
			if volume.Name == "config" {
				volume.ConfigMap.Name = "" // The checksum stands for its content.
			}
		}
		pods[component] = d.Spec
	}
	delete(pods, "nfd-worker")
	return pods
}

// A pool's nodes must run just what they would if the pool's settings were the whole stack's.
func assertPoolIsServed(t *testing.T, random *rand.Rand, stack *Stack, model stackModel, pool level) {
	flat := stackModel{nfd: model.nfd, top: model.top.inheritedBy(pool)}
	host := hosts[flat.top.settings["profile"]] + " gpuloom.dev/pool=" + pool.name + " " + pick(random, "", "a:NoSchedule", "b:NoExecute")
	assert.Empty(t, podsOn(t, stack, Node(host)), "a CPU node in %s", pool.name)

	node := Node(host, allGPUs)
	got := podsOn(t, stack, node)
	anyOn := false
	for _, vendor := range vendors {
		on := flat.top.isOn(vendor)
		anyOn = anyOn || on
		_, hasPlugin := got[vendor+"-device-plugin"]
		_, hasDRA := got[vendor+"-dra"]
		assert.Equal(t, on, hasPlugin != hasDRA, "exactly one plugin of %s in %s", vendor, pool.name)
	}
	if _, err := generator.Parse("", Spec(flat.String())); err != nil {
		// Alone, a pool may lack a vendor, or a use for an update setting that it inherits.
		require.True(t, !anyOn && len(got) == 0 || strings.Contains(err.Error(), "nvidia.update"), "%s: %v", flat, err)
		return
	}
	assert.Equal(t, podsOn(t, Render(t, flat.String()), node), got, "pool %s", pool.name)
}

func assertOneOfEach(t *testing.T, stack *Stack, node *corev1.Node) {
	var components []string
	running := stack.On(node)
	for _, d := range stack.DaemonSets {
		if slices.Contains(running, d.Name) {
			component := strings.Replace(d.Labels[componentLabel], "-dra", "-device-plugin", 1)
			assert.NotContains(t, components, component, "%v", node.Labels)
			components = append(components, component)
		}
	}
}
