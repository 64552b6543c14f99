// Package pluginconfig gives what gpuloom renders to the config loader of NVIDIA's device plugin, which GFD and the
// MPS daemon share. The loader reads the process's environment, so these tests are not parallel.
package pluginconfig

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	upstream "github.com/NVIDIA/k8s-device-plugin/api/config/v1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	plugin = "nvidia-device-plugin"
	gfd    = "nvidia-gfd"
	mps    = "nvidia-mps"

	timeSlicing = upstream.SharingStrategyTimeSlicing
	byMPS       = upstream.SharingStrategyMPS
)

// settings are what the three programs must agree on. The zero value is whole GPUs.
type settings struct {
	mig     string
	sharing upstream.SharingStrategy
	onlyOne bool
	// replicas gives the count of each shared resource, by the name that it is offered under.
	replicas counts
}

type counts = map[string]int

func read(config *upstream.Config) settings {
	var got settings
	if strategy := *config.Flags.MigStrategy; strategy != upstream.MigStrategyNone {
		got.mig = strategy
	}
	if config.Sharing.SharingStrategy() == upstream.SharingStrategyNone {
		return got
	}
	shared := config.Sharing.ReplicatedResources()
	got.sharing, got.replicas = config.Sharing.SharingStrategy(), counts{}
	got.onlyOne = *cmp.Or(shared.FailRequestsGreaterThanOne, new(false))
	for _, resource := range shared.Resources {
		got.replicas[string(cmp.Or(resource.Rename, resource.Name))] += resource.Replicas
	}
	return got
}

func TestExamplesReadBack(t *testing.T) {
	sliced := settings{sharing: timeSlicing, replicas: counts{"nvidia.com/gpu.shared": 8}}
	homelab := settings{sharing: timeSlicing, replicas: counts{"nvidia.com/gpu": 4}}
	shared := settings{sharing: byMPS, onlyOne: true, replicas: counts{"nvidia.com/gpu": 4}}
	// Every other workload must have whole GPUs.
	want := map[string]settings{
		"eks-karpenter/nvidia-device-plugin-sliced":      sliced,
		"eks-karpenter/nvidia-gfd-sliced":                sliced,
		"talos-homelab/nvidia-device-plugin":             homelab,
		"talos-homelab/nvidia-gfd":                       homelab,
		"generic-mps/nvidia-device-plugin":               shared,
		"generic-mps/nvidia-gfd":                         shared,
		"generic-mps/nvidia-mps":                         shared,
		"rhel-mig-canary/nvidia-device-plugin-mig":       {mig: "single"},
		"rhel-mig-canary/nvidia-gfd-mig":                 {mig: "single"},
		"rhel-mig-canary/nvidia-device-plugin-mig-mixed": {mig: "mixed"},
		"rhel-mig-canary/nvidia-gfd-mig-mixed":           {mig: "mixed"},
		"mig-by-label/nvidia-device-plugin":              {mig: "mixed"},
		"mig-by-label/nvidia-gfd":                        {mig: "mixed"},
		"mig-by-label/nvidia-device-plugin-stock":        {mig: "mixed"},
		"mig-by-label/nvidia-gfd-stock":                  {mig: "mixed"},
		"take-over/nvidia-device-plugin-mig":             {mig: "single"},
		"take-over/nvidia-gfd-mig":                       {mig: "single"},
	}
	for _, example := range stack.Examples(t) {
		s := stack.Example(t, example)
		for _, pod := range s.Pods() {
			if !slices.Contains([]string{plugin, gfd, mps}, pod.Labels[stack.ComponentLabel]) {
				continue
			}
			name := example + "/" + pod.Name
			config := load(t, s, pod.Name)
			assert.Equal(t, want[name], read(config), name)
			delete(want, name)
			if strings.HasPrefix(pod.Name, plugin) {
				assertPluginStarts(t, config)
			}
		}
	}
	assert.Empty(t, want, "these were not rendered")
}

func rhel(t *testing.T, nvidia string) stack.Stack {
	t.Helper()
	return stack.Inline(t, "{profile: rhel, nvidia: {"+nvidia+"}}")
}

func TestSharingAndMIGReadBack(t *testing.T) {
	gpu, renamed := counts{"nvidia.com/gpu": 3}, counts{"nvidia.com/gpu.shared": 3}
	for nvidia, want := range map[string]settings{
		"sharing: {}":                          {},
		"sharing: {replicas: 3}":               {sharing: timeSlicing, replicas: gpu},
		"sharing: {replicas: 3, rename: true}": {sharing: timeSlicing, replicas: renamed},
		"sharing: {replicas: 3, failRequestsGreaterThanOne: true}": {sharing: timeSlicing, replicas: gpu, onlyOne: true},

		"sharing: {strategy: mps, replicas: 3}":                                    {sharing: byMPS, replicas: gpu, onlyOne: true},
		"sharing: {strategy: MPS, replicas: 3, rename: true}":                      {sharing: byMPS, replicas: renamed, onlyOne: true},
		"sharing: {strategy: mps, replicas: 3, failRequestsGreaterThanOne: false}": {sharing: byMPS, replicas: gpu},

		"mig: {strategy: none}":   {},
		"mig: {strategy: single}": {mig: "single"},
		"mig: {strategy: Mixed}":  {mig: "mixed"},

		"sharing: {replicas: 3}, mig: {strategy: single, layout: all-1g.5gb}": {mig: "single", sharing: timeSlicing, replicas: gpu},
		"sharing: {replicas: 3}, mig: {strategy: mixed, layout: all-1g.10gb.me}": {
			mig: "mixed", sharing: timeSlicing, replicas: counts{"nvidia.com/gpu": 3, "nvidia.com/mig-1g.10gb.me": 3},
		},
		"sharing: {replicas: 3, rename: true}, mig: {strategy: mixed, devices: [{gpus: [0], profiles: {1g.5gb: 3, 4g.20gb: 1}}, {gpus: [1], profiles: {1g.5gb: 7}}]}": {
			mig: "mixed", sharing: timeSlicing,
			replicas: counts{"nvidia.com/gpu.shared": 3, "nvidia.com/mig-1g.5gb.shared": 3, "nvidia.com/mig-4g.20gb.shared": 3},
		},
	} {
		t.Run(nvidia, func(t *testing.T) {
			s := rhel(t, nvidia)
			config := load(t, s, plugin)

			assert.Equal(t, want, read(config))
			assertPluginStarts(t, config)
			assert.Equal(t, want, read(load(t, s, gfd)), gfd)
			if want.sharing == byMPS {
				assert.Equal(t, want, read(load(t, s, mps)), mps)
			}
		})
	}
}

// The file has no wildcard, and the plugin leaves a resource that it does not list unshared.
func TestMixedStrategySharesWhateverProfilesTheNodeMayHave(t *testing.T) {
	for mig, profiles := range map[string][]string{
		"{strategy: mixed, layout: all-balanced}": {"1g.5gb", "2g.10gb", "3g.20gb", "1g.18gb", "3g.71gb"},
		"{strategy: mixed}":                       {"1g.5gb", "7g.80gb", "1g.10gb.me", "1g.24gb.me.all", "1g.24gb-me"},
	} {
		t.Run(mig, func(t *testing.T) {
			s := rhel(t, "sharing: {replicas: 2}, mig: "+mig)
			got := read(load(t, s, plugin))

			assert.Equal(t, 2, got.replicas["nvidia.com/gpu"])
			for _, profile := range profiles {
				assert.Equal(t, 2, got.replicas["nvidia.com/mig-"+profile], profile)
			}
			assert.Equal(t, got, read(load(t, s, gfd)))
		})
	}
}

func TestPluginsVariablesHoldBesideItsFile(t *testing.T) {
	got := load(t, stack.Inline(t, `{profile: ubuntu, osVersions: ["24.04"],
		nvidia: {sharing: {replicas: 2}, driver: {modules: open, gds: true, gdrcopy: true}}}`), plugin).Flags

	assert.EqualValues(t, []string{"cdi-annotations", "cdi-cri"}, *got.Plugin.DeviceListStrategy)
	assert.True(t, *got.GDSEnabled, "GDS")
	assert.True(t, *got.MOFEDEnabled, "MOFED")
	assert.True(t, *got.GDRCopyEnabled, "GDRCopy")
}

// assertPluginStarts covers what the plugin checks after loading, and what every rendered plugin sets.
func assertPluginStarts(t *testing.T, config *upstream.Config) {
	t.Helper()
	require.NotEmpty(t, *config.Flags.Plugin.DeviceListStrategy)
	_, err := upstream.NewDeviceListStrategies(*config.Flags.Plugin.DeviceListStrategy)
	assert.NoError(t, err)
	assert.True(t, *config.Flags.FailOnInitError, "failOnInitError")
	assert.True(t, *config.Flags.Plugin.PassDeviceSpecs, "passDeviceSpecs")
	if config.Sharing.SharingStrategy() == byMPS {
		assert.Equal(t, "/run/nvidia/mps", *config.Flags.MpsRoot)
	}
}
