package generator_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/plan"
)

const (
	domainPlugin     = "nvidia-compute-domain-plugin"
	domainController = "nvidia-compute-domain-controller"
	domainDaemon     = "compute-domain-daemon-service-account"
	domainsOn        = "dra: {computeDomains: true}"
)

// makersOfPods lists the grants by which an account could run an image of its own choice.
func makersOfPods(stack *Stack) (makers []string) {
	workloads := []string{
		"pods", "pods/ephemeralcontainers", "replicationcontrollers",
		"daemonsets.apps", "deployments.apps", "replicasets.apps", "statefulsets.apps", "jobs.batch", "cronjobs.batch",
	}
	writes := func(verb string) bool { return verb == "create" || verb == "update" || verb == "patch" }
	for _, g := range stack.Read().Grants() {
		if slices.Contains(workloads, g.Resource) && slices.ContainsFunc(g.Verbs, writes) {
			makers = append(makers, g.Account+" "+g.Resource+" "+g.Scope)
		}
	}
	return makers
}

func TestOnlyComputeDomainsMayCreateWorkloads(t *testing.T) {
	granted := []string{domainDaemon + " pods namespace", domainController + " daemonsets.apps namespace"}
	EachExample(t, func(t *testing.T, name string, stack *Stack) {
		if name == "gb200" {
			assert.Equal(t, granted, makersOfPods(stack))
		} else {
			assert.Empty(t, makersOfPods(stack))
		}
	})
	for _, off := range []string{
		"nvidia: {allocation: dra, dra: {computeDomains: false, extendedResource: true}}",
		"nvidia: {enabled: false, " + domainsOn + "}, amd: {}",
	} {
		assert.Empty(t, makersOfPods(Render(t, "profile: generic, "+off)), off)
	}
}

func TestComputeDomainsGoBesideEveryAllocationAndRollNothing(t *testing.T) {
	for _, allocation := range []string{"devicePlugin", "dra", "platform"} {
		start := "profile: ubuntu, nvidia: {allocation: " + allocation
		on := Render(t, start+", "+domainsOn+"}")
		assert.Contains(t, on.On(Node(NVIDIA, OS("ubuntu", "24.04"))), domainPlugin)
		assert.NotContains(t, on.On(Node(OS("ubuntu", "24.04"))), domainPlugin)
		assert.Subset(t, on.Names("DeviceClass"), []string{"compute-domain-daemon.nvidia.com", "compute-domain-default-channel.nvidia.com"})
		assert.Equal(t, allocation == "dra", slices.Contains(on.Names("DeviceClass"), "gpu.nvidia.com"))
		assert.Subset(t, on.Names("CustomResourceDefinition"), []string{"computedomains.resource.nvidia.com", "computedomaincliques.resource.nvidia.com"})

		others := on.Templates()
		assert.Equal(t, domainPlugin, others[domainPlugin].Labels["gpuloom.dev/one-per-node"], "it must not repel the GPUs' plugin")
		delete(others, domainPlugin)
		delete(others, domainController)
		assert.Equal(t, Render(t, start+"}").Templates(), others)
	}
}

func TestComputeDomainsKeepToTheirPools(t *testing.T) {
	stack := Render(t, "profile: generic, nvidia: {}, pools: [{name: a, nvidia: {"+domainsOn+"}}, {name: b, nvidia: {"+domainsOn+"}}]")
	plugins := func(pool string) []string {
		return slices.DeleteFunc(stack.On(Node(NVIDIA, "gpuloom.dev/pool="+pool)), func(name string) bool { return !strings.HasPrefix(name, domainPlugin) })
	}
	assert.Equal(t, []string{domainPlugin + "-a"}, plugins("a"))
	assert.Equal(t, []string{domainPlugin + "-b"}, plugins("b"))
	assert.Empty(t, plugins("other"))
	assert.Equal(t, []string{"nfd-gc", "nfd-master", domainController}, stack.Names("Deployment"))
}

func TestComputeDomainsReachNodesThatRunThePlatformsPlugin(t *testing.T) {
	const body = "profile: gke, nvidia: {" + domainsOn + "}"
	stack, node := Render(t, body), NVIDIA+" "+OS("cos", "121")
	assert.Contains(t, stack.On(Node(node)), domainPlugin+"-host-plugin")
	assert.NotContains(t, stack.On(Node(node)), domainPlugin)
	assert.Contains(t, stack.On(Node(node, "gke-no-default-nvidia-gpu-device-plugin=true")), domainPlugin)
	assert.Equal(t, "/home/kubernetes/bin/nvidia", stack.Env(domainPlugin+"-host-plugin", domainPlugin)["HOST_DRIVER_ROOT"])
	assert.True(t, planOf(t, body).Any(func(pool *plan.Pool) bool { return pool.Whole != nil && pool.HasComputeDomains() }))
}

func TestTheDriverManagerPausesThePluginForComputeDomains(t *testing.T) {
	stack := Example(t, "gb200")
	assert.Equal(t, "nvidia-dra-driver-kubelet-plugin", stack.Templates()[domainPlugin].Labels["app"])
	assert.NotContains(t, stack.On(Node(NVIDIA, OS("ubuntu", "24.04"), "nvidia.com/gpu.deploy.dra-driver=paused-for-driver-upgrade")), domainPlugin)
}

func TestOneProgramSetsTheCliquesLabel(t *testing.T) {
	for mode, byPlugin := range map[string]bool{"install": false, "existing": false, "none": true} {
		stack := Render(t, "profile: eks-al2023, nfd: {mode: "+mode+"}, nvidia: {"+domainsOn+"}")
		assert.Equal(t, !byPlugin, slices.Contains(stack.Names("DaemonSet"), "nvidia-gfd"), mode)
		assert.Equal(t, byPlugin, stack.Env(domainPlugin, domainPlugin)["GPU_CLIQUE_LABEL_ENABLED"] == "true", mode)
		assert.Equal(t, byPlugin, slices.Contains(grants(stack), grant{domainPlugin, "cluster", "nodes", "patch"}), mode)
	}
}

func TestTheDaemonsPullAsTheStackDoes(t *testing.T) {
	stack := Render(t, "profile: generic, images: {registry: mirror.example.com, pullSecrets: [a, b]}, nvidia: {"+domainsOn+"}")
	controller := stack.Templates()[domainController].Spec.Containers[0]
	require.Contains(t, controller.Image, "mirror.example.com/")
	assert.Subset(t, controller.Env, []corev1.EnvVar{{Name: "IMAGE_NAME", Value: controller.Image}, {Name: "CD_DAEMON_IMAGE_PULL_SECRET_NAMES", Value: "a,b"}})
}

func TestOpenShiftLetsTheDaemonsBeRootAndNoMore(t *testing.T) {
	const constraints = "securitycontextconstraints.security.openshift.io "
	used := map[string]string{}
	for _, g := range grants(Render(t, "profile: openshift, nfd: {mode: existing}, nvidia: {"+domainsOn+"}")) {
		if name, is := strings.CutPrefix(g.resource, constraints); is && strings.Contains(g.account, "compute-domain") {
			used[g.account] += name
		}
	}
	assert.Equal(t, map[string]string{domainPlugin: "privileged", domainDaemon: "anyuid"}, used)
}

// NVIDIA's chart, with only ComputeDomains on, commonly runs beside a device plugin.
func TestOthersComputeDomainsAreNoSecondPlugin(t *testing.T) {
	identify := func(name, app string, containers ...string) *model.Component {
		template := &corev1.PodTemplateSpec{}
		template.Labels = map[string]string{"app": app}
		for _, container := range containers {
			template.Spec.Containers = append(template.Spec.Containers, corev1.Container{Name: container, Image: "nvcr.io/nvidia/dra-driver-nvidia-gpu:v0.5.0"})
		}
		return model.IdentifyDaemonSet(name, template)
	}
	assert.Same(t, model.NVIDIADomainPlugin, identify("kubelet-plugin", model.NVIDIADRA.App, "compute-domains"))
	assert.Same(t, model.NVIDIADRA, identify("kubelet-plugin", model.NVIDIADRA.App, "compute-domains", "gpus"))
	assert.Nil(t, identify("computedomain-daemon-0a1b", "", "compute-domain-daemon"))
}
