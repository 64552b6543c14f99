package node

import (
	"fmt"
	"os"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	rke2Config = "/var/lib/rancher/rke2/agent/etc/containerd/config.toml"
	k3sSocket  = "/run/k3s/containerd/containerd.sock"
)

// startRKE2 stands in for RKE2 around a real containerd: at each start it writes the configuration, with the handler if
// it finds the toolkit, and then the user's additions. Docker's containerd runs beside it.
func (h *host) startRKE2(additions string) { h.startRKE2At(k3sSocket, additions) }

func (h *host) startRKE2At(socket, additions string) {
	base := h.read(containerdConfig)
	// People move its data to a larger disk like this.
	require.NoError(h.t, os.MkdirAll("/data/rancher", 0o755))
	tree{h.t, "/"}.link("/data/rancher", "/var/lib/rancher")
	tree{h.t, "/"}.write(containerdConfig, []byte("# Docker's.\ndisabled_plugins = [\"cri\"]\n"))
	h.startService("docker-containerd", "/usr/bin/containerd")
	writeConfig := func() bool {
		config := base
		if existing(toolkitRuntime) != "" {
			config += fmt.Sprintf("[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.'nvidia']\nruntime_type = 'io.containerd.runc.v2'\n"+
				"options = {BinaryName = %q, SystemdCgroup = true, NoNewKeyring = true}\n", toolkitRuntime)
		}
		tree{h.t, "/"}.write(rke2Config, []byte(config+additions))
		return true
	}
	writeConfig()
	h.socket = socket
	h.startContainerd("-c", rke2Config, "-a", socket, "--state="+path.Dir(socket), "--root=/var/lib/rancher/rke2/agent/containerd")
	h.containerd.beforeStart.Store(&writeConfig)
}

func TestUnderRKE2TheToolkitEditsNoConfiguration(t *testing.T) {
	t.Parallel()
	for name, pods := range map[string]func(*testing.T, string) stack.Stack{"new-pod": toolkitStack, "old-pod": oldPod} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, ubuntu.containerd, func(h *host) {
				h.startRKE2("")
				dockers := h.read(containerdConfig)
				_, running := h.install(pods(t, "rke2"))
				h.assertHandler()
				assert.Equal(t, dockers, h.read(containerdConfig))
				assert.NoFileExists(t, nvidiaDropIn)

				t.Log("a new pod takes its place, and RKE2 does not restart again")
				assert.Zero(t, running.stop())
				pod, _ := h.install(toolkitStack(t, "rke2"))
				assert.NoError(t, pod.probe())
				assert.EqualValues(t, 2, h.containerd.starts.Load(), "starts of containerd")
			})
		})
	}
}

func TestUnderRKE2TheToolkitIsTakenBackIfItClashesWithATemplate(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startRKE2("[plugins.'io.containerd.cri.v1.runtime'.containerd.runtimes.'nvidia']\nruntime_type = 'io.containerd.runc.v2'\n")
		message := h.newToolkitPod(toolkitStack(t, "rke2")).shortenWaits(30).start().failure()
		assert.Contains(t, message, "The earlier files are restored, and it runs again.")
		assert.NoDirExists(t, toolkitDir)
		h.awaitRuntime()
	})
}

func TestTheWrongRuntimeIsLeftAlone(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startContainerd()
		files := h.hostFiles()
		assert.Contains(t, h.newToolkitPod(toolkitStack(t, "rke2")).shortenWaits(2).start().failure(), "no containerd listens on the socket")
		assert.Contains(t, h.newToolkitPod(toolkitStack(t, "crio")).shortenWaits(2).start().failure(), "'crio status config' gets no answer")
		assert.Equal(t, files, h.hostFiles())
	})
}

const (
	crioDropIn  = "/etc/crio/crio.conf.d/99-nvidia.conf"
	crioRunning = "/run/crio/running.conf"
	crioOwn     = `[crio.runtime]
default_runtime = "crun"
[crio.runtime.runtimes.crun]
runtime_path = "/usr/libexec/crio/crun"
monitor_path = "/usr/libexec/crio/conmon"
`
)

// startCRIO stands in for CRI-O, which cannot be had here. The daemon is only the settings that it would report.
func (h *host) startCRIO(startsWithDropIn bool) *service {
	starts := 0
	load := func() bool {
		// Up to 1.30, the order of this list is new at each start.
		starts++
		unordered := fmt.Sprintf("DisallowedAnnotations = [\"order-%d\"]\n", starts)
		dropIn, _ := os.ReadFile(crioDropIn) // There may be none.
		if dropIn != nil && !startsWithDropIn {
			_ = os.Remove(crioRunning)
			return false
		}
		tree{h.t, "/"}.write(crioRunning, []byte(crioOwn+unordered+strings.ReplaceAll(string(dropIn), "[crio.runtime]", "")))
		return true
	}
	load()
	daemon := h.startService("crio", "/usr/bin/busybox", "sleep", "2147483647")
	daemon.beforeStart.Store(&load)
	return daemon
}

func TestUnderCRIO(t *testing.T) {
	t.Parallel()
	for name, pods := range map[string]func(*testing.T, string) stack.Stack{"new-pod": toolkitStack, "old-pod": oldPod} {
		t.Run(name, func(t *testing.T) {
			onToolkitHost(t, ubuntu.containerd, func(h *host) {
				daemon := h.startCRIO(true)
				_, running := h.install(pods(t, "crio"))
				assert.Regexp(t, `(?s)runtimes\.nvidia\]\s+monitor_path = "/usr/libexec/crio/conmon"\s+runtime_path = "`+toolkitRuntime+`"`, h.read(crioRunning))

				t.Log("the drop-in stays when the pod stops, and the next pod restarts nothing")
				assert.Zero(t, running.stop())
				assert.FileExists(t, crioDropIn)
				pod, _ := h.install(toolkitStack(t, "crio"))
				assert.NoError(t, pod.probe())
				assert.EqualValues(t, 2, daemon.starts.Load(), "starts of CRI-O")

				tree{t, "/"}.write(crioRunning, []byte(crioOwn))
				assert.ErrorContains(t, pod.probe(), "it runs without that handler")
			})
		})
	}
}

func TestUnderCRIOARejectedDropInNeverReachesTheHost(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		daemon := h.startCRIO(true)
		tree{t, "/"}.write("/etc/crio/rejects-nvidia", nil)
		files := h.hostFiles()
		assert.Contains(t, h.newToolkitPod(toolkitStack(t, "crio")).start().failure(), "CRI-O rejects its configuration")
		assert.Equal(t, files, h.hostFiles())
		assert.EqualValues(t, 1, daemon.starts.Load(), "starts of CRI-O")
	})
}

func TestUnderCRIOAFailedRestartIsUndone(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startCRIO(false)
		assert.Contains(t, h.newToolkitPod(toolkitStack(t, "crio")).shortenWaits(15).start().failure(), "restored, and it runs again")
		assert.NoFileExists(t, crioDropIn)
		require.NotContains(t, h.read(crioRunning), "nvidia")
	})
}
