package node

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// layout is how an OS arranges a host that has NVIDIA's driver and toolkit.
type layout struct {
	os             fakehost.OS
	readOnly       bool
	shell          bool
	binDir, libDir string
	defaultRuntime string
}

var (
	talos = layout{
		os:             fakehost.Talos("v1.12.6"),
		readOnly:       true,
		binDir:         "/usr/local/bin",
		libDir:         "/usr/local/glibc/usr/lib",
		defaultRuntime: "runc",
	}
	eks = layout{
		os:             fakehost.AL2023,
		shell:          true,
		binDir:         "/usr/bin",
		libDir:         "/usr/lib64",
		defaultRuntime: "nvidia",
	}
)

// gpus and driverDevices agree with standin/nvml.c.
var (
	gpus          = []fakehost.Device{fakehost.NVIDIAT4, fakehost.NVIDIAT4}
	driverDevices = []string{"/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia-uvm", "/dev/nvidiactl"}
)

func (l layout) nvidiaRuntime() string { return l.binDir + "/nvidia-container-runtime" }

// write returns the host's root. The servers run from the checkout, so only their libraries are here.
func (l layout) write(t *testing.T) string {
	root := tree{t, fakehost.Host{OS: l.os, PCI: gpus}.Write(t)}
	for slot := range gpus {
		// GFD looks for a vGPU capability in the configuration space.
		root.write(fakehost.PCIDir(slot)+"/config", make([]byte, 256))
	}
	root.write("/etc/hosts", []byte("127.0.0.1 localhost "+nodeName+"\n"))
	root.write("/etc/passwd", []byte("root:x:0:0::/:\n"))
	root.write("/etc/resolv.conf", nil)

	self, err := os.Executable()
	require.NoError(t, err)
	root.install(self, testProgram)
	root.installSystem("mount")
	root.installSystem("umount")
	root.installLibraries(project.Program(t, "kubelet"))
	root.installLibraries(unpacked(t, "usr/bin/containerd"))
	root.installLibraries(unpacked(t, "usr/sbin/runc"))
	if l.shell {
		root.install(project.BusyBox(t), "/bin/sh")
	}

	root.install(standIn(t, "nvidia-container-runtime"), l.nvidiaRuntime())
	root.install(standIn(t, "nvidia-smi"), l.binDir+"/nvidia-smi")
	root.install(standIn(t, "libnvidia-ml.so.1"), l.libDir+"/libnvidia-ml.so.580.95.05")
	root.link("libnvidia-ml.so.580.95.05", l.libDir+"/libnvidia-ml.so.1")
	return root.dir
}

// loadDriver stands in for loading the kernel module: it makes the driver's device nodes, as copies of /dev/null.
func (n *node) loadDriver() {
	for _, path := range driverDevices {
		require.NoError(n.t, makeMemoryDevice(path, memoryDevices["null"]))
	}
}

func (n *node) unloadDriver() {
	for _, path := range driverDevices {
		require.NoError(n.t, os.Remove(path))
	}
}
