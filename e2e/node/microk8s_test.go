package node

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	snapData     = "/var/snap/microk8s/"
	snapTemplate = snapData + "current/args/containerd-template.toml"
	snapDropIn   = snapData + "current/args/containerd-nvidia.d/99-nvidia.toml"
	// snapService makes the main file from the template at each start, and names the snap's revision in every path.
	snapService = `#!/bin/sh
data=/var/snap/microk8s/$(busybox readlink /var/snap/microk8s/current) common=/var/snap/microk8s/common
busybox sed "s|[$]{SNAP_DATA}|$data|; s|[$]{RUNTIME}|runc|" $data/args/containerd-template.toml >$data/args/containerd.toml
exec /snap/microk8s/bin/containerd --config $data/args/containerd.toml --root $common/var/lib/containerd --state $common/run/containerd --address $common/run/containerd.sock
`
)

// startMicroK8s stands in for the snap around a real containerd. MicroK8s's template has version 2, whatever its containerd.
func (h *host) startMicroK8s() {
	root := tree{h.t, "/"}
	h.takeOffPath("containerd", "/snap/microk8s/bin/containerd")
	h.takeOffPath("ctr", "/snap/microk8s/bin/ctr")
	root.write(snapData+"100/args/containerd-template.toml", []byte(strings.NewReplacer(
		`default_runtime_name = "runc"`, `default_runtime_name = "${RUNTIME}"`,
		`cni = {`, `cni = {bin_dir = "${SNAP_DATA}/opt/cni/bin", `,
	).Replace(h.read(containerdConfig))))
	root.link("100", snapData+"current")
	require.NoError(h.t, os.WriteFile("/snap/microk8s/run", []byte(snapService), 0o755))
	h.socket = snapData + "common/run/containerd.sock"
	h.containerd = h.startService("snap.microk8s.daemon-containerd", "/snap/microk8s/run")
	h.awaitRuntime()
}

func TestUnderMicroK8s(t *testing.T) {
	t.Parallel()
	for _, release := range []string{containerd17, containerd234} {
		t.Run(release, func(t *testing.T) {
			onToolkitHost(t, containerdSetup{Release: release}, func(h *host) {
				h.startMicroK8s()
				original := h.read(snapTemplate)
				_, running := h.install(toolkitStack(t, "microk8s"))
				h.assertHandler()
				assert.NotContains(t, running.output(), "the host has no ctr")
				assert.Equal(t, `imports = ["/var/snap/microk8s/current/args/containerd-nvidia.d/*.toml"]`+"\n"+original, h.read(snapTemplate))
				assert.Equal(t, original, h.read(snapTemplate+".before-gpuloom"))
				assert.NotContains(t, h.read(snapDropIn), "/100/", "a refresh would remove that revision")

				t.Log("a new pod takes its place, and restarts nothing")
				assert.Zero(t, running.stop())
				assert.NoFileExists(t, snapDropIn)
				pod, running := h.install(toolkitStack(t, "microk8s"))
				assert.NoError(t, pod.probe())
				assert.EqualValues(t, 2, h.containerd.starts.Load(), "starts of containerd")

				t.Log("the snap is refreshed, which keeps the handler, and the container starts again to follow the files")
				require.NoError(t, errors.Join(os.CopyFS(snapData+"101", os.DirFS(snapData+"100")), os.Remove(snapData+"current"), os.Symlink("101", snapData+"current")))
				time.Sleep(time.Second) // The pod compares whole seconds.
				assert.NotContains(t, h.restartContainerd().CNI.BinDir, "/100/")
				h.assertHandler()
				assert.Contains(t, running.failure(), "its configuration has moved to /var/snap/microk8s/101/args")
				pod.restart().awaitOutput(hasHandler)
				assert.NoError(t, pod.probe())
				assert.EqualValues(t, 3, h.containerd.starts.Load(), "starts of containerd")
			})
		})
	}
}

// The file that containerd has read is sound, but the next start would make another.
func TestUnderMicroK8sTheTemplateIsWhatIsProved(t *testing.T) {
	onToolkitHost(t, containerdSetup{Release: containerd234}, func(h *host) {
		h.startMicroK8s()
		original := h.read(snapTemplate)
		for edit, says := range map[string]string{
			"oom_score = none\n":          "could not start again from /var/snap/microk8s/100/args/containerd.toml as it is: containerd says",
			"temp = \"${SNAP_COMMON}\"\n": "line 1 of /var/snap/microk8s/100/args/containerd-template.toml has a variable and is new",
		} {
			tree{t, "/"}.write(snapTemplate, []byte(edit+original))
			assert.Contains(t, h.newToolkitPod(toolkitStack(t, "microk8s")).start().failure(), says)
			assert.Equal(t, edit+original, h.read(snapTemplate))
			assert.NoFileExists(t, snapDropIn)
		}
		assert.EqualValues(t, 1, h.containerd.starts.Load(), "starts of containerd")

		t.Log("an import that NVIDIA's operator left stays beside ours")
		tree{t, "/"}.write(snapTemplate, []byte("imports = [\n  '/etc/containerd/conf.d/*.toml',\n]\n"+original))
		h.install(toolkitStack(t, "microk8s"))
		h.assertHandler()
		assert.Contains(t, h.read(snapTemplate), "/etc/containerd/conf.d/*.toml")
	})
}

func TestUnderMicroK8sAFailedRestartIsUndone(t *testing.T) {
	onToolkitHost(t, containerdSetup{Release: containerd234}, func(h *host) {
		h.startMicroK8s()
		files := h.read(snapTemplate)
		h.containerd.beforeStart.Store(new(func() bool { return existing(snapDropIn) == "" }))
		assert.Contains(t, h.newToolkitPod(toolkitStack(t, "microk8s")).shortenWaits(20).start().failure(), "The earlier files are restored, and it runs again.")
		assert.Equal(t, files, h.read(snapTemplate))
		assert.NoFileExists(t, snapDropIn)
		assert.NotContains(t, h.awaitRuntime().Containerd.Runtimes, "nvidia")
	})
}
