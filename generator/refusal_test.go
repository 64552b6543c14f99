package generator_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/gpuloom/gpuloom/internal/stacktest"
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
		"nvidia: {}":                               "spec.profile: missing; write one of eks-al2023, ",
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

		driver("rhel", `toolkitImages: {9.6.1-0: "a.io/b:c"}`):       at + "toolkitImages: profile rhel compiles in no Driver Toolkit",
		driver("openshift", `toolkitImages: {415.92.1: "a.io/b:c"}`): at + "toolkitImages[415.92.1]: not an RHCOS build that a driver (rhcos4.18, rhel9.6, rhel9.8) serves",
		driver("openshift", "toolkitImages: {9.6.1-0: a.io/b}"):      at + `toolkitImages[9.6.1-0]: "a.io/b" is not an image with a tag or digest`,
	})
}
