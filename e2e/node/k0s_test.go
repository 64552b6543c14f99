package node

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	k0sConfig  = "/etc/k0s/containerd.toml"
	k0sImports = "/etc/k0s/containerd.d"
	k0sInclude = k0sImports + "/nvidia-gpuloom.toml"
	k0sDropIn  = "/etc/k0s/containerd-nvidia.d/99-nvidia.toml"
	k0sProgram = "/var/lib/k0s/bin/containerd"
)

var (
	k0s135 = containerdSetup{Release: containerd17, Version: 2}
	k0s136 = containerdSetup{Release: containerd234, Version: 3}
)

// takeOffPath moves one of containerd's programs to where a distribution keeps it.
func (h *host) takeOffPath(name, to string) {
	program, err := os.Readlink("/usr/bin/" + name)
	require.NoError(h.t, err)
	require.NoError(h.t, os.Remove("/usr/bin/"+name))
	tree{h.t, "/"}.link(program, to)
}

// writeK0sConfig does as k0s: from 1.36 the main file imports a pattern, and before that each file by name and then the CRI's settings.
func (h *host) writeK0sConfig() {
	root, own := tree{h.t, "/"}, h.layout.containerdFile(h.t, "containerd.toml")
	if h.layout.containerd.Version == 3 {
		root.write(k0sConfig, fmt.Appendf(nil, "# k0s_managed=true\nimports = [%q]\n%s", k0sImports+"/*.toml", own))
		return
	}
	imports := ""
	for name := range k0sFiles() {
		imports += fmt.Sprintf("%q, ", name)
	}
	root.write("/run/k0s/containerd-cri.toml", own)
	root.write(k0sConfig, fmt.Appendf(nil, "# k0s_managed=true\nimports = [%s%q]\nversion = 2\n", imports, "/run/k0s/containerd-cri.toml"))
}

// k0sFiles are those that k0s watches, with the time at which each was written.
func k0sFiles() map[string]time.Time {
	files := map[string]time.Time{}
	names, _ := filepath.Glob(k0sImports + "/*")
	for _, name := range names {
		if info, err := os.Stat(name); err == nil {
			files[name] = info.ModTime()
		}
	}
	return files
}

// startK0s stands in for k0s around a real containerd, which it restarts 3 seconds after a change to its directory of imports.
func (h *host) startK0s() {
	root := tree{h.t, "/"}
	h.takeOffPath("containerd", k0sProgram)
	h.takeOffPath("ctr", "/opt/inside-k0s")
	require.NoError(h.t, os.WriteFile(root.path("/usr/local/bin/k0s"), []byte("#!/bin/sh\n[ \"$1\" = ctr ] && shift && exec /opt/inside-k0s \"$@\"\n"), 0o755))
	require.NoError(h.t, os.MkdirAll(k0sImports, 0o755))
	h.writeK0sConfig()
	h.socket = "/run/k0s/containerd.sock"
	h.containerd = h.startService("k0sworker", k0sProgram, "--root=/var/lib/k0s/containerd", "--state=/run/k0s/containerd", "--address="+h.socket, "--config="+k0sConfig)
	h.awaitRuntime()
	seen := k0sFiles()
	// It ends with the node.
	go func() {
		for range time.Tick(100 * time.Millisecond) {
			if !maps.Equal(seen, k0sFiles()) {
				time.Sleep(3 * time.Second)
				seen = k0sFiles()
				if h.layout.containerd.Version == 2 {
					h.writeK0sConfig()
				}
				_ = syscall.Kill(h.containerd.current().PID(), syscall.SIGHUP) // It may be down.
			}
		}
	}()
}

func TestUnderK0s(t *testing.T) {
	t.Parallel()
	for name, setup := range map[string]containerdSetup{"1.35": k0s135, "1.36": k0s136} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, setup, func(h *host) {
				others := h.read(containerdConfig)
				h.startK0s()
				pod, running := h.install(toolkitStack(t, "k0s"))
				h.assertHandler()
				assert.NoError(t, pod.probe())
				assert.NotContains(t, running.output(), "the host has no ctr")
				assert.Equal(t, others, h.read(containerdConfig))
				assert.NoFileExists(t, k0sConfig+".before-gpuloom")
				assert.NotRegexp(t, `version|grpc\.v1\.cri`, h.read(k0sInclude), "k0s 1.36 would not start")

				t.Log("a new pod takes its place, and k0s sees no change")
				watched := k0sFiles()
				assert.Zero(t, running.stop())
				assert.NoFileExists(t, k0sDropIn)
				pod, _ = h.install(toolkitStack(t, "k0s"))
				assert.Equal(t, watched, k0sFiles())
				assert.EqualValues(t, 2, h.containerd.starts.Load(), "starts of containerd")

				t.Log("k0s starts again, as 1.36, and writes its main file anew")
				require.NoError(t, os.Remove(k0sProgram))
				tree{t, "/"}.link(cached(t, "containerd", containerd234+"/containerd"), k0sProgram)
				time.Sleep(time.Second) // The pod compares whole seconds.
				h.layout.containerd.Version = 3
				h.writeK0sConfig()
				h.restartContainerd()
				h.assertHandler()
				assert.NoError(t, pod.probe())
			})
		})
	}
}

func TestUnderK0sAFailedRestartIsUndone(t *testing.T) {
	t.Parallel()
	const noCRI = "/etc/k0s/containerd-nvidia.d/00-no-cri.toml"
	for name, tc := range map[string]struct {
		setup containerdSetup
		start func() bool
		says  string
	}{
		"does-not-start": {k0s135, func() bool { return existing(k0sDropIn) == "" }, "no new containerd listens on its socket"},
		"starts-without-cri": {k0s136, func() bool {
			return os.WriteFile(noCRI, []byte("version = 3\n[plugins.'io.containerd.cri.v1.runtime'.containerd]\ndefault_runtime_name = 'none'\n"), 0o644) == nil
		}, "its CRI plugin has failed"},
	} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, tc.setup, func(h *host) {
				h.startK0s()
				original := h.read(k0sConfig)
				h.containerd.beforeStart.Store(&tc.start)
				assert.Contains(t, h.newToolkitPod(toolkitStack(t, "k0s")).shortenWaits(20).start().failure(), tc.says+". The earlier files are restored, and it runs again.")
				_, err := h.askRuntime()
				assert.NoError(t, err, "containerd serves when the container ends")
				assert.Equal(t, original, h.read(k0sConfig))
				assert.Empty(t, k0sFiles())
				assert.NoFileExists(t, k0sDropIn)
			})
		})
	}
}
