package node

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func ownRuntimeStack(t *testing.T, fields string) stack.Stack {
	return toolkitStack(t, "own, runtimes: [{name: own, engine: containerd, socket: /run/own/containerd.sock, "+fields+"}]")
}

func TestARuntimeOfTheSpecsOwn(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		others := h.read(containerdConfig)
		tree{t, "/"}.write("/opt/own/config.toml", []byte(others))
		h.socket = "/run/own/containerd.sock"
		h.startContainerd("--config=/opt/own/config.toml", "--address="+h.socket)
		h.install(ownRuntimeStack(t, "config: /opt/own/config.toml, dropIn: /opt/own/more/config.toml"))
		h.assertHandler()
		assert.Equal(t, others, h.read(containerdConfig))
	})
}

func TestARuntimeOfTheSpecsOwnThatFindsTheToolkit(t *testing.T) {
	onToolkitHost(t, ubuntu.containerd, func(h *host) {
		h.startRKE2At("/run/own/containerd.sock", "")
		h.install(ownRuntimeStack(t, ""))
		h.assertHandler()
	})
}

// gke has Google's driver in a directory of its own, which the host's loader does not know, and no toolkit.
var gke = func() layout {
	l := ubuntu.with(containerdSetup{Release: containerd234, Version: 2})
	l.binDir, l.libDir = gkeRoot+"/bin", gkeRoot+"/lib64"
	return l
}()

const gkeRoot = "/home/kubernetes/bin/nvidia"

// blindDump stands in for containerd 2.0.4, whose dump shows defaults in place of the settings in a file of version 2.
const blindDump = `#!/bin/sh
case $* in
--version) echo containerd github.com/containerd/containerd/v2 v2.0.4 ;;
*dump) exec /usr/bin/containerd config default ;;
*) exec /usr/bin/containerd "$@" ;;
esac
`

func TestTheToolkitGoesBesideGooglesDriver(t *testing.T) {
	s, l := stack.Inline(t, "{profile: gke, nvidia: {}}"), gke
	l.containerd.SystemdCgroup = true
	onHost(t, l, func(root string) { unpackImages(t, root, podOf(t, s, toolkit)) }, func(h *host) {
		h.loadDriver()
		h.startContainerd()
		require.NoError(t, os.WriteFile("/usr/bin/containerd-2.0.4", []byte(blindDump), 0o755))
		pod := h.newToolkitPod(s).setEnv("RUNTIME_EXECUTABLE_PATH", "/usr/bin/containerd-2.0.4")
		pod.start().awaitOutput(hasHandler)

		assert.NoError(t, pod.probe())
		assert.Equal(t, runcOptions{BinaryName: gkeRoot + "/toolkit/nvidia-container-runtime", SystemdCgroup: true, NoNewKeyring: true},
			h.awaitRuntime().Containerd.Runtimes["nvidia"].Options)
		assert.FileExists(t, gkeRoot+"/bin/nvidia-smi")
		assert.NoDirExists(t, "/usr/local/nvidia")
		devices := h.read(toolkitSpec)
		for _, path := range []string{"/dev/nvidia0", gkeRoot + "/bin/nvidia-smi", gkeRoot + "/lib64/libcuda.so." + driverVersion, gkeRoot + "/toolkit/nvidia-cdi-hook"} {
			assert.Contains(t, devices, "ath: "+path+"\n")
		}
		assert.NotContains(t, devices, "/host/")
	})
}
