package node

import (
	"os"
	"os/exec"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
)

const (
	// withCDI is a version of containerd that has CDI turned on by default.
	withCDI = "2.3.4"

	// driverImageRoot holds the files of a driver container, until they are mounted at driverContainerRoot.
	driverImageRoot     = "/driver-image"
	driverContainerRoot = "/run/nvidia/driver"
	driverReadyMarker   = "/run/nvidia/validations/.driver-ctr-ready"
)

// The hook that the DRA driver installs runs the host's /sbin/ldconfig.
var (
	talosForDRA = layout{
		os:             fakehost.Talos("v1.13.9"),
		readOnly:       true,
		binDir:         "/usr/local/bin",
		libDir:         "/usr/local/lib",
		defaultRuntime: "runc",
		containerd:     withCDI,
		finish: func(root tree) {
			root.link("lib/", "/usr/local/lib64")
			root.install("/sbin/ldconfig", "/usr/local/sbin/ldconfig")
			root.link("/usr/local/sbin/ldconfig", "/sbin/ldconfig")
			output, err := exec.Command("/sbin/ldconfig", "-r", root.dir, "/usr/local/lib").CombinedOutput()
			require.NoError(root.t, err, "%s", output)
		},
	}
	ubuntuForDRA = layout{
		os:             fakehost.Ubuntu2404,
		shell:          true,
		binDir:         "/usr/bin",
		libDir:         "/usr/lib64",
		defaultRuntime: "runc",
		containerd:     withCDI,
		finish: func(root tree) {
			root.install("/sbin/ldconfig", "/sbin/ldconfig")
			image := tree{root.t, root.path(driverImageRoot)}
			image.install(standIn(root.t, "nvidia-smi"), "/usr/bin/nvidia-smi")
			image.install(standIn(root.t, "libnvidia-ml.so.1"), "/usr/lib64/libnvidia-ml.so.580.95.05")
			image.link("libnvidia-ml.so.580.95.05", "/usr/lib64/libnvidia-ml.so.1")
		},
	}
)

// startDriverContainer leaves on the host what a ready driver pod would: its root, with the devices, and its marker.
func (n *node) startDriverContainer() {
	bind := func(source, target string) {
		require.NoError(n.t, os.MkdirAll(target, 0o755))
		require.NoError(n.t, unix.Mount(source, target, "", unix.MS_BIND, ""))
	}
	bind(driverImageRoot, driverContainerRoot)
	bind("/dev", driverContainerRoot+"/dev")
	tree{n.t, "/"}.write(driverReadyMarker, nil)
}

func (n *node) stopDriverContainer() {
	require.NoError(n.t, os.Remove(driverReadyMarker))
	require.NoError(n.t, unix.Unmount(driverContainerRoot, unix.MNT_DETACH))
}
