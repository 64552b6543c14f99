package doctor

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
)

const rhel = "{profile: rhel, nvidia: {}}"

// Each fault is staged on top of those before it, so doctor must each time prefer the new, earlier link.
func TestTheEarliestBrokenLinkComesFirst(t *testing.T) {
	c := healthy(t, rhel)
	c.requireHealthy()

	c.job("train", "nvidia.com/gpu.shared")
	c.expect(result{ID: "gpu-pod-pending", Message: "Insufficient nvidia.com/gpu.shared"})

	c.Offer("gpu", "nvidia.com/gpu", 0)
	c.serveLog("gpu", "No devices found. Waiting indefinitely.")
	c.expect(result{ID: "resource-missing", Node: "gpu", Message: "No devices found"})

	plugin := c.podOn("gpu", "nvidia-device-plugin")
	c.hold(plugin, crashed("nvidia-device-plugin", "error starting plugins"))
	c.expect(result{ID: "plugin-failing", Node: "gpu", Message: "error starting plugins"})

	c.hold(plugin, waiting("wait-for-driver", "PodInitializing"))
	c.warn(plugin, "FailedCreatePodSandBox", `failed to get sandbox runtime: no runtime for "nvidia" is configured`)
	c.expect(result{ID: "runtime-handler-missing", Node: "gpu", Message: `no runtime for "nvidia"`})

	toolkit := c.podOn("gpu", "nvidia-toolkit")
	c.hold(toolkit, crashed("nvidia-toolkit", "unable to dial containerd"))
	c.expect(result{ID: "toolkit-failing", Node: "gpu", Message: "unable to dial"})

	c.hold(toolkit, crashed("wait-for-driver", "gave up waiting for the driver after 1800 s: host: there is no nvidia-smi at /usr/bin/nvidia-smi"))
	c.hold(c.podOn("gpu", "nvidia-driver"), crashed("nvidia-driver", "Could not resolve Linux kernel version"))
	c.expect(result{ID: "driver-failing", Node: "gpu", Message: "Could not resolve"})

	c.Label("gpu", nodeLabels{deploy + "driver": "pre-installed"})
	c.expect(result{ID: "stale-pre-installed", Node: "gpu", Message: "there is no nvidia-smi"})

	c.Label("gpu", nodeLabels{deploy + "device-plugin": "paused-for-driver-upgrade"})
	c.expect(result{ID: "labels-paused", Node: "gpu", Message: "device-plugin"})

	c.AddNode("new")
	worker := c.podOn("new", "nfd-worker")
	c.hold(worker, crashed("nfd-worker", "failed to create NodeFeature"))
	c.expect(result{ID: "nfd-not-running", Node: "new", Message: "failed to create NodeFeature"})

	c.Kubectl(nil, "label", "--overwrite", "namespace", "gpu-system", "pod-security.kubernetes.io/enforce=baseline")
	c.Kubectl(nil, "delete", "pod", "--namespace=gpu-system", "--force", worker.Name)
	c.expect(result{ID: "pods-refused", Node: "new", Message: "violates PodSecurity"})
}

func TestADriverUpgrade(t *testing.T) {
	c := healthy(t, rhel)
	c.job("train", "nvidia.com/gpu")
	c.install("{profile: rhel, nvidia: {driver: {version: 595.91.07}}}")
	c.expect(result{ID: "old-driver", Severity: "warning", Node: "gpu", Message: "595.91.07-rhel9"})

	// Going back makes the pod current again, though the DaemonSet's generation has moved on.
	c.install(rhel)
	c.heal()
	c.requireHealthy()

	c.Label("gpu", nodeLabels{deploy + "device-plugin": "paused-for-driver-upgrade"})
	c.hold(c.podOn("gpu", "nvidia-driver"), crashed("driver-manager", "cannot delete Pods that declare no controller: default/train"))
	c.expect(result{ID: "eviction-blocked", Node: "gpu", Message: "default/train (no controller)"})
}

func TestALeftoverBlocksItsSuccessor(t *testing.T) {
	c := healthy(t, rhel)
	c.Label("gpu", nodeLabels{"gpuloom.dev/pool": "a"})
	c.install("{profile: rhel, pools: [{name: a, nvidia: {}}]}")
	c.expect(result{ID: "pod-blocked", Node: "gpu", Message: "holds the node"})
	assert.True(t, slices.ContainsFunc(c.doctor().Findings, func(f result) bool {
		return f.ID == "leftover" && strings.Contains(f.Message, "nvidia-driver-rhel9 ")
	}))
}

func TestOneNodeHoldsUpARollout(t *testing.T) {
	c := healthy(t, rhel)
	c.AddNode("bad", rhel9, nodeLabels{gpuPresent: "true"})
	c.Settle()
	// Its plugin was never Ready, so the controller replaces that one and no other.
	c.install("{profile: rhel, nvidia: {sharing: {replicas: 2}}}")
	c.Settle()
	for _, name := range []string{"nvidia-driver", "nvidia-toolkit"} {
		c.hold(c.podOn("bad", name), corev1.ContainerStatus{})
	}
	c.hold(c.podOn("bad", "nvidia-device-plugin"), crashed("nvidia-device-plugin", "GPU is lost"))
	c.expect(result{ID: "plugin-failing", Node: "bad"})
	await.Until(t, "the node to be named", func() error {
		found := c.doctor().Findings
		if !slices.ContainsFunc(found, func(f result) bool { return f.ID == "rollout-held" && f.Node == "bad" }) {
			return fmt.Errorf("doctor finds %+v", found)
		}
		return nil
	})
}

func TestAnOpenShiftFollower(t *testing.T) {
	c := newClinic(t)
	c.AddNode("gpu", rhel9, nodeLabels{gpuPresent: "true"})
	c.install("{profile: openshift, nfd: {mode: existing}, nvidia: {}}")
	driver := c.podOn("gpu", "nvidia-driver")
	c.hold(driver, crashed("check-driver-toolkit", "this Driver Toolkit image lacks the node's kernel 5.14.0-570"))
	c.expect(result{ID: "driver-toolkit-kernel", Node: "gpu", Message: "5.14.0-570"})

	c.hold(driver, waiting("check-driver-toolkit", "ImagePullBackOff"))
	c.warn(driver, "Failed", "Failed to pull image: authentication required")
	c.expect(result{ID: "driver-toolkit-pull", Node: "gpu", Message: "authentication required"})
}

func TestUnderDRATheResourceIsASlice(t *testing.T) {
	c := healthy(t, "{profile: rhel, nvidia: {allocation: dra}}")
	c.apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: one},
  spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}`)
	c.apply(`{apiVersion: v1, kind: Pod, metadata: {name: train},
  spec: {resourceClaims: [{name: gpu, resourceClaimName: one}], containers: [{name: main, image: registry.example.com/job}]}}`)
	c.expect(result{ID: "resource-missing", Node: "gpu", Message: "ResourceSlice"}, result{ID: "gpu-pod-pending", Message: "default/train"})

	c.apply(`{apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: gpu},
  spec: {driver: gpu.nvidia.com, nodeName: gpu, pool: {name: gpu, generation: 1, resourceSliceCount: 1}, devices: [{name: gpu-0}]}}`)
	c.Kubectl(nil, "delete", "pod", "train", "--force")
	c.requireHealthy()
}
