package cluster

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/nfd"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

type devices = []fakehost.Device

var talos = fakehost.Talos("v1.12.6")

func TestNFDLabelsOnlyNodesWithAUsableGPU(t *testing.T) {
	t.Parallel()
	none := []string{worker}
	nvidia := []string{worker, plugin, gfd, validator}
	intel := []string{worker, intelPlugin, intelValidator}
	nodes := []struct {
		name string
		host fakehost.Host
		want []string
	}{
		{"t4", fakehost.Host{PCI: devices{fakehost.BMCVGA, fakehost.IntelNIC, fakehost.NVIDIAT4}}, nvidia},
		{"geforce", fakehost.Host{PCI: devices{fakehost.NVIDIARTX4090}}, nvidia},
		// These have the vendor on one device and the class on another, and the module too.
		{"nic-and-bmc", fakehost.Host{PCI: devices{fakehost.IntelNIC, fakehost.BMCVGA}, Loaded: []string{"i915"}}, none},
		{"nvswitch-and-bmc", fakehost.Host{PCI: devices{fakehost.NVSwitch, fakehost.BMCVGA}}, none},
		{"arc-i915-loaded", fakehost.Host{PCI: devices{fakehost.IntelArcA310}, Loaded: []string{"i915"}}, intel},
		{"arc-xe-loaded", fakehost.Host{PCI: devices{fakehost.IntelArcA310}, Loaded: []string{"xe"}}, intel},
		{"igpu-i915-built-in", fakehost.Host{PCI: devices{fakehost.IntelHD530}, BuiltIn: []string{"i915"}}, intel},
		{"arc-no-module", fakehost.Host{PCI: devices{fakehost.IntelArcA310}, BuiltIn: []string{"ext4"}}, none},
	}
	c := install(t, stack.Inline(t, `{profile: talos, nvidia: {}, intel: {}}`))
	want := placement{}
	for _, node := range nodes {
		c.AddNode(node.name)
		want[node.name] = none
	}
	c.RequirePlacement(want)

	hosts := nfd.Hosts{}
	for _, node := range nodes {
		node.host.OS = talos
		hosts[node.name] = node.host
		want[node.name] = node.want
	}
	nfd.Start(t, c).Discover(hosts)

	for _, node := range nodes {
		got := c.Labels(node.name)
		assert.Equal(t, slices.Contains(node.want, plugin), got[nvidiaPresent] != "", "%s on %s", nvidiaPresent, node.name)
		assert.Equal(t, slices.Contains(node.want, intelPlugin), got[intelPresent] != "", "%s on %s", intelPresent, node.name)
	}
	c.RequirePlacement(want)
	c.AssertNothingForbidden("nfd-master", worker)
}

func TestNFDTellsAMDsGPUsFromItsOtherChips(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "mi300x"))
	discoverOnUbuntu(t, c, nfd.Hosts{
		"mi300x":  {PCI: devices{fakehost.AMDHostBridge, fakehost.AMDGPUBridge, fakehost.BMCVGA, fakehost.AMDMI300X}},
		"mi210":   {PCI: devices{fakehost.AMDMI210}},
		"bridges": {PCI: devices{fakehost.AMDHostBridge, fakehost.AMDGPUBridge, fakehost.BMCVGA}, Loaded: []string{"amdgpu"}},
	})

	assert.Equal(t, "true", c.Labels("mi300x")[amdPresent])
	assert.NotContains(t, c.Labels("bridges"), amdPresent)
	amd := []string{worker, amdPlugin, amdLabeller, amdValidator, amdExporter}
	c.RequirePlacement(placement{"mi300x": amd, "mi210": amd, "bridges": {worker}})
	c.AssertNothingForbidden("nfd-master", worker)
}

func TestNFDTellsAnArcCardFromAnIntegratedGPU(t *testing.T) {
	t.Parallel()
	const integrated = "gpu.intel.com/device-id.0380-1912.present"
	c := install(t, stack.Example(t, "intel-arc"))
	i915 := []string{"i915"}
	discoverOnUbuntu(t, c, nfd.Hosts{
		"both":      {PCI: devices{fakehost.IntelHD530, fakehost.IntelNIC, fakehost.IntelArcA310}, Loaded: i915},
		"igpu":      {PCI: devices{fakehost.IntelHD530}, Loaded: i915},
		"no-module": {PCI: devices{fakehost.IntelArcA310}},
	})

	assert.Subset(t, c.Labels("both"), labels{arcA310: "true", integrated: "true"})
	assert.Subset(t, c.Labels("igpu"), labels{intelPresent: "true", integrated: "true"})
	assert.NotContains(t, c.Labels("igpu"), arcA310)
	// The exporter gets its GPUs from the plugin.
	c.AwaitRefusal(intelExporter, "Insufficient "+intelMonitoring)
	c.Offer("both", intelMonitoring, 1)
	c.RequirePlacement(placement{"both": {worker, intelPlugin, intelValidator, intelExporter}, "igpu": {worker}, "no-module": {worker}})
	c.AssertNothingForbidden("nfd-master", worker)
}

// discoverOnUbuntu adds a node for each host, and has NFD label it.
func discoverOnUbuntu(t *testing.T, c *controlplane.Cluster, hosts nfd.Hosts) {
	t.Helper()
	for node, host := range hosts {
		c.AddNode(node)
		host.OS = fakehost.Ubuntu2404
		hosts[node] = host
	}
	nfd.Start(t, c).Discover(hosts)
}

func TestNFDBuildLabelChoosesThePinnedDriver(t *testing.T) {
	t.Parallel()
	const (
		pinnedBuild, laterBuild = "9.6.20250715-0", "9.6.20250916-0"
		imageStream             = "image-registry.openshift-image-registry.svc:5000/openshift/driver-toolkit:latest"
	)
	c := install(t, stack.Example(t, "openshift-pinned"))
	c.AddNode("pinned")
	c.AddNode("later")
	c.RequirePlacement(placement{"pinned": {worker}, "later": {worker}})
	rhcos := func(build string) fakehost.Host {
		return fakehost.Host{OS: fakehost.RHCOS419(build), PCI: devices{fakehost.NVIDIAT4}}
	}
	images := func(node string) (images []string) {
		for _, container := range c.BoundPod(driver, node).Spec.Containers {
			images = append(images, container.Image)
		}
		return images
	}
	all := []string{worker, driver, toolkit, plugin, gfd, validator}

	discovery := nfd.Start(t, c)
	discovery.Discover(nfd.Hosts{"pinned": rhcos(pinnedBuild), "later": rhcos(laterBuild)})
	assert.Equal(t, pinnedBuild, c.Labels("pinned")[osBuild])
	c.RequirePlacement(placement{"pinned": all, "later": all})
	assert.NotContains(t, images("pinned"), imageStream)
	assert.Contains(t, images("later"), imageStream)

	// A cluster upgrade hands the node to the follower with no new render.
	discovery.Discover(nfd.Hosts{"pinned": rhcos(laterBuild)})
	c.AwaitLabels("pinned", labels{osBuild: laterBuild})
	c.RequirePlacement(placement{"pinned": all, "later": all})
	assert.Contains(t, images("pinned"), imageStream)
	c.AssertNothingForbidden("nfd-master", worker)
}

func TestNFDCollectsTheFeaturesOfDeletedNodes(t *testing.T) {
	t.Parallel()
	c := install(t, stack.Example(t, "talos-nvidia"))
	// The master and the collector are bound here, before the other nodes exist.
	c.AddNode("stays")
	discovery := nfd.Start(t, c)
	c.BoundPod("nfd-gc", "stays")
	c.AddNode("gone-before")
	c.AddNode("gone-after")
	host := fakehost.Host{OS: talos}
	discovery.Discover(nfd.Hosts{"stays": host, "gone-before": host, "gone-after": host})

	// With an owner, deleting the worker's DaemonSet would strip the labels, and with them every GPU pod.
	require.Len(t, discovery.Features(), 3)
	for _, feature := range discovery.Features() {
		assert.Empty(t, feature.OwnerReferences, feature.Name)
	}

	deleteNode(t, c, "gone-before")
	discovery.StartGC()
	awaitFeatures(t, discovery, "gone-after", "stays")
	deleteNode(t, c, "gone-after")
	awaitFeatures(t, discovery, "stays")

	// The collector tries topology objects after features, and a refusal there would only be logged.
	await.Until(t, "nfd-gc to try the node's topology", func() error {
		if !slices.ContainsFunc(c.Requests(), func(r controlplane.Request) bool {
			return r.Account == "nfd-gc" && r.Verb == "delete" && r.Resource == "noderesourcetopologies"
		}) {
			return fmt.Errorf("the requests are %v", c.Requests())
		}
		return nil
	})
	c.AssertNothingForbidden("nfd-master", worker, "nfd-gc")
}

func deleteNode(t *testing.T, c *controlplane.Cluster, name string) {
	t.Helper()
	require.NoError(t, c.Core.Nodes().Delete(t.Context(), name, metav1.DeleteOptions{}))
}

func awaitFeatures(t *testing.T, discovery *nfd.NFD, want ...string) {
	t.Helper()
	await.Until(t, fmt.Sprint("just the NodeFeatures ", want), func() error {
		var got []string
		for _, feature := range discovery.Features() {
			got = append(got, feature.Name)
		}
		if !slices.Equal(want, got) {
			return fmt.Errorf("there are %v", got)
		}
		return nil
	})
}
