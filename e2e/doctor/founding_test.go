package doctor

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// standIn applies a workload that has upstream's labels, and needs a privileged namespace as upstream's do.
func (c *clinic) standIn(kind, name, podLabels, podFields string) {
	c.apply(fmt.Sprintf(`{apiVersion: apps/v1, kind: %s, metadata: {name: %s, namespace: old}, spec: {selector: {matchLabels: {%s}},
  template: {metadata: {labels: {%[3]s}}, spec: {containers: [{name: main, image: registry.example.com/old}], %s}}}}`, kind, name, podLabels, podFields))
}

const hostPath = "volumes: [{name: sys, hostPath: {path: /sys}}], "

func (c *clinic) oldNamespace(level string) {
	c.apply(`{apiVersion: v1, kind: Namespace, metadata: {name: old, labels: {pod-security.kubernetes.io/enforce: ` + level + `}}}`)
}

func TestFounding1TalosStopsTheOperatorAndRefusesNFD(t *testing.T) {
	c := newClinic(t, "talos-nvidia-no-nfd")
	c.oldNamespace("baseline")
	c.standIn("Deployment", "gpu-operator", "app: gpu-operator", "")
	operator := c.podOn("", "gpu-operator")
	c.hold(operator, crashed("main", `error: strconv.Atoi: parsing "v1": invalid syntax`))
	c.expect(result{ID: "operator-failing", Message: `parsing "v1"`})

	c.hold(operator, corev1.ContainerStatus{})
	c.standIn("DaemonSet", "worker", "app.kubernetes.io/name: node-feature-discovery, role: worker", hostPath)
	c.expect(result{ID: "pods-refused", Node: "talos-gpu-1", Message: `violates PodSecurity "baseline:latest"`})
}

func TestFounding2ValidatorWaitsForADriverContainerThatNeverComes(t *testing.T) {
	c := newClinic(t)
	c.AddNode("gpu", rhel9, nodeLabels{gpuPresent: "true", deploy + "driver": "false"})
	c.serveLog("gpu", "Attempting to validate a driver container installation")
	c.oldNamespace("privileged")
	c.standIn("DaemonSet", "validator", "app: nvidia-operator-validator", "initContainers: [{name: driver-validation, image: registry.example.com/old}]")
	c.hold(c.podOn("gpu", "validator"), stuck("driver-validation"))
	missed := result{ID: "validator-missed-driver", Node: "gpu", Message: "validate a driver container"}
	c.expect(missed)

	c.standIn("DaemonSet", "driver", "app: nvidia-driver-daemonset", `nodeSelector: {nvidia.com/gpu.deploy.driver: "true"}`)
	c.expect(missed)
}

func TestFounding3PluginHasNoSelectorAndThenTheWrongOne(t *testing.T) {
	const (
		cpu1, cpu2           = "ip-10-0-1-10.us-west-2.compute.internal", "ip-10-0-2-11.us-west-2.compute.internal"
		labelled, unlabelled = "ip-10-0-1-20.us-west-2.compute.internal", "ip-10-0-2-21.us-west-2.compute.internal"
		tolerates            = "tolerations: [{key: nvidia.com/gpu, operator: Exists}], "
	)
	c := newClinic(t, "eks-al2023-mixed")
	c.oldNamespace("privileged")
	c.standIn("DaemonSet", "plugin", "name: nvidia-device-plugin-ds", tolerates)
	c.heal()
	c.Offer(labelled, "nvidia.com/gpu", 1)
	for _, node := range []string{cpu1, cpu2} {
		c.hold(c.podOn(node, "plugin"), crashed("main", "Failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND"))
	}
	c.expect(result{ID: "plugin-on-cpu-node", Node: cpu1, Message: "ERROR_LIBRARY_NOT_FOUND"}, result{ID: "plugin-on-cpu-node", Node: cpu2})

	c.standIn("DaemonSet", "plugin", "name: nvidia-device-plugin-ds", tolerates+`nodeSelector: {nvidia.com/gpu.present: "true"}`)
	c.heal()
	c.expect(result{ID: "gpu-label-missing", Node: unlabelled, Message: "no such label; it does not tolerate the taint dedicated=gpu"})
}

func TestFounding4OperatorMayNotListConfigMaps(t *testing.T) {
	c := newClinic(t, "openshift-4.15")
	c.oldNamespace("privileged")
	c.standIn("Deployment", "gpu-operator", "app: gpu-operator", "")
	c.heal()
	node := c.podOn("", "gpu-operator").Spec.NodeName
	c.serveLog(node, "reconciled")
	c.requireHealthy()

	c.serveLog(node, `failed to list *v1.ConfigMap: configmaps is forbidden: User "system:serviceaccount:old:default" `+
		`cannot list resource "configmaps" in API group "" at the cluster scope`+"\nretrying")
	c.expect(result{ID: "operator-failing", Message: `cannot list resource "configmaps"`})
}

func TestFounding5ArcHasNoPluginAndThenARefusedOne(t *testing.T) {
	c := newClinic(t, "talos-intel-arc")
	c.job("jellyfin", "gpu.intel.com/i915")
	pending := result{ID: "gpu-pod-pending", Message: "default/jellyfin. No node offers gpu.intel.com/i915"}
	c.expect(result{ID: "no-plugin", Node: "talos-arc-1", Message: "no Intel device plugin"}, pending)

	c.oldNamespace("baseline")
	c.standIn("DaemonSet", "plugin", "app: intel-gpu-plugin", hostPath+`nodeSelector: {intel.feature.node.kubernetes.io/gpu: "true"}`)
	c.expect(result{ID: "pods-refused", Node: "talos-arc-1", Message: "violates PodSecurity"}, pending)

	c.Kubectl(nil, "delete", "daemonset", "--namespace=old", "plugin")
	c.install("{profile: talos, intel: {}}")
	c.Label("talos-cp-1", nodeLabels{osRelease + "ID": "talos"}) // The new NFD worker tolerates its taint.
	c.Offer("talos-arc-1", "gpu.intel.com/i915", 1)
	c.podOn("talos-arc-1", "jellyfin")
	c.heal()
	c.requireHealthy()
}
