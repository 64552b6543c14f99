package generator_test

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/tool/reference"
)

// everything has a pod of every component but MPS, the MIG manager and DRA.
var everything = map[string]string{
	"profile": "ubuntu", "osVersions": `["24.04"]`, "nvidia.enabled": "", "intel.enabled": "", "amd.enabled": "",
	"nvidia.metrics": "{enabled: true}", "intel.metrics": "{enabled: true}", "amd.metrics": "{enabled: true}",
}

// rolled lists the pod templates that differ, with + for a new one and - for one that goes.
func rolled(t *testing.T, before, after map[string]string) string {
	templates := func(settings map[string]string) map[string]*corev1.PodTemplateSpec {
		merged := maps.Clone(everything)
		maps.Copy(merged, settings)
		all := map[string]*corev1.PodTemplateSpec{}
		for name, template := range Render(t, strings.Join(level{settings: merged}.entries(), ", ")).Templates() {
			name, _, _ = strings.Cut(strings.TrimPrefix(name, "nvidia-"), "-ubuntu")
			all[name] = &template
		}
		return all
	}
	old, current := templates(before), templates(after)
	var changes []string
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if old[name] == nil {
			changes = append(changes, "+"+name)
		} else if !reflect.DeepEqual(old[name], current[name]) {
			changes = append(changes, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(old)) {
		if current[name] == nil {
			changes = append(changes, "-"+name)
		}
	}
	return strings.Join(changes, " ")
}

const (
	waiting    = "dcgm-exporter device-plugin driver gfd toolkit validator"
	intelPods  = "intel-device-plugin intel-metrics-exporter intel-validator"
	amdPods    = "amd-device-plugin amd-labeller amd-metrics-exporter amd-validator"
	gpuPodList = amdPods + " dcgm-exporter device-plugin driver gfd " + intelPods + " toolkit validator"
	everyPod   = amdPods + " dcgm-exporter device-plugin driver gfd " + intelPods + " nfd-gc nfd-master nfd-worker toolkit validator"
)

// Each row changes one block from one value to another, where "" is the value in everything.
var settingChanges = []struct{ field, block, from, to, rolls string }{
	{"profile", "profile", "", "generic", amdPods + " dcgm-exporter device-plugin gfd " + intelPods + " validator -driver -toolkit"},
	{"release", "release", "", "2026-12", ""},
	{"release", "release", "", "2026-12.1", "device-plugin driver gfd toolkit"},
	{"runtime", "runtime", "", "k3s", "toolkit"},
	{"osVersions", "osVersions", "", `["22.04"]`, "driver"},
	{"namespace", "namespace", "", "other", ""},
	{"createNamespace", "createNamespace", "", "false", ""},
	{"nodeSelector", "nodeSelector", "", "{a: b}", gpuPodList},
	{"tolerations", "tolerations", "", "[]", strings.Replace(gpuPodList, "toolkit", "nfd-worker toolkit", 1)},
	{"nfd.mode", "nfd", "", "{mode: existing}", gpuPodList + " -nfd-gc -nfd-master -nfd-worker"},
	{"networkPolicy.enabled", "networkPolicy", "", "{enabled: true}", "amd-validator intel-validator validator"},
	{"networkPolicy.metricsFrom", "networkPolicy", "{enabled: true}", "{enabled: true, metricsFrom: [a]}", ""},
	{"networkPolicy.apiServerPorts", "networkPolicy", "{enabled: true}", "{enabled: true, apiServerPorts: [6444]}", ""},
	{"poolLabel", "poolLabel", "", "a", ""},
	{"images.registry", "images", "", "{registry: a.io}", everyPod},
	{"images.pullSecrets", "images", "", "{pullSecrets: [a]}", everyPod},
	{"images.overrides", "images", "", "{overrides: [{name: nvcr.io/nvidia/k8s-device-plugin, newTag: a}]}", "device-plugin gfd"},
	{"profiles", "profiles", "", "[{name: unused}]", ""},
	{"runtimes", "runtimes", "", "[{name: unused, engine: containerd, socket: /run/a/b.sock}]", ""},
	{"runtime", "runtime", "", "k0s", "amd-metrics-exporter dcgm-exporter toolkit"},
	{"patches", "patches", "", `[{target: {name: nvidia-gfd, kind: DaemonSet}, patch: "[{op: add, path: /spec/template/spec/hostPID, value: true}]"}]`, "gfd"},
	{"components", "components", "", "{all: {}, nvidia-mps: {labels: {a: b}}}", ""},
	{"components", "components", "", "{all: {resources: {limits: {cpu: 1}}}}", everyPod},
	{"components", "components", "", "{all: {env: [{name: A, value: b}]}}", strings.Replace(everyPod, " driver", "", 1)},
	{"components", "components", "", "{all: {priorityClassName: system-node-critical}}", "nfd-gc nfd-master"},
	{"components", "components", "", "{nvidia-gfd: {labels: {a: b}}, nfd-gc: {annotations: {a: b}}}", "gfd nfd-gc"},
	{"pools", "pools", "", "[{name: p, amd: {resourceNaming: single}}]", "amd-device-plugin +amd-device-plugin-p"},
	{"pools", "pools", "[{name: p, amd: {resourceNaming: single}}]", "[{name: p, amd: {resourceNaming: mixed}}]", "amd-device-plugin-p"},

	{"nvidia.enabled", "nvidia.enabled", "", "false", "nfd-worker -" + strings.ReplaceAll(waiting, " ", " -")},
	{"nvidia.detect", "nvidia.detect", "", "{a: b}", waiting},
	{"nvidia.driver.mode", "nvidia.driver", "", "{mode: preinstalled}", "dcgm-exporter device-plugin gfd validator -driver -toolkit"},
	{"nvidia.driver.version", "nvidia.driver", "", "{version: 595.91.07}", "driver"},
	{"nvidia.driver.modules", "nvidia.driver", "", "{modules: open}", "driver"},
	{"nvidia.driver.parameters", "nvidia.driver", "{parameters: {nvidia: [a=1]}}", "{parameters: {nvidia: [a=2]}}", "driver"},
	{"nvidia.driver.kernels", "nvidia.driver", "", "{kernels: [6.8.0-1-generic]}", "driver"},
	{"nvidia.driver.build.proxy", "nvidia.driver", "", `{build: {proxy: {http: "http://p"}}}`, "driver"},
	{"nvidia.driver.build.caConfigMap", "nvidia.driver", "", "{build: {caConfigMap: a}}", "driver"},
	{"nvidia.driver.build.repoConfigMap", "nvidia.driver", "", "{build: {repoConfigMap: a}}", "driver"},
	{"nvidia.driver.rdma", "nvidia.driver", "", "{rdma: true}", "driver"},
	{"nvidia.driver.hostMOFED", "nvidia.driver", "{rdma: true}", "{rdma: true, hostMOFED: true}", "driver"},
	{"nvidia.driver.gds", "nvidia.driver", "", "{gds: true}", waiting},
	{"nvidia.driver.gdrcopy", "nvidia.driver", "", "{gdrcopy: true}", waiting},
	{"nvidia.toolkit.mode", "nvidia.toolkit", "", "{mode: preinstalled}", "dcgm-exporter device-plugin gfd validator -toolkit"},
	{"nvidia.update.strategy", "nvidia.update", "", "{strategy: RollingUpdate}", ""},
	{"nvidia.update.strategy", "nvidia.update", "", "{strategy: Staged, image: a.io/b:1}", "driver nfd-gc nfd-master +upgrader"},
	{"nvidia.update.image", "nvidia.update", "{strategy: Staged, image: a.io/b:1}", "{strategy: Staged, image: a.io/b:2}", "upgrader"},
	{"nvidia.update.maxParallel", "nvidia.update", "", "{maxParallel: 2}", ""},
	{"nvidia.update.waitForJobs", "nvidia.update", "", "{waitForJobs: {selector: a=b, timeout: 1h, then: evict}}", ""},
	{"nvidia.update.evictTimeout", "nvidia.update", "", "{evictTimeout: 1h}", ""},
	{"nvidia.update.evictEmptyDir", "nvidia.update", "", "{evictEmptyDir: false}", "driver"},
	{"nvidia.update.evictUnmanaged", "nvidia.update", "", "{evictUnmanaged: true}", "driver"},
	{"nvidia.allocation", "nvidia.allocation", "", "dra", "dcgm-exporter +dra validator -device-plugin"},
	{"nvidia.allocation", "nvidia.allocation", "", "platform", "dcgm-exporter gfd validator -device-plugin -driver -toolkit"},
	{"nvidia.dra.computeDomains", "nvidia.dra", "", "{computeDomains: true}", "+compute-domain-controller +compute-domain-plugin"},
	{"nvidia.isolation", "nvidia.isolation", "", "true", "toolkit"},
	{"nvidia.sharing.replicas", "nvidia.sharing", "", "{replicas: 2}", "dcgm-exporter device-plugin gfd"},
	{"nvidia.sharing.replicas", "nvidia.sharing", "{replicas: 2}", "{replicas: 3}", "device-plugin gfd"},
	{"nvidia.sharing.replicas", "nvidia.sharing", "{strategy: mps, replicas: 2}", "{strategy: mps, replicas: 3}", "device-plugin gfd mps"},
	{"nvidia.sharing.strategy", "nvidia.sharing", "{replicas: 2}", "{strategy: mps, replicas: 2}", "device-plugin gfd +mps validator"},
	{"nvidia.sharing.rename", "nvidia.sharing", "{strategy: mps, replicas: 2}", "{strategy: mps, replicas: 2, rename: true}", "dcgm-exporter device-plugin gfd mps"},
	{"nvidia.sharing.failRequestsGreaterThanOne", "nvidia.sharing", "{replicas: 2}", "{replicas: 2, failRequestsGreaterThanOne: true}", "device-plugin gfd"},
	{"nvidia.mig.strategy", "nvidia.mig", "", "{strategy: single}", "device-plugin gfd"},
	{"nvidia.mig.layout", "nvidia.mig", "{strategy: single}", "{strategy: single, layout: all-1g.5gb}", "device-plugin +mig-manager validator"},
	{"nvidia.mig.layout", "nvidia.mig", "{strategy: single, layout: all-1g.5gb}", "{strategy: single, layout: all-2g.10gb}", "mig-manager"},
	{"nvidia.mig.layouts", "nvidia.mig", "{strategy: mixed, layouts: [{name: a, devices: [{}]}]}", "{strategy: mixed, layouts: [{name: b, devices: [{}]}]}", "mig-manager"},
	{"nvidia.mig.layout", "nvidia.mig", "{strategy: single}", "{strategy: single, layout: from-label}", "+mig-manager validator"},
	{"nvidia.mig.devices", "nvidia.mig", "{strategy: mixed, devices: [{profiles: {1g.5gb: 1}}]}", "{strategy: mixed, devices: [{profiles: {1g.5gb: 2}}]}", "mig-manager"},
	{"nvidia.metrics.enabled", "nvidia.metrics", "", "{}", "-dcgm-exporter"},
	{"nvidia.metrics.serviceMonitor", "nvidia.metrics", "", "{enabled: true, serviceMonitor: {interval: 5s}}", ""},
	{"nvidia.metrics.alerts", "nvidia.metrics", "", "{enabled: true, serviceMonitor: {}, alerts: {}}", ""},
	{"nvidia.metrics.dashboard", "nvidia.metrics", "", "{enabled: true, dashboard: {}}", ""},
	{"nvidia.metrics.counters", "nvidia.metrics", `{enabled: true, counters: "DCGM_FI_A,gauge,a"}`, `{enabled: true, counters: "DCGM_FI_B,gauge,b"}`, "dcgm-exporter"},

	{"intel.enabled", "intel.enabled", "", "false", "nfd-worker -" + strings.ReplaceAll(intelPods, " ", " -")},
	{"intel.detect", "intel.detect", "", "{a: b}", intelPods},
	{"intel.allocation", "intel.allocation", "", "dra", "+intel-dra intel-metrics-exporter intel-validator -intel-device-plugin"},
	{"intel.sharing.replicas", "intel.sharing", "", "{replicas: 2}", "intel-device-plugin"},
	{"intel.sharing.policy", "intel.sharing", "{replicas: 2}", "{replicas: 2, policy: packed}", "intel-device-plugin"},
	{"intel.devices.allow", "intel.devices", "", `{allow: ["0x56a6"]}`, intelPods},
	{"intel.devices.deny", "intel.devices", "", `{deny: ["0x56a6"]}`, "intel-device-plugin"},
	{"intel.metrics.enabled", "intel.metrics", "", "{}", "intel-device-plugin -intel-metrics-exporter"},
	{"intel.metrics.alerts", "intel.metrics", "", "{enabled: true, serviceMonitor: {}, alerts: {}}", ""},
	{"intel.metrics.dashboard", "intel.metrics", "", "{enabled: true, dashboard: {}}", ""},
	{"intel.metrics.serviceMonitor", "intel.metrics", "", "{enabled: true, serviceMonitor: {}}", ""},

	{"amd.enabled", "amd.enabled", "", "false", "nfd-worker -" + strings.ReplaceAll(amdPods, " ", " -")},
	{"amd.detect", "amd.detect", "", "{a: b}", amdPods},
	{"amd.allocation", "amd.allocation", "", "dra", "+amd-dra amd-validator -amd-device-plugin"},
	{"amd.resourceNaming", "amd.resourceNaming", "", "mixed", "amd-device-plugin"},
	{"amd.metrics.enabled", "amd.metrics", "", "{}", "-amd-metrics-exporter"},
	{"amd.metrics.alerts", "amd.metrics", "", "{enabled: true, serviceMonitor: {}, alerts: {}}", ""},
	{"amd.metrics.dashboard", "amd.metrics", "", "{enabled: true, dashboard: {}}", ""},
	{"amd.metrics.serviceMonitor", "amd.metrics", "", "{enabled: true, serviceMonitor: {}}", ""},
}

func TestEachSettingRollsJustThePodsThatItConcerns(t *testing.T) {
	for _, c := range settingChanges {
		t.Run(c.field, func(t *testing.T) {
			t.Parallel()
			before := map[string]string{}
			if c.from != "" {
				before[c.block] = c.from
			}
			assert.Equal(t, c.rolls, rolled(t, before, map[string]string{c.block: c.to}), c.to)
		})
	}
}

func TestSettingsOfOtherProfilesRollJustTheDriver(t *testing.T) {
	changed := func(host, before, after string) []string {
		old, current := Render(t, host+before).Templates(), Render(t, host+after).Templates()
		maps.DeleteFunc(current, func(name string, _ corev1.PodTemplateSpec) bool { return reflect.DeepEqual(old[name], current[name]) })
		return slices.Sorted(maps.Keys(current))
	}
	assert.Equal(t, []string{rhel9Driver},
		changed(`profile: rhel, osVersions: ["9"], nvidia: `, "{}", "{driver: {build: {hostSubscription: false}}}"))
	assert.Equal(t, []string{"nvidia-driver-rhel9-6-9-6-20250715-0-77ac3c50", "nvidia-driver-rhel9-6-c93d996a"},
		changed("profile: openshift, nfd: {mode: install}, nvidia: ", "{}", `{driver: {toolkitImages: {9.6.20250715-0: "a.io/b:c"}}}`))
}

func TestEverySettingHasARow(t *testing.T) {
	covered := []string{"extends", "images.digests", "nvidia.driver.build.hostSubscription", "nvidia.driver.toolkitImages", "nvidia.dra.extendedResource"}
	for _, c := range settingChanges {
		covered = append(covered, c.field)
	}
	var visit func(prefix string, fields map[string]*reference.Schema)
	visit = func(prefix string, fields map[string]*reference.Schema) {
		for key, field := range fields {
			if !slices.Contains(covered, prefix+key) && assert.NotNil(t, field.Fields(), "no row for %s%s", prefix, key) {
				visit(prefix+key+".", field.Fields())
			}
		}
	}
	stack, _, err := reference.Find("spec")
	assert.NoError(t, err)
	visit("", stack.Fields())
}
