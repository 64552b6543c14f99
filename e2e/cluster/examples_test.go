package cluster

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// exampleNode is a node, and what an example must put on it.
type exampleNode struct {
	labels labels
	want   []string
	// driver is the tag of the driver's image, and repository its name unless it is NVIDIA's.
	driver, repository string
	// pool must have its own DaemonSets of the components in own, and of no others.
	pool string
	own  []string
}

// machine returns what NFD says of a node with that OS, and the further labels, each as KEY=VALUE or a KEY that is true.
func machine(id, version string, more ...string) labels {
	major, _, _ := strings.Cut(version, ".")
	all := labels{osID: id, osVersion: version, osVersion + ".major": major}
	for _, label := range more {
		key, value, found := strings.Cut(label, "=")
		if !found {
			value = "true"
		}
		all[key] = value
	}
	return all
}

const (
	nodePool = "karpenter.sh/nodepool="
	inPool   = poolLabel + "="
	kernel   = "feature.node.kubernetes.io/kernel-version.full="
	arcA310  = "gpu.intel.com/device-id.0300-56a6.present"
	armCPU   = corev1.LabelArchStable + "=arm64"
)

var (
	nfdOnly         = []string{worker}
	hostDriver      = []string{worker, plugin, gfd, validator}
	containerDriver = []string{worker, driver, toolkit, plugin, gfd, validator}
	noDriverImage   = []string{worker, toolkit, plugin, gfd, validator}
)

// The examples that are not here have their nodes in placement_test.go, platforms_test.go and founding_test.go.
var exampleNodes = map[string]map[string]exampleNode{
	"dra": {
		"gpu": {
			labels: machine("ubuntu", "24.04", nvidiaPresent), driver: "580.178.04-ubuntu24.04",
			want: []string{worker, driver, toolkit, dra, gfd, validator, exporter},
		},
		"cpu": {labels: machine("ubuntu", "24.04"), want: nfdOnly},
	},
	"eks-karpenter": {
		"training": {labels: machine("amzn", "2023", nvidiaPresent, nodePool+"training"), want: []string{worker, plugin, gfd, validator, exporter}},
		"notebooks": {
			labels: machine("amzn", "2023", nvidiaPresent, nodePool+"notebooks"),
			want:   []string{worker, plugin, gfd, validator, exporter}, pool: "sliced", own: []string{plugin, gfd, exporter},
		},
		"development": {
			labels: machine("amzn", "2023", nvidiaPresent, nodePool+"development"),
			want:   []string{worker, plugin, gfd, validator, exporter}, pool: "sliced", own: []string{plugin, gfd, exporter},
		},
		"cpu-in-pool": {labels: machine("amzn", "2023", nodePool+"notebooks"), want: nfdOnly},
	},
	"fleet/clusters/factory": {
		"gpu": {
			labels: machine("rhel", "9.6", "feature.node.kubernetes.io/pci-10de.present", osBuild+"=9.6.20250916-0"), driver: "580.196.11-rhel9.6",
			want: []string{driver, toolkit, plugin, gfd, validator, exporter},
		},
	},
	"fleet/clusters/notebooks": {
		"gpu": {labels: machine("amzn", "2023", nvidiaPresent), want: []string{worker, plugin, gfd, validator, exporter}},
		"cpu": {labels: machine("amzn", "2023"), want: nfdOnly},
	},
	"fleet/clusters/training": {
		"stable": {
			labels: machine("ubuntu", "24.04", nvidiaPresent), driver: "580.196.11-ubuntu24.04",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, exporter},
		},
		"canary": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, inPool+"canary"), driver: "595.91.07-ubuntu24.04",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, exporter}, pool: "canary", own: []string{driver},
		},
	},
	"generic-mps": {
		"nixos": {labels: machine("nixos", "25.05", nvidiaPresent), want: []string{worker, plugin, gfd, validator, mps}},
		"cpu":   {labels: machine("nixos", "25.05"), want: nfdOnly},
	},
	"intel-arc": {
		"arc":  {labels: machine("ubuntu", "24.04", intelPresent, arcA310), want: []string{worker, intelPlugin, intelValidator, intelExporter}},
		"igpu": {labels: machine("ubuntu", "24.04", intelPresent), want: nfdOnly},
	},
	"k3s": {
		"ubuntu": {labels: machine("ubuntu", "22.04", nvidiaPresent), want: hostDriver},
		"debian": {labels: machine("debian", "12", nvidiaPresent), want: nfdOnly},
	},
	"mi300x": {
		"amd":    {labels: machine("ubuntu", "24.04", amdPresent), want: []string{worker, amdPlugin, amdLabeller, amdValidator, amdExporter}},
		"arm":    {labels: machine("ubuntu", "24.04", amdPresent, armCPU), want: nfdOnly},
		"nvidia": {labels: machine("ubuntu", "24.04", nvidiaPresent), want: nfdOnly},
	},
	"openshift-monitoring": {
		"gpu": {
			labels: machine("rhel", "9.6", "feature.node.kubernetes.io/pci-10de.present", osBuild+"=9.6.20250916-0"), driver: "580.178.04-rhel9.6",
			want: []string{driver, toolkit, plugin, gfd, validator, exporter},
		},
		"cpu": {labels: machine("rhel", "9.6", osBuild+"=9.6.20250916-0")},
	},
	"own-profile": {
		"debian":       {labels: machine("debian", "12", nvidiaPresent, "example.com/state=ready"), want: hostDriver},
		"provisioning": {labels: machine("debian", "12", nvidiaPresent, "example.com/state=provisioning"), want: nfdOnly},
		"ubuntu":       {labels: machine("ubuntu", "24.04", nvidiaPresent), want: nfdOnly},
	},
	"patches": {
		"rhel9": {labels: rhelGPU, want: containerDriver, driver: "580.178.04-rhel9"},
		"rhel8": {labels: machine("rhel", "8.10", nvidiaPresent), want: noDriverImage},
	},
	"rhel-and-ubuntu": {
		"rhel": {labels: rhelGPU, want: containerDriver, driver: "580.178.04-rhel9"},
		"ubuntu": {
			labels: machine("ubuntu", "24.04", nvidiaPresent), want: containerDriver, driver: "580.178.04-ubuntu24.04",
			pool: "ubuntu", own: []string{driver, toolkit, plugin, gfd, validator},
		},
		"rocky": {labels: machine("rocky", "9.7", nvidiaPresent), want: nfdOnly},
	},
	"mig-by-label": {
		"whole": {
			labels: machine("ubuntu", "24.04", nvidiaPresent), driver: "580.178.04-ubuntu24.04",
			want: []string{worker, driver, toolkit, plugin, gfd, validator},
		},
		"halves": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, "nvidia.com/mig.config=halves"), driver: "580.178.04-ubuntu24.04",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, migManager},
		},
		"stock": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, inPool+"stock", "nvidia.com/mig.config=all-balanced"), driver: "580.178.04-ubuntu24.04",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, migManager}, pool: "stock", own: []string{plugin, gfd, validator, migManager},
		},
	},
	"rhel-mig-canary": {
		"plain": {labels: rhelGPU, want: containerDriver, driver: "580.178.04-rhel9"},
		"mig": {
			labels: machine("rhel", "9.6", nvidiaPresent, inPool+"mig"), driver: "580.178.04-rhel9",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, migManager}, pool: "mig", own: []string{plugin, gfd, validator, migManager},
		},
		"mig-mixed": {
			labels: machine("rhel", "9.6", nvidiaPresent, inPool+"mig-mixed"), driver: "580.178.04-rhel9",
			want: []string{worker, driver, toolkit, plugin, gfd, validator, migManager}, pool: "mig-mixed", own: []string{plugin, gfd, validator, migManager},
		},
		"canary": {
			labels: machine("rhel", "9.6", nvidiaPresent, inPool+"canary"), driver: "595.91.07-rhel9",
			want: containerDriver, pool: "canary", own: []string{driver},
		},
	},
	"rke2-proxy": {
		"noble": {labels: machine("ubuntu", "24.04", nvidiaPresent), want: containerDriver, driver: "580.178.04-ubuntu24.04"},
		"jammy": {labels: machine("ubuntu", "22.04", nvidiaPresent), want: noDriverImage},
	},
	"rocky": {
		"plain": {labels: machine("rocky", "9.7", nvidiaPresent), want: containerDriver, driver: "580.178.04-rocky9"},
		"rpm": {
			labels: machine("rocky", "9.7", nvidiaPresent, inPool+"rpm"),
			want:   hostDriver, pool: "rpm", own: []string{plugin, gfd, validator},
		},
		"rhel": {labels: rhelGPU, want: nfdOnly},
	},
	"talos-homelab": {
		"both": {
			labels: machine("talos", "v1.12.6", nvidiaPresent, intelPresent),
			want:   []string{worker, plugin, gfd, validator, intelPlugin, intelValidator},
		},
		"igpu": {labels: machine("talos", "v1.12.6", intelPresent), want: []string{worker, intelPlugin, intelValidator}},
		"pi":   {labels: machine("talos", "v1.12.6", armCPU), want: nfdOnly},
	},
	"release-canary": {
		"stable": {labels: machine("ubuntu", "24.04", nvidiaPresent), want: containerDriver, driver: "580.178.04-ubuntu24.04"},
		"canary": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, inPool+"canary"), driver: "580.196.11-ubuntu24.04",
			want: containerDriver, pool: "canary", own: []string{driver, toolkit, plugin, gfd},
		},
	},
	"ubuntu-gpudirect": {
		"gpu": {labels: machine("ubuntu", "24.04", nvidiaPresent), want: containerDriver, driver: "580.178.04-ubuntu24.04"},
		"cpu": {labels: machine("ubuntu", "24.04"), want: nfdOnly},
	},
	"ubuntu-precompiled": {
		"older": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, kernel+"6.8.0-106-generic"),
			want:   containerDriver, driver: "580-6.8.0-106-generic-ubuntu24.04",
		},
		"newer": {
			labels: machine("ubuntu", "24.04", nvidiaPresent, kernel+"6.8.0-111-generic"),
			want:   containerDriver, driver: "580-6.8.0-111-generic-ubuntu24.04",
		},
		"unlisted":          {labels: machine("ubuntu", "24.04", nvidiaPresent, kernel+"6.8.0-90-generic"), want: noDriverImage},
		"same-kernel-jammy": {labels: machine("ubuntu", "22.04", nvidiaPresent, kernel+"6.8.0-111-generic"), want: noDriverImage},
	},
}

func TestExamplesOnNodesThatFitThem(t *testing.T) {
	t.Parallel()
	applyEach(t, exampleNodes)
}

// applyEach gives each example a cluster with its nodes.
func applyEach(t *testing.T, nodesOf map[string]map[string]exampleNode) {
	for _, example := range slices.Sorted(maps.Keys(nodesOf)) {
		t.Run(example, func(t *testing.T) {
			t.Parallel()
			c := install(t, stack.Example(t, example))
			provideRuntimeClass(c, example)
			requireServed(t, c, nodesOf[example])
		})
	}
}

// requireServed adds the nodes, and requires that each gets just what it should.
func requireServed(t *testing.T, c *controlplane.Cluster, nodes map[string]exampleNode) {
	t.Helper()
	want := placement{}
	for name, node := range nodes {
		c.AddNode(name, node.labels)
		if slices.Contains(node.want, intelPlugin) {
			c.Offer(name, intelMonitoring, 1)
		}
		want[name] = node.want
	}

	c.RequirePlacement(want)

	for name, node := range nodes {
		for _, component := range node.want {
			assertWorkload(t, node, component, c.BoundPod(component, name))
		}
	}
}

func assertWorkload(t *testing.T, node exampleNode, component string, pod *corev1.Pod) {
	t.Helper()
	want, got := component, pod.Labels["gpuloom.dev/workload"]
	if slices.Contains(node.own, component) {
		want += "-" + node.pool
	}
	if component != driver {
		assert.Equal(t, want, got, pod.Spec.NodeName)
		return
	}
	// A driver's name goes on with its OS.
	assert.Regexp(t, "^"+want+"-(rhel|rocky|sles|ubuntu)[0-9]", got, pod.Spec.NodeName)
	assert.Equal(t, cmp.Or(node.repository, "nvcr.io/nvidia/driver")+":"+node.driver, driverImage(t, pod), pod.Spec.NodeName)
}
