//go:build full

package node

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	domainPlugin     = "nvidia-compute-domain-plugin"
	domainController = "nvidia-compute-domain-controller"
	domainDaemon     = "compute-domain-daemon-service-account"
	domainLabel      = "resource.nvidia.com/computeDomain"
	// standInClique is that of standin/nvml.c.
	standInClique = "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa.7"
	// The daemons find an image under this tag only if the controller passes the override on.
	domainImages = "images: {overrides: [{name: nvcr.io/nvidia/dra-driver-nvidia-gpu, newTag: " + withDomains + "}]}"

	googlesDriverRoot = "/home/kubernetes/bin/nvidia"
)

// rackOnGKE has its driver in a directory of its own, with stand-ins for IMEX, which the daemon runs.
var rackOnGKE = layout{
	os:           fakehost.OS{ID: "cos", Version: "121", Kernel: "6.6.97+"},
	shell:        true,
	binDir:       googlesDriverRoot + "/bin",
	libDir:       googlesDriverRoot + "/lib64",
	lacksToolkit: true,
	containerd:   ubuntu.containerd,
	finish: func(root tree) {
		root.writeProgram(googlesDriverRoot+"/bin/nvidia-imex", ": >/imexd/running; exec sleep 2147483647")
		root.writeProgram(googlesDriverRoot+"/bin/nvidia-imex-ctl", "[ -f /imexd/running ] && echo READY")
		root.write(googlesDriverRoot+"/proc/driver/nvidia/capabilities/fabric-imex-mgmt", []byte("DeviceFileMinor: 4323\nDeviceFileMode: 256\n"))
	},
}

func TestComputeDomainsBesideDRAOnGKE(t *testing.T) {
	s := stack.Inline(t, "{profile: gke, nfd: {mode: none}, "+domainImages+", nvidia: {allocation: dra, dra: {computeDomains: true}}}")
	onNode(t, rackOnGKE, s, func(n *node) {
		n.Label(nodeName, controlplane.Labels{"cloud.google.com/gke-accelerator": "nvidia-gb200", "gke-no-default-nvidia-gpu-device-plugin": "true"})
		n.loadDriver()
		n.addIMEXDevices()
		tree{t, "/"}.write("/sys/module/nvidia/fabric", nil)
		n.Apply(s)
		n.awaitDRAWorking()
		n.claimGPU("alone", 1, rackOnGKE.libDir).release()
		n.awaitLabels(map[string]string{"nvidia.com/gpu.clique": standInClique})

		n.joinDomain()
		daemons, _ := n.Kubectl(nil, "get", "computedomaincliques", "--all-namespaces", "--output=jsonpath={.items[*].daemons[*]['nodeName', 'cliqueID', 'status']}")
		assert.Equal(t, nodeName+" "+standInClique+" Ready", daemons)
		// A rack's second daemon adds itself to the clique's owners, which this API server permits only with this right.
		n.Kubectl(nil, "auth", "can-i", "delete", "computedomaincliques", "--namespace=gpu-system", "--as=system:serviceaccount:gpu-system:"+domainDaemon)
		n.dissolveDomain()
		for _, component := range []string{domainPlugin, domainController} {
			assert.Zero(t, restarts(n.awaitReady(component)), "restarts of %s", component)
		}
		n.AssertNothingForbidden(dra, domainPlugin, domainController, domainDaemon)
	})
}

// These GPUs are in no fabric, so the daemon starts no IMEX.
func TestComputeDomainsBesideThePluginWithADriverContainer(t *testing.T) {
	with := func(driver string) stack.Stack {
		return stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"], `+domainImages+", nvidia: {dra: {computeDomains: true}, "+driver+"}}")
	}
	onNode(t, ubuntu.withoutDriver(), with(""), func(n *node) {
		n.Apply(with(""))
		n.awaitReady(driver)
		n.addIMEXDevices()
		n.awaitOffered(2)
		first := n.awaitReady(domainPlugin)

		t.Log("a new driver restarts the plugin, which would otherwise keep the old driver's root")
		n.Apply(with(anotherDriver))
		old := n.awaitReady(driver)
		n.deletePods(driver)
		assert.NotEqual(t, old.UID, n.awaitLog(driver, driver, "loading the modules").UID)
		n.awaitReady(driver)
		n.addIMEXDevices()
		assert.NotEqual(t, first.UID, n.awaitReady(domainPlugin).UID)
		n.awaitOffered(2)

		n.joinDomain()
		n.dissolveDomain()
		n.AssertNothingForbidden(driver, domainPlugin, domainController, domainDaemon)
	})
}

// addIMEXDevices lists the kinds of device that a real driver has, and that only ComputeDomains need.
func (n *node) addIMEXDevices() {
	devices, err := os.ReadFile("/proc/devices")
	require.NoError(n.t, err)
	tree{n.t, "/"}.write("/proc/devices", append(devices, "508 nvidia-caps\n509 nvidia-caps-imex-channels\n\nBlock devices:\n"...))
}

// joinDomain creates a domain, and requires an unprivileged pod that claims its channel to get that device.
func (n *node) joinDomain() {
	n.t.Helper()
	n.Kubectl(nil, "create", "--filename="+testdata(n.t, "compute-domain.yaml"))
	n.startPod("member", corev1.PodSpec{
		ResourceClaims:                []corev1.PodResourceClaim{{Name: "channel", ResourceClaimTemplateName: new("channel")}},
		TerminationGracePeriodSeconds: new(int64(1)),
		Containers: []corev1.Container{{
			Name:      "hold",
			Image:     n.awaitReady(validator).Spec.Containers[0].Image, // BusyBox
			Command:   []string{"sh", "-c", "find /dev -name 'channel*'; echo holding; exec sleep 3600"},
			Resources: corev1.ResourceRequirements{Claims: []corev1.ResourceClaim{{Name: "channel"}}},
		}},
	})
	said := containerLog(n.awaitLog("member", "hold", "holding"), "hold")
	_, err := os.Stat("/sys/module/nvidia/fabric")
	assert.Equal(n.t, err == nil, strings.Contains(said, "/dev/nvidia-caps-imex-channels/channel0"), "a channel, if there is a fabric: %s", said)
	n.await("the domain to be Ready with the node", func() error {
		status, _ := n.Kubectl(nil, "get", "computedomain", "rack", "--output=jsonpath={.status.status} {.status.nodes[*]['name', 'status']}")
		if status != "Ready "+nodeName+" Ready" {
			return fmt.Errorf("it says %q", status)
		}
		return nil
	})
}

// dissolveDomain requires the programs to take back all that they made for the domain.
func (n *node) dissolveDomain() {
	n.t.Helper()
	n.deletePods("member")
	n.Kubectl(nil, "delete", "computedomain", "rack", "--wait=false")
	n.await("the domain to go", func() error {
		own, _ := n.Kubectl(nil, "get", "computedomains,computedomaincliques", "--all-namespaces", "--output=name")
		made, _ := n.Kubectl(nil, "get", "daemonsets,pods,resourceclaimtemplates,nodes", "--all-namespaces", "--selector="+domainLabel, "--output=name")
		if own+made != "" {
			return errors.New("these are left: " + own + made)
		}
		return nil
	})
}
