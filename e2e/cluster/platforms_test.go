package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	gkePool        = "cloud.google.com/gke-nodepool=a"
	gkeGPU         = "cloud.google.com/gke-accelerator=nvidia-l4"
	gkePluginOff   = "gke-no-default-nvidia-gpu-device-plugin"
	aksGPU         = "kubernetes.azure.com/accelerator=nvidia"
	okeGPU, onOCI  = "nvidia.com/gpu", "oci.oraclecloud.com/fault-domain=FAULT-DOMAIN-1"
	platformsOwnOn = "host-plugin"
)

// besidePlatform is a node that runs the platform's plugin, in a cluster where other nodes may not.
func besidePlatform(labels labels, components ...string) exampleNode {
	return exampleNode{labels: labels, want: append([]string{worker}, components...), pool: platformsOwnOn, own: components}
}

// oneOS is a GPU node and a CPU node of one OS, and a GPU node of another.
func oneOS(id, version string, want ...string) map[string]exampleNode {
	return map[string]exampleNode{
		"gpu":      {labels: machine(id, version, nvidiaPresent), want: want},
		"cpu":      {labels: machine(id, version), want: nfdOnly},
		"other-os": {labels: machine("amzn", "2023", nvidiaPresent), want: nfdOnly},
	}
}

var platformNodes = map[string]map[string]exampleNode{
	"aks": {
		"ubuntu":      {labels: machine("ubuntu", "22.04", nvidiaPresent, aksGPU), want: append([]string{exporter}, hostDriver...)},
		"azure-linux": {labels: machine("azurelinux", "3.0", nvidiaPresent, aksGPU), want: append([]string{exporter}, hostDriver...)},
		"managed":     besidePlatform(machine("ubuntu", "24.04", nvidiaPresent, aksGPU, "kubernetes.azure.com/dcgm-exporter=enabled"), gfd, validator),
		"cpu":         {labels: machine("ubuntu", "22.04"), want: nfdOnly},
	},
	"eks-bottlerocket": {
		"gpu":       {labels: machine("bottlerocket", "1.63.0", nvidiaPresent), want: []string{worker, gfd, validator, exporter}},
		"cpu":       {labels: machine("bottlerocket", "1.63.0"), want: nfdOnly},
		"al2023":    {labels: machine("amzn", "2023", nvidiaPresent), want: nfdOnly},
		"auto-mode": {labels: machine("bottlerocket", "1.63.0", nvidiaPresent, "eks.amazonaws.com/compute-type=auto")},
	},
	"oracle": {
		"oke":            besidePlatform(machine("ol", "8.10", nvidiaPresent, okeGPU, onOCI), gfd, validator),
		"oke-plugin-off": {labels: machine("ol", "8.10", nvidiaPresent, okeGPU, onOCI, "oci.oraclecloud.com/disable-gpu-device-plugin"), want: hostDriver},
		"own-server":     {labels: machine("ol", "9.6", nvidiaPresent, okeGPU), want: hostDriver},
		"cpu":            {labels: machine("ol", "8.10", onOCI), want: nfdOnly},
	},
	"okd": {
		"scos":      {labels: machine("scos", "4.17", nvidiaPresent), want: noDriverImage},
		"centos":    {labels: machine("centos", "10", nvidiaPresent), want: noDriverImage},
		"openshift": {labels: machine("rhel", "9.6", nvidiaPresent), want: nfdOnly},
		"cpu":       {labels: machine("scos", "4.17"), want: nfdOnly},
	},
	"sles": {
		"listed-kernel": {
			labels: machine("sles", "15.7", nvidiaPresent, kernel+"6.4.0-150700.53.90-default"), want: containerDriver,
			driver: "595-6.4.0-150700.53.90-default-sles15.7", repository: "registry.suse.com/third-party/nvidia/driver",
		},
		"other-kernel": {labels: machine("sles", "15.7", nvidiaPresent, kernel+"6.4.0-150700.53.3-default"), want: noDriverImage},
		"packaged":     {labels: machine("sles", "15.6", nvidiaPresent, inPool+"packaged"), want: hostDriver, pool: "packaged", own: []string{plugin, gfd, validator}},
		"cpu":          {labels: machine("sles", "15.7", kernel+"6.4.0-150700.53.90-default"), want: nfdOnly},
	},
	"k0s":      oneOS("ubuntu", "22.04", append([]string{exporter}, noDriverImage...)...),
	"microk8s": oneOS("ubuntu", "24.04", noDriverImage...),
	"intel-dra": {
		"gpu": {labels: machine("talos", "v1.12.6", intelPresent), want: []string{worker, "intel-dra", intelValidator, intelExporter}},
		"cpu": {labels: machine("talos", "v1.12.6"), want: nfdOnly},
	},
	"amd-dra": {
		"gpu": {labels: machine("ubuntu", "24.04", amdPresent), want: []string{worker, "amd-dra", amdLabeller, amdValidator, amdExporter}},
		"cpu": {labels: machine("ubuntu", "24.04"), want: nfdOnly},
	},
	"gb200": {
		"gpu": {labels: machine("ubuntu", "24.04", nvidiaPresent, armCPU), want: append([]string{"nvidia-compute-domain-plugin"}, containerDriver...), driver: "580.178.04-ubuntu24.04"},
		"cpu": {labels: machine("ubuntu", "24.04"), want: nfdOnly},
	},
	"almalinux": oneOS("almalinux", "9.6", hostDriver...),
	"debian":    oneOS("debian", "13", noDriverImage...),
	"flatcar":   oneOS("flatcar", "4459.0.0", hostDriver...),
}

func TestPlatformsOnNodesShapedLikeTheirs(t *testing.T) {
	t.Parallel()
	applyEach(t, platformNodes)
}

func TestGKEUnderItsRuleOnCriticalPods(t *testing.T) {
	t.Parallel()
	c := controlplane.NewLimitingCriticalPods(t)
	c.Apply(stack.Example(t, "gke"))
	ours := append([]string{exporter}, noDriverImage...)
	requireServed(t, c, map[string]exampleNode{
		"google-plugin": besidePlatform(machine("cos", "121", nvidiaPresent, gkePool, gkeGPU), gfd, validator, exporter),
		"plugin-off":    {labels: machine("cos", "121", nvidiaPresent, gkePool, gkeGPU, gkePluginOff), want: ours},
		"ubuntu":        {labels: machine("ubuntu", "24.04", nvidiaPresent, gkePool, gkeGPU, gkePluginOff), want: ours},
		"cpu":           {labels: machine("cos", "121", gkePool), want: nfdOnly},
	})

	// The rule is in force: the same pod is refused where no quota covers it.
	pod := c.BoundPod(worker, "cpu")
	pod.ObjectMeta = metav1.ObjectMeta{Name: "copy", Namespace: metav1.NamespaceDefault}
	pod.Spec.ServiceAccountName, pod.Spec.DeprecatedServiceAccount = "", ""
	require.ErrorContains(t, c.Admit(pod), "insufficient quota to match these scopes")

	c.Apply(stack.Example(t, "gke-driver-container"))
	assert.Equal(t, "nvcr.io/nvidia/driver:580.178.04-ubuntu24.04", driverImage(t, c.BoundPod(driver, "ubuntu")))
	c.RequirePlacement(placement{"google-plugin": {worker, exporter}, "plugin-off": ours, "ubuntu": append([]string{driver}, ours...), "cpu": nfdOnly})
}
