package host

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// patchedWorker generates and validates a worker's config. Neither command contacts a node.
// For 1.13 and 1.14 talosctl 1.12 applies its own schema: it cannot know what those versions changed.
func patchedWorker(t *testing.T, version string, patch []byte) ([]byte, error) {
	t.Helper()
	talosctl, dir := project.Path(t, ".cache", "talos", "bin", "talosctl"), t.TempDir()
	require.FileExists(t, talosctl, "run e2e/host/install.sh")
	require.NoError(t, os.WriteFile(filepath.Join(dir, "patch.yaml"), patch, 0o600))
	for _, args := range [][]string{
		{"gen", "config", "test", "https://127.0.0.1:6443", "--talos-version", version, "--config-patch", "@patch.yaml",
			"--with-docs=false", "--with-examples=false", "--output-types", "worker", "--output", "worker.yaml"},
		{"validate", "--config", "worker.yaml", "--mode", "metal", "--strict"},
	} {
		cmd := exec.CommandContext(t.Context(), talosctl, args...)
		// The user's own talosconfig stays out of it.
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		if out, err := cmd.CombinedOutput(); err != nil {
			return nil, fmt.Errorf("talosctl %s: %w: %s", args[0], err, out)
		}
	}
	return os.ReadFile(filepath.Join(dir, "worker.yaml"))
}

func TestTalosctlAcceptsEachPatch(t *testing.T) {
	for minor := 8; minor <= 14; minor++ {
		version := fmt.Sprintf("v1.%d.0", minor)
		for vendor, modules := range map[string][]string{
			"nvidia": {"nvidia", "nvidia_uvm", "nvidia_drm", "nvidia_modeset"}, "intel": {"i915"}, "amd": {"amdgpu"},
		} {
			t.Run(version+"/"+vendor, func(t *testing.T) {
				spec := inline(fmt.Sprintf("{profile: talos, osVersions: [%s], %s: {}}", version, vendor))
				worker, err := patchedWorker(t, version, host(t, spec, "-", "--only", "patch"))
				require.NoError(t, err)

				var config struct {
					Machine struct {
						Kernel  struct{ Modules []struct{ Name string } }
						Sysctls map[string]string
					}
				}
				require.NoError(t, yaml.Unmarshal(worker, &config))
				var loaded []string
				for _, module := range config.Machine.Kernel.Modules {
					loaded = append(loaded, module.Name)
				}
				assert.Equal(t, modules, loaded)
				assert.Equal(t, vendor == "nvidia" && minor <= 12, config.Machine.Sysctls["net.core.bpf_jit_harden"] == "1")
			})
		}
	}
}

func TestTalosctlRefusesAMisspeltPatch(t *testing.T) {
	patch := host(t, inline("{profile: talos, nvidia: {}}"), "-", "--only", "patch")
	_, err := patchedWorker(t, "v1.12.6", bytes.ReplaceAll(patch, []byte("modules:"), []byte("moduls:")))
	assert.ErrorContains(t, err, "moduls")
}
