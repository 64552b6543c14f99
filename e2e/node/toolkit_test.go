package node

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	toolkit        = "nvidia-toolkit"
	toolkitDir     = "/usr/local/nvidia/toolkit"
	toolkitRuntime = toolkitDir + "/nvidia-container-runtime"
	toolkitSpec    = "/run/cdi/management.nvidia.com-gpu.yaml"
	hasHandler     = "has the handler nvidia"
)

func toolkitStack(t *testing.T, runtime string) stack.Stack {
	return stack.Inline(t, "{profile: ubuntu, runtime: "+runtime+", nvidia: {driver: {mode: preinstalled}, toolkit: {mode: container}}}")
}

// oldPod is today's stack with the first release's toolkit pod, as on a node where nobody has deleted that.
func oldPod(t *testing.T, runtime string) stack.Stack { //nolint:unparam // The tests of RKE2 and CRI-O call it through a table.
	return toolkitStack(t, runtime).With(t, stack.Released(t, "toolkit-"+runtime))
}

// onToolkitHost runs test on an Ubuntu host whose driver is loaded, and whose containerd has yet to start.
func onToolkitHost(t *testing.T, setup containerdSetup, test func(*host)) {
	setup.SystemdCgroup = true
	onHost(t, ubuntu.with(setup), func(root string) {
		unpackImages(t, root, podOf(t, toolkitStack(t, "containerd"), toolkit))
	}, func(h *host) {
		h.loadDriver()
		test(h)
	})
}

// install starts the toolkit's pod, and waits until it has done its work.
func (h *host) install(s stack.Stack) (*barePod, *container) {
	h.t.Helper()
	pod := h.newToolkitPod(s)
	running := pod.start()
	running.awaitOutput(hasHandler)
	return pod, running
}

// assertHandler asks the running containerd. It must have the handler, with runc's options, and its own settings still.
func (h *host) assertHandler() {
	h.t.Helper()
	settings := h.awaitRuntime()
	handlers := settings.Containerd.Runtimes
	assert.Equal(h.t, runcOptions{BinaryName: toolkitRuntime, SystemdCgroup: true, NoNewKeyring: true}, handlers["nvidia"].Options)
	assert.Equal(h.t, runcOptions{SystemdCgroup: true, NoNewKeyring: true}, handlers["runc"].Options)
	assert.Equal(h.t, "runc", settings.Containerd.DefaultRuntimeName)
	assert.True(h.t, settings.RestrictOOMScoreAdj)
	assert.Equal(h.t, testdata(h.t, "cni"), settings.CNI.ConfDir)
	assert.FileExists(h.t, toolkitRuntime)
	assert.FileExists(h.t, toolkitSpec)
}

// restartContainerd shows that containerd starts from the files as they are now.
func (h *host) restartContainerd() runtimeSettings {
	h.t.Helper()
	h.containerd.current().Stop()
	return h.awaitRuntime()
}

// hostFiles are the contents of all that the toolkit's pod may write, by path.
func (h *host) hostFiles() map[string]string {
	files := map[string]string{}
	for _, dir := range []string{"/etc/containerd", "/etc/crio", "/usr/local/nvidia", "/run/cdi"} {
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error { // A directory may not be there.
			if err == nil && entry.Type().IsRegular() {
				text := h.read(path)
				files[path] = text[:min(len(text), 4096)]
			}
			return nil
		})
	}
	return files
}

func (h *host) editContainerdConfig(from, to string) {
	text := h.read(containerdConfig)
	require.Contains(h.t, text, from)
	require.NoError(h.t, os.WriteFile(containerdConfig, []byte(strings.Replace(text, from, to, 1)), 0o644))
}

func TestTheFirstReleasesToolkitTakesTheNodeDown(t *testing.T) {
	t.Parallel()
	for _, version := range []int{2, 3} {
		t.Run(fmt.Sprint("version-", version), func(t *testing.T) {
			onToolkitHost(t, containerdSetup{Release: containerd234, Version: version}, func(h *host) {
				h.startContainerd()
				pod := h.newToolkitPod(oldPod(t, "containerd").With(t, stack.Released(t, "scripts")))
				running := pod.start()
				h.await("containerd to refuse the drop-in", func() error {
					// Under load the installer may take containerd's process ID for 0, and so end itself. With the drop-in
					// that it leaves, containerd could not dump its settings, and the next try would write a harmless one.
					if running.Running() != nil {
						require.NoError(t, os.RemoveAll(nvidiaDropIn))
						running = pod.restart()
					}
					refusal := fmt.Sprint("drop-in config version 4 higher than root config version ", version)
					if err := h.containerd.current().Running(); err == nil || !strings.Contains(err.Error(), refusal) {
						return fmt.Errorf("it said: %w", err)
					}
					return nil
				})
				running.awaitOutput("Waiting for signal")
				assert.NoError(t, running.Running(), "the pod takes it for a success")

				// The manual's way to recover such a node.
				running.kill()
				require.NoError(t, os.Remove(nvidiaDropIn))
				h.awaitRuntime()
				h.install(oldPod(t, "containerd"))
				h.assertHandler()
			})
		})
	}
}

func TestToolkitAddsTheHandler(t *testing.T) {
	t.Parallel()
	for _, release := range []string{containerd234, containerdNewest} {
		for _, version := range []int{2, 3, 4} {
			for _, imported := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s-version-%d-imported-%t", release, version, imported), func(t *testing.T) {
					onToolkitHost(t, containerdSetup{Release: release, Version: version, RuncImported: imported}, addsTheHandler)
				})
			}
		}
	}
}

// Here an import replaces the CRI's settings whole, and CDI is off by default.
func TestToolkitAddsTheHandlerToContainerd17(t *testing.T) {
	onToolkitHost(t, containerdSetup{Release: containerd17}, func(h *host) {
		addsTheHandler(h)
		assert.False(t, h.awaitRuntime().EnableCDI)
		h.install(toolkitStack(t, "containerd"))
		assert.True(t, h.awaitRuntime().EnableCDI)
	})
}

func addsTheHandler(h *host) {
	t, original := h.t, h.read(containerdConfig)
	h.startContainerd()
	pod, running := h.install(toolkitStack(t, "containerd"))
	h.assertHandler()
	assert.NoError(t, pod.probe())
	assert.EqualValues(t, 2, h.containerd.starts.Load(), "starts of containerd")
	assert.Equal(t, original, h.read(containerdConfig+".before-gpuloom"))

	t.Log("a new pod takes its place, as at a driver's upgrade, and restarts nothing")
	assert.Zero(t, running.stop())
	assert.NoFileExists(t, nvidiaDropIn)
	assert.NoFileExists(t, toolkitSpec)
	pod, running = h.install(toolkitStack(t, "containerd"))
	assert.EqualValues(t, 2, h.containerd.starts.Load(), "starts of containerd")
	assert.NoError(t, pod.probe())

	t.Log("containerd starts without the pod")
	assert.Zero(t, running.stop())
	assert.NotContains(t, h.restartContainerd().Containerd.Runtimes, "nvidia")
}

func TestAnOldPodRunsTheNewScripts(t *testing.T) {
	t.Parallel()
	for _, version := range []int{2, 3} {
		t.Run(fmt.Sprint("version-", version), func(t *testing.T) {
			onToolkitHost(t, containerdSetup{Release: containerd234, Version: version}, func(h *host) {
				h.startContainerd()
				h.install(oldPod(t, "containerd"))
				h.assertHandler()
			})
		})
	}
}

func TestToolkitLeavesLaterEditsOfTheMainFileInForce(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startContainerd()
		h.install(toolkitStack(t, "containerd"))
		h.editContainerdConfig("restrict_oom_score_adj = true", "restrict_oom_score_adj = false")
		assert.False(t, h.restartContainerd().RestrictOOMScoreAdj)
	})
}

func TestToolkitDoesNotRewriteAFileThatImportsItsDropIn(t *testing.T) {
	t.Parallel()
	for name, imports := range map[string]string{"by-pattern": "conf.d/*.toml", "by-name": nvidiaDropIn} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, ubuntu.containerd, func(h *host) {
				tree{t, "/"}.write(nvidiaDropIn, nil)
				h.editContainerdConfig("version = 3\n", fmt.Sprintf("version = 3\r\nimports = [%q]\r\n", imports))
				original := h.read(containerdConfig)
				h.startContainerd()
				_, running := h.install(toolkitStack(t, "containerd"))
				h.assertHandler()
				assert.Zero(t, running.stop())
				assert.Equal(t, original, h.read(containerdConfig))
				h.restartContainerd()
			})
		})
	}
}

func TestToolkitWorksOnHostsAsPeopleHaveThem(t *testing.T) {
	t.Parallel()
	for name, arrange := range map[string]func(*host){
		"no-main-file": func(h *host) { require.NoError(h.t, os.Remove(containerdConfig)) },
		"program-in-lower-case": func(h *host) {
			h.editContainerdConfig("options = {", `options = {binaryName = "runc", `)
		},
		"absolute-links": func(h *host) {
			h.editContainerdConfig("version = 2\n", "version = 2\ngrpc = {address = '/old-run/containerd/containerd.sock'}\n")
			require.NoError(h.t, errors.Join(os.Symlink("/run", "/old-run"), os.Rename("/etc/containerd", "/etc/moved"), os.Symlink("/etc/moved", "/etc/containerd")))
		},
	} {
		for _, release := range []string{containerd17, containerd234} {
			t.Run(name+"-"+release, func(t *testing.T) {
				onToolkitHost(t, containerdSetup{Release: release}, func(h *host) {
					arrange(h)
					h.startContainerd()
					pod, _ := h.install(toolkitStack(t, "containerd"))
					assert.NoError(t, pod.probe())
					assert.Equal(t, toolkitRuntime, h.awaitRuntime().Containerd.Runtimes["nvidia"].Options.BinaryName)
					dropIn, err := os.Stat(nvidiaDropIn)
					require.NoError(t, err)
					assert.EqualValues(t, 0o600, dropIn.Mode())
				})
			})
		}
	}
}

func TestToolkitKeepsAHandlerThatBecameTheDefault(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startContainerd()
		_, running := h.install(toolkitStack(t, "containerd"))
		h.editContainerdConfig(`default_runtime_name = "runc"`, `default_runtime_name = "nvidia"`)
		assert.Zero(t, running.stop())
		assert.Equal(t, "nvidia", h.restartContainerd().Containerd.DefaultRuntimeName)

		h.install(toolkitStack(t, "containerd"))
		assert.Equal(t, "nvidia", h.restartContainerd().Containerd.DefaultRuntimeName)
	})
}

func TestReadyMeansThatTheRunningRuntimeHasTheHandler(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		original := h.read(containerdConfig)
		h.startContainerd()
		pod, running := h.install(toolkitStack(t, "containerd"))
		edited := h.read(containerdConfig)

		t.Log("containerd restarts with the same files")
		h.restartContainerd()
		assert.NoError(t, pod.probe())

		t.Log("configuration management puts its own file back, which counts only once containerd has read it")
		tree{t, "/"}.write(containerdConfig, []byte(original))
		assert.NoError(t, pod.probe())
		assert.NotContains(t, h.restartContainerd().Containerd.Runtimes, "nvidia")
		assert.FileExists(t, toolkitSpec)
		assert.Error(t, pod.probe())

		t.Log("nor is it enough that the files are right again")
		tree{t, "/"}.write(containerdConfig, []byte(edited))
		assert.Error(t, pod.probe())

		assert.Contains(t, running.failure(), "containerd has lost the handler nvidia")
		pod.restart().awaitOutput(hasHandler)
		h.assertHandler()
		assert.NoError(t, pod.probe())
	})
}

func TestToolkitLoadsUVM(t *testing.T) {
	t.Parallel()
	for name, pods := range map[string]func(*testing.T, string) stack.Stack{"new-pod": toolkitStack, "old-pod": oldPod} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, ubuntu.containerd, func(h *host) {
				tree{t, "/"}.write("/proc/devices", []byte(withoutUVM))
				tree{t, "/"}.write("/etc/no-uvm", nil)
				h.startContainerd()
				pod := h.newToolkitPod(pods(t, "containerd")).shortenWaits(2)
				waiter := pod.pod.Spec.InitContainers[0]
				failing := pod.exec(waiter, waiter.Command)
				if name == "old-pod" {
					require.Zero(t, failing.wait())
					failing = pod.restart()
				}
				assert.Contains(t, failing.failure(), "nvidia-uvm is not loaded; have the host load it at boot. modprobe said: modprobe: FATAL")

				require.NoError(t, os.Remove("/etc/no-uvm"))
				h.install(pods(t, "containerd"))
				h.assertHandler()
			})
		})
	}
}
