package generator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const rhel9Driver = "nvidia-driver-rhel9"

func containerNames(containers []corev1.Container) []string {
	var names []string
	for _, c := range containers {
		names = append(names, c.Name)
	}
	return names
}

func TestContainersRunInOrder(t *testing.T) {
	assert.Equal(t, []string{"wait-for-driver", "check-injection", "check-cuda", "wait-for-plugin", "nvidia-validator"},
		containerNames(Containers(Example(t, "rhel").Pod("nvidia-validator"))))
	assert.Equal(t, []string{"copy-shell", "prepare-node", "wait-for-pull-secret", "check-driver-toolkit", "driver-manager", "nvidia-driver", "driver-toolkit"},
		containerNames(Containers(Example(t, "openshift").Pod("nvidia-driver-rhel9-6-c93d996a"))))
}

// The driver manager waits for pods by these app labels after changing these node labels.
func TestDriverManagerCanPauseEveryPodThatHoldsTheDriver(t *testing.T) {
	stack := Render(t, "profile: rhel, nvidia: {metrics: {enabled: true}, sharing: {strategy: mps, replicas: 2}, mig: {layout: all-disabled}}")
	seeded := strings.Fields(stack.Env(rhel9Driver, "prepare-node")["OPERANDS"])
	for name, known := range map[string]struct{ label, app string }{
		"nvidia-toolkit":       {"container-toolkit", "nvidia-container-toolkit-daemonset"},
		"nvidia-device-plugin": {"device-plugin", "nvidia-device-plugin-daemonset"},
		"nvidia-gfd":           {"gpu-feature-discovery", "gpu-feature-discovery"},
		"nvidia-dcgm-exporter": {"dcgm-exporter", "nvidia-dcgm-exporter"},
		"nvidia-mig-manager":   {"mig-manager", "nvidia-mig-manager"},
		"nvidia-mps":           {"device-plugin", "nvidia-device-plugin-daemonset"},
		"nvidia-validator":     {"operator-validator", "nvidia-operator-validator"},
	} {
		assert.Equal(t, known.app, stack.Templates()[name].Labels["app"])
		assert.Contains(t, seeded, known.label)
		assert.Contains(t, stack.On(Node(NVIDIA, OS("rhel", "9.6"), deploy+known.label+"=true")), name)
		assert.NotContains(t, stack.On(Node(NVIDIA, OS("rhel", "9.6"), deploy+known.label+"=paused-for-driver-upgrade")), name)
	}
}

func TestDriverDigestFollowsTheModulesAlone(t *testing.T) {
	digest := func(settings string) string {
		stack := Render(t, "profile: rhel, nvidia: {"+settings+"}")
		digest := stack.Env(rhel9Driver, "nvidia-driver")["DRIVER_CONFIG_DIGEST"]
		assert.NotEmpty(t, digest)
		assert.Equal(t, digest, stack.Env(rhel9Driver, "driver-manager")["DRIVER_CONFIG_DIGEST"])
		return digest
	}
	base := digest("")
	for _, reloads := range []string{"version: 595.91.07", "modules: open", "parameters: {nvidia: [a=1]}"} {
		assert.NotEqual(t, base, digest("driver: {"+reloads+"}"), reloads)
	}
	assert.NotEqual(t, digest("driver: {parameters: {nvidia: [a=1]}}"), digest("driver: {parameters: {nvidia: [a=2]}}"))
	for _, keeps := range []string{"update: {evictUnmanaged: true}", `driver: {build: {proxy: {http: "http://p:1"}, caConfigMap: ca, repoConfigMap: r}}`} {
		assert.Equal(t, base, digest(keeps), keeps)
	}
}

func TestDriverDigestFollowsTheSidecarsImages(t *testing.T) {
	const driver = "nvidia-driver-ubuntu24-04-e6730526"
	digest := func(build, patches string) string {
		stack := Render(t, `profile: ubuntu, osVersions: ["24.04"], nvidia: {driver: {gds: true, gdrcopy: true, build: {`+build+`}}}, patches: [`+patches+`]`)
		return stack.Env(driver, "driver-manager")["DRIVER_CONFIG_DIGEST"]
	}
	assert.Equal(t, digest("", ""), digest(`proxy: {http: "http://p:1"}, caConfigMap: ca`, ""))
	for _, sidecar := range []string{"nvidia-gds", "nvidia-gdrcopy"} {
		patch := `{patch: "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: ` + driver + `, namespace: gpu-system},
 spec: {template: {spec: {containers: [{name: ` + sidecar + `, image: registry.example.com/other}]}}}}"}`
		assert.NotEqual(t, digest("", ""), digest("", patch), sidecar)
	}
}

func TestDriverSettingsReachTheContainer(t *testing.T) {
	stack := Render(t, `profile: rhel, nvidia: {update: {evictEmptyDir: false, evictUnmanaged: true}, driver: {modules: OPEN,
 parameters: {nvidia: [a=1, b=2], nvidia_uvm: [c=3]}, build: {proxy: {https: "http://proxy:3128", noProxy: ".a, .b"}}}}`)
	assert.Subset(t, stack.Env(rhel9Driver, "nvidia-driver"), map[string]string{
		"KERNEL_MODULE_TYPE": "open", "HTTPS_PROXY": "http://proxy:3128", "https_proxy": "http://proxy:3128", "no_proxy": ".a,.b",
	})
	assert.Subset(t, stack.Env(rhel9Driver, "driver-manager"), map[string]string{
		"DRAIN_DELETE_EMPTYDIR_DATA": "false", "DRAIN_USE_FORCE": "true", "ENABLE_AUTO_DRAIN": "false", "OPERATOR_NAMESPACE": "metadata.namespace",
	})
	assert.Equal(t, map[string]string{"nvidia.conf": "a=1\nb=2\n", "nvidia-uvm.conf": "c=3\n"}, stack.Data("nvidia-driver-config"))
	assert.Contains(t, stack.Container(rhel9Driver, "nvidia-driver").VolumeMounts,
		corev1.VolumeMount{Name: "config", ReadOnly: true, MountPath: "/drivers/nvidia-uvm.conf", SubPath: "nvidia-uvm.conf"})
}

func TestSubscriptionIsMountedWhereTheBuildNeedsIt(t *testing.T) {
	for settings, want := range map[string]string{
		"nvidia: {}":                "/etc/pki/entitlement",
		"runtime: crio, nvidia: {}": "",
		"nvidia: {driver: {build: {repoConfigMap: mirror}}}":                         "",
		"nvidia: {driver: {build: {hostSubscription: false}}}":                       "",
		"nvidia: {driver: {build: {repoConfigMap: mirror, hostSubscription: true}}}": "/etc/pki/entitlement",
	} {
		assert.Equal(t, want, Render(t, "profile: rhel, "+settings).HostPaths(rhel9Driver, "nvidia-driver")["/run/secrets/etc-pki-entitlement"], settings)
	}
}

func TestToolkitIsWiredToTheRuntime(t *testing.T) {
	containerd, crio := Example(t, "rhel"), Example(t, "openshift")
	assert.Subset(t, containerd.Env("nvidia-toolkit", "nvidia-toolkit"), map[string]string{
		"RUNTIME": "containerd", "RUNTIME_SOCKET": "/runtime/sock-dir/containerd.sock", "NVIDIA_RUNTIME_SET_AS_DEFAULT": "false",
		"RUNTIME_DROP_IN_CONFIG_HOST_PATH": "/etc/containerd/conf.d/99-nvidia.toml",
	})
	assert.Equal(t, "/run/containerd", containerd.HostPaths("nvidia-toolkit", "nvidia-toolkit")["/runtime/sock-dir"])
	assert.Subset(t, crio.Env("nvidia-toolkit", "nvidia-toolkit"), map[string]string{
		"RUNTIME": "crio", "CRIO_CONFIG_MODE": "config", "RUNTIME_DROP_IN_CONFIG": "/runtime/config-dir.d/99-nvidia.conf",
	})
	assert.Equal(t, "/etc/crio/crio.conf.d", crio.HostPaths("nvidia-toolkit", "nvidia-toolkit")["/runtime/config-dir.d"])
	assert.Nil(t, containerd.Pod("nvidia-toolkit").RuntimeClassName, "it makes the handler")
	assert.NotContains(t, containerd.Env("nvidia-toolkit", "wait-for-driver"), "NEEDS_TOOLKIT_POD", "it would wait for itself")
}

func TestRuntimeClassOnlyWhereTheHostNeedsOne(t *testing.T) {
	talos, eks := Example(t, "talos-nvidia"), Example(t, "eks-al2023")
	assert.Equal(t, []string{"nvidia"}, talos.Names("RuntimeClass"))
	assert.Equal(t, new("nvidia"), talos.Pod("nvidia-gfd").RuntimeClassName)
	assert.Empty(t, eks.Names("RuntimeClass"))
	assert.Nil(t, eks.Pod("nvidia-gfd").RuntimeClassName)
	assert.Equal(t, "envvar", talos.Env("nvidia-device-plugin", "nvidia-device-plugin")["DEVICE_LIST_STRATEGY"])
}

// Talos's root is read-only, and its kubelet checks a type in a partial view of the host.
func TestTalosMountsOnlyWhatItHas(t *testing.T) {
	has := []string{
		"/", "/sys", "/boot", "/lib", "/usr/lib", "/proc/swaps", "/etc/os-release", "/dev/dri", "/sys/class/drm",
		"/etc/kubernetes/node-feature-discovery/features.d", "/var/lib/kubelet/device-plugins", "/var/run/cdi",
	}
	for name, template := range Render(t, "profile: talos, nvidia: {}, intel: {}").Templates() {
		for _, volume := range template.Spec.Volumes {
			if volume.HostPath != nil {
				assert.Contains(t, has, volume.HostPath.Path, name)
				assert.Nil(t, volume.HostPath.Type, name)
			}
		}
	}
}

func TestGFDUsesFilesOnlyForOpenShiftsOwnNFD(t *testing.T) {
	assert.Equal(t, "false", Example(t, "openshift").Env("nvidia-gfd", "nvidia-gfd")["USE_NODE_FEATURE_API"])
	assert.Contains(t, Example(t, "openshift").HostPaths("nvidia-gfd", "nvidia-gfd"), "/etc/kubernetes/node-feature-discovery/features.d")
	assert.NotContains(t, Example(t, "openshift-pinned").Env("nvidia-gfd", "nvidia-gfd"), "USE_NODE_FEATURE_API")
}
