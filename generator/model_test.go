package generator_test

import (
	"fmt"
	"maps"
	"math/rand"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// This file is a second, plain statement of how pools inherit, for the property test to compare with.

var vendors = []string{"nvidia", "intel", "amd"}

var choices = map[string][]string{
	"profile":    {"talos", "eks-al2023", "rhel", "rhel", "rocky", "ubuntu", "ubuntu", "generic", "openshift"},
	"runtime":    {"containerd", "crio", "k3s"},
	"osVersions": {`["9.6"]`, `["24.04"]`, `["4.19"]`, "[v1.13.0]"},

	"nvidia.detect": {"{}", "{has: gpu}"},
	"nvidia.driver": {
		"{}", "{mode: preinstalled}", "{mode: container}", "{version: 595.91.07}", "{parameters: {nvidia: [a=1]}}", "{rdma: true}",
		"{gds: true}", "{gdrcopy: true}", "{kernels: [6.8.0-1-generic, 6.8.0-2-aws]}", "{build: {caConfigMap: mine}}",
		`{toolkitImages: {9.6.1-0: "a.io/b:c"}}`,
	},
	"nvidia.toolkit":    {"{}", "{mode: preinstalled}", "{mode: container}"},
	"nvidia.update":     {"{}", "{strategy: RollingUpdate}", "{evictUnmanaged: true}"},
	"nvidia.allocation": {"devicePlugin", "dra"},
	"nvidia.sharing":    {"{}", "{replicas: 4}", "{replicas: 2, rename: true}", "{strategy: mps, replicas: 2}"},
	"nvidia.mig": {
		"{}", "{strategy: single}", "{strategy: single, layout: all-1g.10gb}", "{strategy: mixed, devices: [{gpus: [1], profiles: {3g.40gb: 2}}]}",
	},
	"nvidia.metrics": {"{}", "{enabled: true}", `{enabled: true, serviceMonitor: {}, counters: "DCGM_FI_A, gauge, b"}`},

	"intel.detect":  {"{has: gpu}"},
	"intel.sharing": {"{}", "{replicas: 3}"},
	"intel.devices": {"{}", `{allow: ["0x56a6"]}`, `{deny: ["0x1912"]}`},
	"intel.metrics": {"{}", "{enabled: true}"},

	"amd.detect":         {"{has: gpu}"},
	"amd.resourceNaming": {"single", "mixed"},
	"amd.metrics":        {"{}", "{enabled: true, serviceMonitor: {}}"},
}

// hosts are the labels of a node that each profile serves, with any of the choices.
var hosts = map[string]string{
	"talos": OS("talos", "v1.13.0"), "eks-al2023": OS("amzn", "2023"), "rhel": OS("rhel", "9.6"), "rocky": OS("rocky", "9.6"),
	"ubuntu": OS("ubuntu", "24.04") + " " + nfdLabel + "kernel-version.full=6.8.0-1-generic", "generic": OS("debian", "12"),
	"openshift": OS("rhel", "9.6") + " " + buildLabel + "9.6.1-0",
}

var allGPUs = NVIDIA + " " + Intel + " " + nfdLabel + "amd-gpu=true gpu.intel.com/device-id.0300-56a6.present=true has=gpu"

// level is the top level or a pool. A vendor's block is present if it has the key <vendor>.enabled, which may be empty.
type level struct {
	name     string
	settings map[string]string
}

type stackModel struct {
	nfd   string
	top   level
	pools []level
}

func (l level) isOn(vendor string) bool {
	enabled, present := l.settings[vendor+".enabled"]
	return present && enabled != "false"
}

func (l level) inheritedBy(pool level) level {
	merged := maps.Clone(l.settings)
	if pool.settings["profile"] != "" {
		for _, key := range []string{"runtime", "osVersions", "nvidia.driver", "nvidia.toolkit"} {
			delete(merged, key)
		}
	}
	maps.Copy(merged, pool.settings)
	return level{settings: merged}
}

func (l level) entries() []string {
	var entries []string
	blocks := map[string][]string{}
	for _, key := range slices.Sorted(maps.Keys(l.settings)) {
		if vendor, field, nested := strings.Cut(key, "."); !nested {
			entries = append(entries, key+": "+l.settings[key])
		} else if l.settings[key] != "" {
			blocks[vendor] = append(blocks[vendor], field+": "+l.settings[key])
		}
	}
	for _, vendor := range vendors {
		if _, present := l.settings[vendor+".enabled"]; present {
			entries = append(entries, vendor+": {"+strings.Join(blocks[vendor], ", ")+"}")
		}
	}
	return entries
}

func (m stackModel) String() string {
	var pools []string
	for _, pool := range m.pools {
		pools = append(pools, "{"+strings.Join(append(pool.entries(), "name: "+pool.name), ", ")+"}")
	}
	return fmt.Sprintf("nfd: {mode: %s}, %s, pools: [%s]", m.nfd, strings.Join(m.top.entries(), ", "), strings.Join(pools, ", "))
}

func pick(random *rand.Rand, from ...string) string { return from[random.Intn(len(from))] }

// randomValidModel grows a stack by random changes, and keeps those that leave it valid.
func randomValidModel(random *rand.Rand) stackModel {
	model := stackModel{nfd: pick(random, "install", "existing"), top: level{settings: map[string]string{
		"profile": pick(random, choices["profile"]...), pick(random, "nvidia", "nvidia", "intel", "amd") + ".enabled": "",
	}}}
	for i := range random.Intn(4) {
		model.pools = append(model.pools, level{fmt.Sprint("p", i), map[string]string{}})
	}
	keys := slices.Sorted(maps.Keys(choices))
	for range 6 + 8*len(model.pools) {
		levels := append([]level{model.top}, model.pools...)
		settings, key := levels[random.Intn(len(levels))].settings, pick(random, keys...)
		before := maps.Clone(settings)
		settings[key] = pick(random, choices[key]...)
		if vendor, _, nested := strings.Cut(key, "."); nested {
			settings[vendor+".enabled"] = pick(random, "", "", "", "", "true", "false")
		}
		if _, err := generator.Parse("", Spec(model.String())); err != nil {
			clear(settings)
			maps.Copy(settings, before)
		}
	}
	if noNFD := (stackModel{"none", model.top, model.pools}); random.Intn(2) == 0 {
		if _, err := generator.Parse("", Spec(noNFD.String())); err == nil {
			return noNFD
		}
	}
	return model
}

// randomNode may be in any pool whatever its OS, and has any spelling of the GPU labels.
func randomNode(random *rand.Rand, model stackModel) *corev1.Node {
	traits := []string{hosts[pick(random, choices["profile"]...)], fmt.Sprint("gpuloom.dev/pool=p", random.Intn(len(model.pools)+1))}
	for _, trait := range append(strings.Fields(allGPUs), nfdLabel+"pci-10de.present=true", nfdLabel+"pci-0302_10de.present=true", buildLabel+"9.6.2-0") {
		traits = append(traits, pick(random, trait, trait, ""))
	}
	return Node(traits...)
}
