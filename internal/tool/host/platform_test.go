package host

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

func TestEachNodeOfASplitPoolGetsItsOwnPartsPod(t *testing.T) {
	const oke = "nvidia.com/gpu=true oci.oraclecloud.com/fault-domain=1"
	for _, c := range []struct{ profile, labels, want string }{
		{"gke", "", "gpu-test-nvidia-host-plugin"},
		{"gke", "gke-no-default-nvidia-gpu-device-plugin=true", "gpu-test-nvidia"},
		{"gke", "gpuloom.dev/pool=shared", "gpu-test-nvidia-host-plugin"},
		{"gke", "gpuloom.dev/pool=shared gke-no-default-nvidia-gpu-device-plugin=true", "gpu-test-nvidia-shared"},
		{"aks", "", "gpu-test-nvidia"},
		{"aks", "kubernetes.azure.com/dcgm-exporter=enabled", "gpu-test-nvidia-host-plugin"},
		{"oracle", oke, "gpu-test-nvidia-host-plugin"},
		{"oracle", oke + " oci.oraclecloud.com/disable-gpu-device-plugin=true", "gpu-test-nvidia"},
	} {
		all := sections(t, "profile: "+c.profile+", nvidia: {}, pools: [{name: shared, nvidia: {sharing: {replicas: 2, rename: true}}}]", usual)
		pods := lists.Map(all, func(s Section) corev1.Pod { return podOf(t, s) })
		fitting := lists.Where(pods, func(pod corev1.Pod) bool { return placement.Of(&pod.Spec).Selects(stacktest.Node(c.labels)) })
		assert.Equal(t, []string{c.want}, lists.Map(fitting, func(pod corev1.Pod) string { return pod.Name }), c)
	}
}

func TestOnlyThePartsThatCanExistAreDescribed(t *testing.T) {
	assert.Len(t, sections(t, "profile: gke, nvidia: {}, intel: {}", usual), 3)
	assert.Len(t, sections(t, `profile: gke, nvidia: {}, nodeSelector: {gke-no-default-nvidia-gpu-device-plugin: "true"}`, usual), 1)
}

func TestPodFindsTheDriverWhereThereIsNoToolkit(t *testing.T) {
	libraries := corev1.EnvVar{Name: "LD_LIBRARY_PATH", Value: "/usr/local/nvidia/lib64"}
	// This stack has no pod of the sample's image.
	s := sections(t, "profile: gke, nvidia: {allocation: platform}, images: {registry: registry.example.com}", usual)[0]
	pod := podOf(t, s).Spec
	assert.Contains(t, pod.Containers[0].Image, "registry.example.com/nvidia/k8s/cuda-sample:")
	assert.Contains(t, pod.Containers[0].Env, libraries)
	assert.Nil(t, pod.RuntimeClassName)
	assert.Contains(t, strings.Join(s.Workload, " "), "nvidia-smi is in /usr/local/nvidia/bin")
	assert.NotContains(t, podOf(t, sections(t, "profile: gke, nvidia: {}", usual)[0]).Spec.Containers[0].Env, libraries)
}

func TestEachVendorsDRAPodClaimsItsClass(t *testing.T) {
	for _, vendor := range []string{"intel", "amd"} {
		s := sections(t, "profile: ubuntu, "+vendor+": {allocation: dra}", usual)[0]
		container := podOf(t, s).Spec.Containers[0]
		assert.Empty(t, container.Resources.Limits)
		assert.Len(t, container.Resources.Claims, 1)
		assert.Contains(t, s.Test, "deviceClassName: gpu."+vendor+".com")
	}
}

func TestWhatEachSettingNeedsOfTheHost(t *testing.T) {
	for _, c := range []struct {
		spec        string
		section     int
		says, omits string
	}{
		{"profile: gke, nvidia: {}", 0, "run its driver installer yourself", "as the stack brings none"},
		{"profile: gke, nvidia: {}", 0, "a writable /home/kubernetes/bin/nvidia", "/usr/local"},
		{"profile: gke, nvidia: {}", 1, "No toolkit is needed", "containerd"},
		{"profile: gke, nvidia: {driver: {mode: container}}", 0, "No driver image is for the OS cos", "the OS ubuntu"},
		{"profile: aks, nvidia: {}", 1, "kubernetes.azure.com/dcgm-exporter=enabled", "runtime handler"},
		{"profile: eks-bottlerocket, nvidia: {}", 0, "The platform's own device plugin", "No plugin"},
		{"profile: eks-bottlerocket, osVersions: [1.63.0], nvidia: {allocation: dra}", 0, "kubelet-device-plugins.nvidia.enabled to false", "platform's own"},
		{"profile: flatcar, nvidia: {}", 0, "nvidia-runtime", "nvidia-ctk"},
		{"profile: debian, nvidia: {allocation: platform}", 0, "A device plugin of its own", "For DRA"},
		{"profile: debian, runtime: k0s, nvidia: {}", 0, "a file of your own in /etc/k0s/containerd.d,", "nvidia-gpuloom.toml"},
		{"profile: debian, runtime: k0s, nvidia: {}", 0, "does not start with a version 2 file", "nvidia-ctk"},
		{"profile: debian, runtime: microk8s, nvidia: {}", 0, "Add that in /var/snap/microk8s/current/args/containerd-template.toml", "version 2"},
		{"profile: generic, nvidia: {}", 0, "nvidia-uvm if it has that one", "nvidia and nvidia-uvm"},
		{"profile: generic, nvidia: {allocation: dra}", 0, "nvidia and nvidia-uvm", "if it has"},
		{"profile: generic, nvidia: {toolkit: {mode: container}}", 0, "nvidia and nvidia-uvm", "if it has"},
		{"profile: ubuntu, runtime: microk8s, nvidia: {}", 0, "/var/snap/microk8s/common/run/containerd.sock", "--root-dir"},
		{"profile: ubuntu, runtime: k0s, amd: {allocation: dra}", 0, "--root-dir is /var/lib/k0s/kubelet", "driver 580"},
		{"profile: own, profiles: [{name: own, extends: generic, nvidia: {runtimeHandler: nvidia-cdi}}], nvidia: {}", 0, "handler nvidia-cdi.", "nvidia-ctk"},
		{"profile: debian, nvidia: {isolation: true}", 0, "envvar-when-unprivileged = false", "IMEX"},
		{"profile: debian, nvidia: {isolation: true, allocation: dra}", 0, "does not check", "volume-mounts"},
		{"profile: debian, runtime: own, runtimes: [{name: own, engine: containerd, socket: /run/k/s, config: /etc/k/c.toml, dropIn: /etc/k/d/n.toml}], nvidia: {}",
			0, "--config=/etc/k/c.toml --drop-in-config=/etc/k/d/n.toml", "--root-dir"},
		{"profile: ubuntu, nvidia: {isolation: true}", 0, "toolkit container", "envvar-when-unprivileged"},
		{"profile: debian, nvidia: {dra: {computeDomains: true}}", 0, "mask --now nvidia-imex.service", "For DRA"},
		{"profile: ubuntu, nvidia: {dra: {computeDomains: true}}", 0, "multi-node NVLink", "nvidia-imex"},
		{"profile: ubuntu, nvidia: {allocation: dra, dra: {extendedResource: true}}", 0, "Kubernetes 1.36", "NVLink"},
	} {
		all := sections(t, c.spec, usual)
		require.Greater(t, len(all), c.section, c.spec)
		needs := strings.Join(all[c.section].Needs, " ")
		assert.Contains(t, needs, c.says, c.spec)
		assert.NotContains(t, needs, c.omits, c.spec)
	}
}
