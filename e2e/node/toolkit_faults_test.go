package node

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

func TestToolkitStopsBeforeItChangesTheHost(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		setup containerdSetup
		// before runs before containerd starts, and returns its arguments. after runs once it has.
		before func(*host) []string
		after  func(*host)
		says   string
	}{
		"no-cdi":          {setup: containerdSetup{Release: containerd16}, says: "has no CDI, through which the stack hands out GPUs. Upgrade to containerd 1.7.16"},
		"no-cdi-imported": {setup: containerdSetup{Release: containerd16, RuncImported: true}, says: "has no CDI"},
		"another-file": {setup: ubuntu.containerd, says: "containerd reads /etc/other/containerd.toml, which is not the file", before: func(h *host) []string {
			tree{h.t, "/"}.write("/etc/other/containerd.toml", []byte(h.read(containerdConfig)))
			return []string{"--config=/etc/other/containerd.toml"}
		}},
		"linked-file": {setup: ubuntu.containerd, says: "is a link to another directory", before: func(h *host) []string {
			require.NoError(h.t, errors.Join(os.Rename(containerdConfig, "/etc/managed.toml"), os.Symlink("/etc/managed.toml", containerdConfig)))
			return nil
		}},
		"broken-since-its-start": {setup: ubuntu.containerd, says: "could not start again from /etc/containerd/config.toml as it is: containerd says", after: func(h *host) {
			h.editContainerdConfig("version = 3", "version = three")
		}},
		"import-gone-since-its-start": {setup: containerdSetup{Release: containerd234, Version: 3, RuncImported: true}, says: "it imports /etc/containerd/runc.toml, which does not exist", after: func(h *host) {
			require.NoError(h.t, os.Remove("/etc/containerd/runc.toml"))
		}},
		"dormant-drop-in": {setup: ubuntu.containerd, says: "it would also change oom_score", after: func(h *host) {
			tree{h.t, "/"}.write("/etc/containerd/conf.d/10-forgotten.toml", []byte("version = 3\noom_score = 5\n"))
		}},
		"option-overridden": {setup: ubuntu.containerd, says: "the handler would lack these options of runc: SystemdCgroup = true", after: func(h *host) {
			tree{h.t, "/"}.write("/etc/containerd/conf.d/99-z.toml",
				[]byte("version = 3\n[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.nvidia.options]\nSystemdCgroup = false\n"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, tc.setup, func(h *host) {
				var args []string
				if tc.before != nil {
					args = tc.before(h)
				}
				h.startContainerd(args...)
				if tc.after != nil {
					tc.after(h)
				}
				files := h.hostFiles()
				pod := h.newToolkitPod(toolkitStack(t, "containerd"))

				assert.Contains(t, pod.start().failure(), tc.says)
				assert.Equal(t, files, h.hostFiles())
				assert.EqualValues(t, 1, h.containerd.starts.Load(), "starts of containerd")
				assert.NoError(t, h.containerd.current().Running())
				assert.Error(t, pod.probe())
			})
		})
	}
}

// No dump of the configuration can show these faults, so they stand for all that the proof may miss.
func TestToolkitUndoesWhatTheRuntimeDoesNotSurvive(t *testing.T) {
	t.Parallel()
	const noCRI = "/etc/containerd/conf.d/00-no-cri.toml"
	for name, tc := range map[string]struct {
		// start is told whether the drop-in is there, and reports whether containerd starts.
		start func(withDropIn bool) bool
		says  string
	}{
		"does-not-start": {func(withDropIn bool) bool { return !withDropIn }, "no new containerd listens on its socket"},
		"starts-without-cri": {func(withDropIn bool) bool {
			if !withDropIn {
				return os.RemoveAll(noCRI) == nil
			}
			return os.WriteFile(noCRI, []byte("version = 3\n[plugins.'io.containerd.cri.v1.runtime'.containerd]\ndefault_runtime_name = 'none'\n"), 0o644) == nil
		}, "its CRI plugin has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, ubuntu.containerd, func(h *host) {
				h.startContainerd()
				h.containerd.beforeStart.Store(new(func() bool { return tc.start(existing(nvidiaDropIn) != "") }))
				original := h.read(containerdConfig)
				pod := h.newToolkitPod(toolkitStack(t, "containerd")).shortenWaits(30)

				message := pod.start().failure()
				assert.Contains(t, message, tc.says+". The earlier files are restored, and it runs again.")
				_, err := h.askRuntime()
				assert.NoError(t, err, "containerd serves when the container ends")
				assert.Equal(t, original, h.read(containerdConfig))
				assert.NoFileExists(t, nvidiaDropIn)
				assert.NoFileExists(t, toolkitSpec)

				t.Log("the kubelet's next try costs the node no second outage")
				starts := h.containerd.starts.Load()
				assert.Equal(t, message, pod.restart().failure())
				assert.Equal(t, starts, h.containerd.starts.Load())

				t.Log("a new pod tries again")
				h.containerd.beforeStart.Store(nil)
				h.install(toolkitStack(t, "containerd"))
				h.assertHandler()
			})
		})
	}
}

func TestToolkitStartsAServiceThatSystemdLeavesDown(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startContainerd()
		h.containerd.staysDown.Store(true)
		h.install(toolkitStack(t, "containerd"))
		h.assertHandler()
	})
}

func TestToolkitWorksWithoutCtr(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		require.NoError(t, os.Remove("/usr/bin/ctr"))
		h.startContainerd()
		_, running := h.install(toolkitStack(t, "containerd"))
		assert.Contains(t, running.output(), "the host has no ctr")
		h.assertHandler()
	})
}

func TestToolkitRestoresTheFilesWhenItIsStoppedMidway(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startContainerd()
		original := h.read(containerdConfig)
		h.containerd.beforeStart.Store(new(func() bool { return existing(nvidiaDropIn) == "" }))
		running := h.newToolkitPod(toolkitStack(t, "containerd")).start()
		running.awaitOutput("restarting containerd")
		running.stop()
		assert.Equal(t, original, h.read(containerdConfig))
		h.awaitRuntime()
	})
}

// killAtStep makes the script kill its container before and after each program that names the host's files.
const killAtStep = `
step() {
  case $* in */runtime/* | */usr/local/nvidia/toolkit* | -HUP*) ;; *) return 0 ;; esac
  echo >>/tmp/steps
  [ "$(wc -l </tmp/steps)" != "$KILL_AT_STEP" ] || command kill -KILL 0
}
for program in cp mv rm kill; do
  eval "$program() { step \"\$@\"; command $program \"\$@\" && step \"\$@\"; }"
done
`

func TestAKillAtAnyStepLeavesAHostThatStarts(t *testing.T) {
	onToolkitHost(t, containerdSetup{Release: containerd234, Version: 2, RuncImported: true}, func(h *host) {
		h.startContainerd()
		s, original := toolkitStack(t, "containerd"), h.read(containerdConfig)
		var states []map[string]string
		for step := 1; ; step++ {
			for _, path := range []string{nvidiaDropIn, containerdConfig + ".before-gpuloom", "/etc/containerd/.gpuloom-new", "/usr/local/nvidia", toolkitSpec} {
				require.NoError(t, os.RemoveAll(path))
			}
			tree{t, "/"}.write(containerdConfig, []byte(original))
			h.restartContainerd()

			pod := h.newToolkitPod(s).setEnv("KILL_AT_STEP", strconv.Itoa(step))
			pod.scripts = maps.Clone(pod.scripts)
			pod.scripts["wait.sh"] += killAtStep
			writtenInPlace := h.watchWrites("/etc/containerd", "/etc/containerd/conf.d")
			running := pod.start()
			finished := false
			h.await(fmt.Sprint("the kill at step ", step), func() error {
				if finished = strings.Contains(running.output(), hasHandler); finished || running.Running() != nil {
					return nil
				}
				return errors.New("it still runs")
			})
			// A kill in the middle of such a write would leave half a file.
			assert.NotRegexp(t, `\.toml\x00`, writtenInPlace())
			running.kill()
			if finished {
				break
			}
			require.Equal(t, -1, running.wait(), "a signal ended it")

			if state := h.hostFiles(); !slices.ContainsFunc(states, func(seen map[string]string) bool { return maps.Equal(seen, state) }) {
				states = append(states, state)
				assert.True(t, h.restartContainerd().RestrictOOMScoreAdj)
				_, next := h.install(s)
				h.assertHandler()
				next.kill()
			}
		}
		assert.GreaterOrEqual(t, len(states), 6, "different states that a kill left")
	})
}

// watchWrites returns a function that gives inotify's record of the files that were written to since, with their names.
func (h *host) watchWrites(dirs ...string) func() string {
	watcher, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	require.NoError(h.t, err)
	for _, dir := range dirs {
		require.NoError(h.t, os.MkdirAll(dir, 0o755))
		_, err := unix.InotifyAddWatch(watcher, dir, unix.IN_MODIFY)
		require.NoError(h.t, err)
	}
	return func() string {
		events := make([]byte, 1<<16)
		size, _ := unix.Read(watcher, events) // It fails if there are none.
		require.NoError(h.t, unix.Close(watcher))
		return string(events[:max(size, 0)])
	}
}
