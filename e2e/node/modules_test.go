package node

import (
	"os"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// These agree with standin/nvml.c.
const driverVersion = "580.95.05"

var driverDevices = []string{"/dev/nvidia0", "/dev/nvidia1", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/nvidiactl"}

const withoutUVM = "Character devices:\n195 nvidia\n195 nvidiactl\n"

// fakeModules hides the real kernel's modules behind files that the test and the stand-ins write.
func (h *host) fakeModules() {
	tree{h.t, "/"}.write("/run/kernel/devices", []byte("Character devices:\n"))
	require.NoError(h.t, unix.Mount("/run/kernel/devices", "/proc/devices", "", unix.MS_BIND, ""))
	require.NoError(h.t, unix.Mount("tmpfs", "/sys/module", "tmpfs", 0, "mode=755"))
}

// loadDriver stands in for loading the kernel modules. The device nodes are copies of /dev/null.
func (h *host) loadDriver() {
	root := tree{h.t, "/"}
	root.write("/proc/devices", []byte(withoutUVM+"510 nvidia-uvm\n"))
	root.write("/sys/module/nvidia/refcnt", []byte("1\n"))
	root.write("/sys/module/nvidia/version", []byte(driverVersion+"\n"))
	for _, path := range driverDevices {
		require.NoError(h.t, makeMemoryDevice(path, memoryDevices["null"]))
	}
}

func (h *host) unloadDriver() {
	require.NoError(h.t, os.RemoveAll("/sys/module/nvidia"))
	for _, path := range driverDevices {
		require.NoError(h.t, os.Remove(path))
	}
}
