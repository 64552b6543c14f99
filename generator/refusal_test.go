package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// assertRefusals takes the body of a spec to the start of its one error, after the file and line.
func assertRefusals(t *testing.T, cases map[string]string) {
	t.Helper()
	for body, want := range cases {
		got := refusal(t, Spec(body))
		assert.True(t, strings.HasPrefix(got, "gpuloom.yaml:4: "+want) && !strings.Contains(got, "\n"), "%s\nwant %s\ngot  %s", body, want, got)
	}
}

func TestRefusedShapes(t *testing.T) {
	const talos = "profile: talos, nvidia: {}, "
	assertRefusals(t, map[string]string{
		"profil: talos, nvidia: {}":             `spec.profil: unknown field; did you mean "profile"?`,
		"profile: talos, Nvidia: {}":            `spec.Nvidia: unknown field; did you mean "nvidia"?`,
		"profile: talos, nvidia: true":          "spec.nvidia: found the boolean true; write a mapping, whose keys are enabled, detect",
		"profile: talos, nvidia: null":          "spec.nvidia: found no value; write `nvidia: {}`",
		talos + "driver: {}":                    "spec.driver: unknown field; indent it under spec.nvidia",
		talos + "nfd: {zzzzz: 1}":               "spec.nfd.zzzzz: unknown field; write one of mode",
		talos + "nfd: {mode: instal}":           `spec.nfd.mode: found "instal"; did you mean "install"?`,
		talos + "osVersions: v1.12.6":           `spec.osVersions: found "v1.12.6"; write a list`,
		talos + `createNamespace: "no"`:         `spec.createNamespace: found "no"; write true or false`,
		talos + "nodeSelector: {a.b/c: true}":   "spec.nodeSelector[a.b/c]: found the boolean true; quote it",
		talos + "nodeSelector: {a: b, a: c}":    "spec.nodeSelector[a]: repeated key",
		talos + "namespace: [a]":                "spec.namespace: found a list; write one text value",
		talos + "nodeSelector: {{ selector }}":  "spec.nodeSelector: found a mapping as a key; is a template's {{ placeholder }} left in?",
		talos + "nodeSelector: {<<: something}": `spec.nodeSelector: << merges "something"; point it at a mapping`,
	})
}

func TestRefusedStacks(t *testing.T) {
	const talos = "profile: talos, nvidia: {}, "
	assertRefusals(t, map[string]string{
		"nvidia: {}":                               "spec.profile: missing; write one of aks, ",
		"profile: talso, nvidia: {}":               `spec.profile: found "talso"; did you mean "talos"?`,
		"profile: talos":                           "spec: no GPU vendor is on",
		"profile: talos, nvidia: {enabled: false}": "spec: no GPU vendor is on",
		"profile: openshift, nvidia: {}":           "spec.nfd.mode: required with profile openshift",

		talos + "release: 2099-01":                              `spec.release: unknown release "2099-01"; write one of 2026-12`,
		talos + "runtime: crio":                                 `spec.runtime: profile talos has no runtime "crio"; write containerd`,
		talos + "osVersions: [latest]":                          `spec.osVersions[0]: "latest" is not a version of talos; write it like "v1.12.6"`,
		talos + "osVersions: []":                                "spec.osVersions: the list is empty",
		talos + "namespace: GPU":                                `spec.namespace: "GPU" is not a valid name`,
		talos + "namespace: kube-system, createNamespace: true": "spec.createNamespace: kube-system belongs to Kubernetes",
		talos + `nodeSelector: {"a b": c}`:                      `spec.nodeSelector[a b]: "a b" is not a label key`,
		talos + `intel: {detect: {a: "$(b)"}}`:                  `spec.intel.detect[a]: "$(b)" is not a label value`,

		talos + "tolerations: [{effect: NoSchedule}]":                 "spec.tolerations[0].key: missing",
		talos + "tolerations: [{key: a, operator: Exists, value: b}]": "spec.tolerations[0].value: operator Exists takes no value",
		talos + "tolerations: [{key: a, tolerationSeconds: 5}]":       "spec.tolerations[0].tolerationSeconds: only effect NoExecute takes it",
	})
}

func TestRefusedDrivers(t *testing.T) {
	driver := func(profile, settings string) string {
		return "profile: " + profile + ", nfd: {mode: install}, nvidia: {driver: {" + settings + "}}"
	}
	const at = "spec.nvidia.driver."
	assertRefusals(t, map[string]string{
		driver("talos", "mode: container"):                          at + "mode: profile talos takes no container driver: Talos has",
		driver("eks-al2023", "mode: container"):                     at + "mode: profile eks-al2023 takes no container driver: the NVIDIA AMI",
		"profile: eks-al2023, nvidia: {toolkit: {mode: container}}": "spec.nvidia.toolkit.mode: profile eks-al2023 takes no container toolkit",
		driver("talos", "version: 580.178.04"):                      at + "version: only a driver container takes this, and the driver is preinstalled; remove it, and set this on the host",
		driver("eks-al2023", "gdrcopy: true"):                       at + "gdrcopy: only a driver container takes this, and the driver is preinstalled; remove it, and set this on the host; for the host's own gdrdrv, set GDRCOPY_ENABLED",
		driver("rhel", "mode: preinstalled, modules: open"):         at + "modules: only a driver container takes this, and the driver is preinstalled; remove it, or write `mode: container`",
		"profile: rhel, nfd: {mode: none}, nvidia: {}":              "spec.nfd.mode: a driver container is placed by NFD's OS labels",
		"profile: talos, nvidia: {update: {strategy: OnDelete}}":    "spec.nvidia.update.strategy: driver and toolkit are preinstalled",
		"profile: talos, nvidia: {update: {evictUnmanaged: true}}":  "spec.nvidia.update.evictUnmanaged: only a driver container evicts pods",

		driver("rhel", "") + `, osVersions: ["7.9"]`:       `spec.osVersions[0]: profile rhel knows no driver image for "7.9", only the images rhel8, rhel9, rhel10`,
		driver("openshift", "") + `, osVersions: ["4.15"]`: `spec.osVersions[0]: release 2026-12 has no driver for "4.15"; set nvidia.driver.version`,
		driver("rhel", `version: "580"`):                   at + `version: "580" is not a whole driver version`,
		driver("rhel", "version: 580.178.04-rhel9"):        at + `version: "580.178.04-rhel9" is not a whole driver version`,

		driver("rhel", "parameters: {nvidia-drm: [modeset=1]}"):      at + "parameters[nvidia-drm]: not a module that the driver container loads",
		driver("rhel", `parameters: {nvidia: ["a=1\ninstall x y"]}`): at + `parameters[nvidia][0]: "a=1\ninstall x y" is not one name=value`,
		driver("rhel", `build: {proxy: {http: "proxy:3128"}}`):       at + "build.proxy.http: not a plain URL",
		driver("rhel", `build: {proxy: {http: "http://p/$(id)"}}`):   at + "build.proxy.http: not a plain URL",
		driver("rhel", `build: {proxy: {noProxy: "a\"; id"}}`):       at + "build.proxy.noProxy: not a list of hosts",
		driver("rhel", "build: {caConfigMap: ../ca}"):                at + `build.caConfigMap: "../ca" is not an object's name`,
		driver("rhel", "build: {caConfigMap: nvidia-scripts}"):       "spec: two objects would be ConfigMap nvidia-scripts; rename the one that your spec names",
		driver("openshift", "build: {hostSubscription: true}"):       at + "build.hostSubscription: profile openshift has no subscription",

		driver("rhel", `toolkitImages: {9.6.1-0: "a.io/b:c"}`):       at + "toolkitImages: profile rhel does not use OpenShift's Driver Toolkit",
		driver("openshift", `toolkitImages: {415.92.1: "a.io/b:c"}`): at + "toolkitImages[415.92.1]: not an RHCOS build that a driver (rhcos4.18, rhel9.6, rhel9.8) serves",
		driver("openshift", "toolkitImages: {9.6.1-0: a.io/b}"):      at + `toolkitImages[9.6.1-0]: "a.io/b" is not an image with a tag or digest`,
	})
}

func TestRefusedSharingAndMIG(t *testing.T) {
	nvidia := func(settings string) string { return "profile: ubuntu, nvidia: {" + settings + "}" }
	devices := func(list string) string { return nvidia("mig: {strategy: mixed, devices: [" + list + "]}") }
	layouts := func(list string) string { return nvidia("mig: {strategy: mixed, layouts: [" + list + "]}") }
	const sharing, mig = "spec.nvidia.sharing", "spec.nvidia.mig"
	assertRefusals(t, map[string]string{
		nvidia("sharing: {strategy: mps}"):                                                           sharing + ".replicas: missing",
		nvidia("sharing: {replicas: 1}"):                                                             sharing + ".replicas: found 1; write from 2 to 1000",
		nvidia(`sharing: {replicas: "4"}`):                                                           sharing + `.replicas: found "4"; write a whole number`,
		nvidia("sharing: {strategy: mps, replicas: 49}"):                                             sharing + ".replicas: MPS serves at most 48",
		nvidia("sharing: {strategy: mps, replicas: 2}, mig: {strategy: mixed}"):                      sharing + ".strategy: MPS does not work with MIG",
		nvidia("sharing: {strategy: mps, replicas: 2}, mig: {strategy: single, layout: all-1g.5gb}"): sharing + ".strategy: MPS does not work with MIG",
		nvidia("sharing: {replicas: 2}, allocation: dra"):                                            sharing + ": only the device plugin shares GPUs",
		"profile: ubuntu, amd: {sharing: {replicas: 2}}":                                             "spec.amd.sharing: unknown field; AMD's plugin cannot share a GPU",

		nvidia("mig: {strategy: single}, allocation: dra"):                                            mig + ": the DRA driver has no MIG strategies, and the MIG manager cannot pause it",
		nvidia("mig: {layout: all-1g.5gb}"):                                                           mig + ".strategy: with strategy none, the plugin would offer partitioned GPUs as whole",
		nvidia("mig: {strategy: single, layout: all-balanced}"):                                       mig + ".strategy: single needs one profile",
		nvidia("mig: {strategy: single, devices: [{profiles: {1g.5gb: 1, 2g.10gb: 1}}]}"):             mig + ".strategy: single needs one profile",
		nvidia("mig: {strategy: single, devices: [{gpus: [0], profiles: {1g.5gb: 1}}, {gpus: [1]}]}"): mig + ".strategy: single needs one profile",
		nvidia("mig: {strategy: mixed, layout: all-enabled}"):                                         mig + ".layout: all-enabled makes no devices",
		nvidia("mig: {strategy: mixed, layout: all-1g5gb}"):                                           mig + `.layout: "all-1g5gb" is no stock layout; did you mean "all-1g.5gb"?`,
		nvidia("mig: {strategy: mixed, layout: all-1g.5gb, devices: [{}]}"):                           mig + ".devices: layout and devices both",
		"profile: talos, nvidia: {mig: {strategy: single, layout: all-1g.5gb}}":                       mig + ": the MIG manager needs systemd",
		devices(""):                            mig + ".devices: the list is empty",
		devices("{gpus: all}, {gpus: [3]}"):    mig + ".devices[1].gpus: GPU 3 is listed twice",
		devices("{gpus: [-1]}"):                mig + ".devices[0].gpus: found -1",
		devices("{profiles: {1c.3g.20gb: 1}}"): mig + ".devices[0].profiles[1c.3g.20gb]: not a MIG profile",
		devices("{profiles: {1g.5gb: 0}}"):     mig + ".devices[0].profiles[1g.5gb]: found 0",
		devices("{profiles: {4g.20gb: 2}}"):    mig + ".devices[0].profiles: these take 8 slices",

		nvidia("mig: {layout: from-label}"):                                                       mig + ".strategy: with strategy none",
		nvidia("mig: {strategy: mixed, layout: fromLabel}"):                                       mig + `.layout: "fromLabel" is no stock layout; did you mean "from-label"?`,
		nvidia("mig: {strategy: mixed, layout: from-label, layouts: [{name: a, devices: [{}]}]}"): mig + ".layouts: layouts says how to partition",
		layouts(""):                                    mig + ".layouts: found 0 entries",
		layouts("{name: a}"):                           mig + ".layouts[0].devices: the list is empty",
		layouts("{name: a b, devices: [{}]}"):          mig + `.layouts[0].name: "a b" cannot be a label's value`,
		layouts("{name: all-disabled, devices: [{}]}"): mig + ".layouts[0].name: all-disabled is always there",
		layouts(`{name: a, deviceIDs: ["0x20B010DE"], devices: [{}]}`):                     mig + `.layouts[0].deviceIDs[0]: "0x20B010DE" is not a PCI device ID`,
		layouts(`{name: a, devices: [{}]}, {name: a, deviceIDs: ["20b0"], devices: [{}]}`): mig + ".layouts[1].name: an earlier entry defines a",
	})
}

func TestRefusedDriverVariants(t *testing.T) {
	ubuntu := func(settings string) string { return "profile: ubuntu, nvidia: {driver: {" + settings + "}}" }
	const at = "spec.nvidia.driver."
	assertRefusals(t, map[string]string{
		"profile: generic, nvidia: {driver: {mode: container}}":                  at + "mode: profile generic takes no container driver",
		`profile: ubuntu, osVersions: ["26.04"], nvidia: {}`:                     `spec.osVersions[0]: release 2026-12 has no driver for "26.04"`,
		ubuntu("kernels: [6.14.0-1-generic]"):                                    at + `kernels[0]: NVIDIA precompiles no driver for kernel "6.14.0-1-generic"`,
		ubuntu("kernels: []"):                                                    at + "kernels: the list is empty",
		ubuntu("kernels: [6.8.0-1-generic], gds: true"):                          at + "gds: this is for compiling on the node",
		ubuntu("kernels: [6.8.0-1-generic], build: {caConfigMap: a}"):            at + "build: this is for compiling on the node",
		ubuntu("gds: true, modules: proprietary"):                                at + "gds: GPUDirect Storage needs the open modules",
		ubuntu("hostMOFED: true"):                                                at + "hostMOFED: only RDMA uses MOFED",
		"profile: rhel, nvidia: {driver: {gdrcopy: true}}":                       at + "gdrcopy: NVIDIA publishes no image of this module that is known to work on rhel8, rhel9, rhel10",
		"profile: ubuntu, nvidia: {allocation: dra, driver: {version: 570.1.2}}": at + "version: DRA needs driver 580",
		"profile: talos, osVersions: [v1.12.6], nvidia: {allocation: dra}":       "spec.osVersions[0]: DRA cannot find the driver on talos v1.12.6",
	})
}

func TestRefusedIntelAndMetrics(t *testing.T) {
	metrics := func(settings string) string { return "profile: talos, nvidia: {metrics: {" + settings + "}}" }
	const intel, at = "profile: talos, intel: ", "spec.nvidia.metrics."
	assertRefusals(t, map[string]string{
		intel + "{sharing: {replicas: 0}}":                 "spec.intel.sharing.replicas: found 0",
		intel + "{sharing: {policy: packed}}":              "spec.intel.sharing.replicas: a policy matters only when GPUs are shared",
		intel + "{devices: {allow: [0x56a6]}}":             "spec.intel.devices.allow[0]: found the number 0x56a6; quote it",
		intel + "{devices: {allow: [a310x]}}":              `spec.intel.devices.allow[0]: "a310x" is not a PCI device ID`,
		intel + "{devices: {allow: [56a6], deny: [56a5]}}": "spec.intel.devices.deny: the plugin takes allow or deny, not both",

		metrics("serviceMonitor: {}"):                                                      at + "enabled: missing",
		metrics("enabled: true, serviceMonitor: {interval: 30 s}"):                         at + `serviceMonitor.interval: "30 s" is not a duration`,
		metrics("enabled: true, serviceMonitor: {labels: {app.kubernetes.io/part-of: a}}"): at + "serviceMonitor.labels[app.kubernetes.io/part-of]: gpuloom sets this label",
		metrics(`enabled: true, counters: "DCGM_FI_A, gauge, help, with a comma"`):         at + "counters: record on line 1: wrong number of fields",
		metrics(`enabled: true, counters: "GPU_UTIL, gauge, help"`):                        at + `counters: "GPU_UTIL" is not a DCGM field`,
		metrics(`enabled: true, counters: "DCGM_FI_A, gage, help"`):                        at + `counters: DCGM_FI_A has the type "gage"`,
	})
}

func TestRefusedPools(t *testing.T) {
	pools := func(list string) string { return "profile: rhel, nvidia: {}, pools: [" + list + "]" }
	var many []string
	for i := range 257 {
		many = append(many, fmt.Sprint("v", i))
	}
	assertRefusals(t, map[string]string{
		pools("{name: a}, {name: b, values: [a]}"):                                                       `spec.pools[1].values[0]: "a" is in pool a already`,
		pools("{name: a, values: [x]}, {name: a}"):                                                       `spec.pools[1].name: another pool is named "a"`,
		pools("{values: [a]}"):                                                                           "spec.pools[0].name: missing",
		pools("{name: ../a}"):                                                                            `spec.pools[0].name: "../a" is not a valid name`,
		pools("{name: a, values: []}"):                                                                   "spec.pools[0].values: the list is empty",
		pools("{name: a, values: [" + strings.Join(many, ",") + "]}"):                                    "spec.pools: more than the limit of 256 pool values",
		pools("{name: a, profile: openshift}"):                                                           "spec.pools[0].profile: one cluster cannot mix OpenShift with other nodes",
		pools("{name: a}") + ", nodeSelector: {gpuloom.dev/pool: b}":                                     "spec.pools[0]: nodeSelector shuts out this pool's nodes",
		pools("{name: a, nvidia: {driver: {mode: preinstalled}, update: {strategy: OnDelete}}}"):         "spec.pools[0].nvidia.update.strategy: driver and toolkit are preinstalled",
		"profile: rhel, nvidia: {sharing: {replicas: 2}}, pools: [{name: a, nvidia: {allocation: dra}}]": "spec.nvidia.sharing: as spec.pools[0] inherits it: only the device plugin",
	})
}

func TestRefusedProfiles(t *testing.T) {
	own := func(list string) string { return "profile: a, nvidia: {}, profiles: [" + list + "]" }
	const at = "spec.profiles[0]."
	assertRefusals(t, map[string]string{
		own("{name: a, extends: b}, {name: b, extends: a}"):  "spec.profiles[1].extends: a leads back to b, in a cycle",
		own("{name: a, extends: a}"):                         at + "extends: a leads back to a, in a cycle",
		own("{name: a, extends: ubunto}"):                    at + `extends: found "ubunto"; did you mean "ubuntu"?`,
		own("{name: talos}, {name: a}"):                      at + "name: there is a profile talos already",
		own(`{name: a, os: {images: [{pattern: "("}]}}`):     at + "os.images[0].pattern: error parsing regexp",
		own("{name: a, runtimes: []}"):                       at + "runtimes: the list is empty",
		own("{name: a, runtimes: [docker]}"):                 at + `runtimes[0]: found "docker"`,
		own(`{name: a, os: {versionPattern: "a)(b"}}`):       at + "os.versionPattern: error parsing regexp",
		own(`{name: a, nvidia: {smiPaths: ["/a b"]}}`):       at + `nvidia.smiPaths[0]: "/a b" is not a plain absolute path`,
		own("{name: a, nvidia: {smiPaths: [/a/../b]}}"):      at + `nvidia.smiPaths[0]: "/a/../b" is not a plain absolute path`,
		own("{name: a, nvidia: {driverModes: [container]}}"): at + "nvidia.driverImages: the list is empty",
		own(`{name: a, nvidia: {driverImages: [{tag: a, id: x, major: "9", osVersions: a}, {tag: b, id: x, versionID: "9.1", osVersions: b}]}}`): at + "nvidia.driverImages[1]: a serves some of the same nodes",
		own(`{name: a, extends: rhel, os: {ids: [ol]}, nvidia: {driverImages: [{tag: ol9, id: ol, major: "9", osVersions: a}]}}`):                "spec.nvidia.driver.version: release 2026-12 has no driver for ol9",
	})
}

func TestHabitsFromOtherToolsGetTheirCure(t *testing.T) {
	assertRefusals(t, map[string]string{
		"profile: k3s, nvidia: {}":                                                                         "spec.profile: k3s is a runtime",
		"profile: rhel, nvidia: {driver: {enabled: false}}":                                                "spec.nvidia.driver.enabled: unknown field; for a host that has its own driver",
		"profile: rhel, nvidia: {}, pools: [{name: a, nodeSelector: {}}]":                                  "spec.pools[0].nodeSelector: unknown field; name one label as spec.poolLabel",
		"profile: rhel, nvidia: {driver: {version: 535.1.2}, mig: {strategy: single, layout: all-1g.5gb}}": "spec.nvidia.mig.layout: driver 535.1.2 cannot list",
		"profile: a, nvidia: {}, profiles: [{name: a, extends: ubuntu, os: {ids: [pop]}}]":                 "spec.profile: its driver image ubuntu22.04 is for the OS ubuntu",
	})
}

func TestWarnings(t *testing.T) {
	for body, want := range map[string]string{
		"profile: rhel, nvidia: {}, pools: [{name: a}]":                                                                          "the pool sets nothing",
		"profile: rhel, nvidia: {}, pools: [{name: a, runtime: k3s}]":                                                            "k3s makes the RuntimeClass nvidia",
		"profile: rhel, nvidia: {driver: {mode: preinstalled}}, pools: [{name: a, nvidia: {driver: {}}}]":                        "its nodes get a driver container",
		"profile: rhel, nvidia: {sharing: {strategy: mps, replicas: 2}, mig: {strategy: single}}":                                "MPS fails on a node where MIG is on",
		"profile: rhel, nvidia: {mig: {strategy: single, layouts: [{name: a, devices: [{profiles: {1g.5gb: 1, 2g.10gb: 1}}]}]}}": "whose label names a;",
		`profile: rhel, nvidia: {driver: {build: {proxy: {http: "http://u:secret@p"}}}}`:                                         "the login in this URL will be in the rendered pods",
		"profile: rhel, nvidia: {toolkit: {mode: preinstalled}}":                                                                 "the host's toolkit must be set to find the driver",
		"profile: talos, nfd: {mode: none}, intel: {}":                                                                           "nothing in profile talos labels these GPU nodes",
	} {
		if warnings := Render(t, body).Warnings; assert.Len(t, warnings, 1, body) {
			assert.ErrorContains(t, warnings[0], want)
			assert.NotContains(t, warnings[0].Error(), "secret@")
		}
	}
	EachExample(t, func(t *testing.T, _ string, stack *Stack) { assert.Empty(t, stack.Warnings) })
}
