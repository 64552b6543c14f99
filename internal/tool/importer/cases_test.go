package importer

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

const (
	preinstalled = "driver: {mode: preinstalled}, toolkit: {mode: preinstalled}"
	installed    = "nfd: {mode: install}"
	noNFDMode    = "nfd: {mode: none}"
	existing     = "nfd: {mode: existing}"
)

// byChartLabels is how a spec selects nodes as NVIDIA's plugin chart does by default.
func byChartLabels(profile string) string {
	return noNFDMode + ", profile: " + profile + "-imported, profiles: [{name: " + profile + "-imported, extends: " + profile +
		", nvidia: {gpuLabels: {" + nvidiaOnBus + `: "true"}}}]`
}

// patchRequiring adds a label to each of the four terms that find NVIDIA's GPUs under an existing NFD.
func patchRequiring(label string) string {
	patch := ""
	for i := range 4 {
		patch += fmt.Sprintf(`- {op: add, path: /spec/template/spec/affinity/%s/%d/matchExpressions/-, value: {"key":%q,"operator":"Exists"}}`+"\n",
			strings.ReplaceAll(requiredTerms, ".", "/"), i, label)
	}
	return fmt.Sprintf("patches: [{patch: %q, target: {kind: DaemonSet, labelSelector: %q}}]",
		patch, "app.kubernetes.io/name in (nvidia-device-plugin, nvidia-gfd, nvidia-validator)")
}

// expectation has the whole spec but for profile and release, and every reported key, by how its path ends.
// lost has all but the keys that had no effect. One that was not understood ends in a question mark.
type expectation struct{ profile, spec, lost, noEffect string }

func (e expectation) check(t *testing.T, files ...File) *Result {
	t.Helper()
	return e.checkWith(t, Options{}, files...)
}

func (e expectation) checkWith(t *testing.T, options Options, files ...File) *Result {
	t.Helper()
	options.Profile = catalog.Profiles.Get(e.profile)
	result, err := Import(files, options)
	require.NoError(t, err)
	stacktest.RenderFile(t, result.Spec)

	var got spec.GPUStack
	require.NoError(t, yaml.UnmarshalStrict(result.Spec, &got))
	// TestSeriesKeepTheirLabels and its neighbours judge these by what they render.
	got.Spec.Patches = lists.Where(got.Spec.Patches, func(p spec.Patch) bool {
		return !strings.HasPrefix(p.Target.Kind, "Service") && !regexp.MustCompile("/command|"+amdHealthSocket+"|"+splitsSeries).MatchString(p.Patch)
	})
	want := spec.Stack{Profile: e.profile, Release: slices.Max(catalog.Releases.Names())}
	require.NoError(t, yaml.UnmarshalStrict([]byte("{"+e.spec+"}"), &want))
	assert.Equal(t, want, got.Spec)

	for fate, endings := range map[Fate]string{Lost: e.lost, NoEffect: e.noEffect} {
		var keys []string
		for _, note := range result.Notes {
			if (note.Fate == NoEffect) == (fate == NoEffect) {
				mark := map[Fate]string{Unknown: "?"}[note.Fate]
				i := slices.IndexFunc(strings.Fields(endings), func(ending string) bool { return strings.HasSuffix("."+note.Key+mark, "."+ending) })
				keys = append(keys, append([]string{note.Key + mark}, strings.Fields(endings)...)[i+1])
			}
		}
		assert.ElementsMatch(t, strings.Fields(endings), keys, fate)
	}
	for line := range strings.Lines(result.Report()) {
		if len(strings.Fields(line)) > 1 {
			assert.LessOrEqual(t, len(line), layout.Width+1, line)
		}
	}
	return result
}

var publicCases = map[string]expectation{
	"values-operator-k3s-time-slicing.yaml": {"ubuntu",
		installed + `, runtime: k3s, nvidia: {driver: {mode: preinstalled}, toolkit: {mode: container}, mig: {strategy: single},
		sharing: {strategy: timeSlicing, replicas: 8, failRequestsGreaterThanOne: true}, metrics: {enabled: true, serviceMonitor: {interval: 30s}}}`,
		`toolkit.env.CONTAINERD_SET_AS_DEFAULT node-feature-discovery.master.tolerations
		daemonsets.tolerations node-feature-discovery.worker.tolerations`,
		"driver.version flags.migStrategy"},
	"values-device-plugin-misplaced-sharing.yaml": {"ubuntu",
		installed + `, nodeSelector: {example.com/gpu: "yes"}, nvidia: {` + preinstalled + `},
		components: {nvidia-device-plugin: {resources: {limits: {memory: 256Mi}}}, nvidia-gfd: {resources: {limits: {memory: 256Mi}}}}`,
		"image.tag flags.plugin.deviceIDStrategy", "flags.sharing"},
	"flux-operator-talos-misplaced-keys.yaml": {"talos",
		existing + ", nvidia: {" + preinstalled + ", mig: {strategy: single}, metrics: {enabled: true}}, " +
			fmt.Sprintf("patches: [{target: {kind: DaemonSet, labelSelector: app.kubernetes.io/name=nvidia-device-plugin}, patch: %q}]",
				fmt.Sprintf(cdiPatch, "cdi-annotations,cdi-cri", "/var/run/cdi")),
		"devicePlugin.config operator.resources postRenderers", "manager psp toolkit.toolkit toolkit.env"},
	"flux-chartref-device-plugin-time-slicing.yaml": {"talos",
		existing + ", nvidia: {" + preinstalled + `, sharing: {strategy: timeSlicing, replicas: 3, rename: true}},
		poolLabel: nvidia.com/device-plugin.config, pools: [{name: whole-cards, nvidia: {sharing: {}}}], ` +
			patchRequiring("extensions.talos.dev/nvidia-container-toolkit-lts"),
		"", ""},
	"flux-intel-gpu-shared.yaml": {"talos",
		existing + ", intel: {sharing: {replicas: 10, policy: packed}}", "name logLevel", ""},
	"argocd-values-eks-mig-repeated-keys.yaml": {"eks-al2023",
		installed + ", nvidia: {" + preinstalled + `, metrics: {enabled: true}, mig: {strategy: mixed,
			layouts: [{name: first-two-split, devices: [{gpus: [0, 1], profiles: {1g.10gb: 3, 4g.40gb: 1}}, {gpus: [2, 3]}]}]}},
			components: {nvidia-mig-manager: {env: [{name: WITH_REBOOT, value: "true"}]}}`,
		"dcgmExporter.serviceMonitor.enabled dcgmExporter.serviceMonitor.additionalLabels", "daemonsets"},
	"argocd-parameters-over-values-object.yaml": {"rhel",
		installed + `, nvidia: {driver: {mode: container, version: "580.178.04", modules: proprietary}, toolkit: {mode: container},
		update: {strategy: OnDelete, evictEmptyDir: false}}`,
		"valueFiles.0 daemonsets.labels.example.com/owner daemonsets.tolerations", "tolerations dcgmExporter.enabled"},
	"helmchart-rke2-precompiled-driver.yaml": {"ubuntu",
		installed + `, runtime: rke2, nvidia: {driver: {mode: container}, toolkit: {mode: container}, update: {strategy: OnDelete, evictEmptyDir: false},
		isolation: true, mig: {strategy: single}, metrics: {enabled: true}}`,
		`driver.usePrecompiled driver.version validator.driver.env.DISABLE_DEV_CHAR_SYMLINK_CREATION`, ""},
	"clusterpolicy-openshift.yaml": {"openshift",
		existing + `, nvidia: {driver: {mode: container, version: "580.178.04", modules: open, rdma: true, gdrcopy: true}, toolkit: {mode: container},
		update: {strategy: OnDelete, evictEmptyDir: false}, mig: {strategy: single}, metrics: {enabled: true, serviceMonitor: {}}},
		images: {overrides: [{name: nvcr.io/nvidia/driver, newName: registry.example.com/gpu/driver}]}`,
		`driver.upgradePolicy.podDeletion driver.upgradePolicy.maxParallelUpgrades dcgm dcgmExporter.config nodeStatusExporter
		validator.env.WITH_WORKLOAD`, "vfioManager"},
}

func readCase(t testing.TB, name string) File {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(t, err)
	return File{name, data}
}

func TestFilesAsPeopleCommitThem(t *testing.T) {
	for name, want := range publicCases {
		t.Run(name, func(t *testing.T) {
			file := readCase(t, name)
			clean := want.check(t, file)
			file.Data = []byte("\ufeff" + strings.ReplaceAll(string(file.Data), "\n", "\r\n") + "---\r\n# The end.\r\n")
			assert.Equal(t, clean, want.check(t, file), "as Windows saves it")
		})
	}
}

func TestEveryCaseRendersWithEveryProfile(t *testing.T) {
	for name := range publicCases {
		for _, profile := range catalog.Profiles.Names() {
			result, err := Import([]File{readCase(t, name)}, Options{Profile: catalog.Profiles.Get(profile)})
			require.NoError(t, err, "%s on %s", name, profile)
			stacktest.RenderFile(t, result.Spec)
		}
	}
}

func FuzzImport(f *testing.F) {
	for name := range publicCases {
		f.Add(readCase(f, name).Data, uint8(len(name)))
	}
	for _, s := range scenarios {
		f.Add([]byte(strings.Join(s.files, "\n---\n")), uint8(slices.Index(catalog.Profiles.Names(), s.profile)))
	}
	for _, s := range settingCases {
		f.Add([]byte(strings.Join(s.files, "\n---\n")), uint8(slices.Index(catalog.Profiles.Names(), s.profile)))
	}
	for _, c := range componentCases {
		f.Add([]byte(c.file), uint8(slices.Index(catalog.Profiles.Names(), c.profile)))
	}
	profiles := catalog.Profiles.Names()
	f.Fuzz(func(t *testing.T, data []byte, profile uint8) {
		result, err := Import([]File{{"input.yaml", data}}, Options{Profile: catalog.Profiles.Get(profiles[int(profile)%len(profiles)])})
		if err != nil {
			require.NotEmpty(t, err.Error())
			return
		}
		stacktest.RenderFile(t, result.Spec)
		require.NotContains(t, result.Report(), "\x1b")
	})
}
