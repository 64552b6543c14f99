package node

import (
	"os"
	"path"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// layout is how an OS arranges a host. Unless it says otherwise, the host has NVIDIA's driver and toolkit.
type layout struct {
	os                        fakehost.OS
	readOnly                  bool
	shell                     bool
	binDir, libDir            string
	lacksDriver, lacksToolkit bool
	defaultRuntime            string
	containerd                containerdSetup
	// kubeletRoot is the kubelet's --root-dir, if that is not the usual one.
	kubeletRoot string
	// finish adds files before the host boots.
	finish func(root tree)
}

var (
	talos = layout{
		os:       fakehost.Talos("v1.12.6"),
		readOnly: true,
		binDir:   "/usr/local/bin",
		libDir:   "/usr/local/glibc/usr/lib",
	}
	eks = layout{
		os:             fakehost.AL2023,
		shell:          true,
		binDir:         "/usr/bin",
		libDir:         "/usr/lib64",
		defaultRuntime: "nvidia",
	}
	// ubuntu has the containerd on which the first release's toolkit pod took nodes down.
	ubuntu = layout{
		os:           fakehost.Ubuntu2404,
		shell:        true,
		binDir:       "/usr/bin",
		libDir:       "/usr/lib/x86_64-linux-gnu",
		lacksToolkit: true,
		containerd:   containerdSetup{Release: containerd234, Version: 3},
	}
)

func (l layout) withoutDriver() layout {
	l.lacksDriver = true
	return l
}

func (l layout) with(containerd containerdSetup) layout {
	l.containerd = containerd
	return l
}

// gpus agree with standin/nvml.c.
var gpus = []fakehost.Device{fakehost.NVIDIAT4, fakehost.NVIDIAT4}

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
	l.installContainerd(root)
	if l.shell {
		l.installShell(root)
	}
	if !l.lacksToolkit {
		root.install(standIn(t, "nvidia-container-runtime"), l.nvidiaRuntime())
	}
	if !l.lacksDriver {
		l.installDriver(root)
	}
	if l.finish != nil {
		l.finish(root)
	}
	return root.dir
}

// installShell brings what the toolkit's programs and pod expect of an ordinary Linux.
func (l layout) installShell(root tree) {
	// Not BusyBox's shell, which would pass over the stand-in for cat.
	root.installSystem("dash")
	root.link("/usr/bin/dash", "/bin/sh")
	root.install(project.BusyBox(root.t), "/usr/bin/busybox")
	for _, applet := range []string{"grep", "mkdir", "mv"} {
		root.link("busybox", "/usr/bin/"+applet)
	}
	root.install("/sbin/ldconfig", "/sbin/ldconfig")
	for _, name := range []string{"/usr/bin/cat", "/usr/bin/systemctl", "/usr/bin/crio", "/sbin/modprobe"} {
		root.installScript(name)
	}
}

// installDriver writes the driver's files, on a host or in the driver's image.
func (l layout) installDriver(root tree) {
	root.install(standIn(root.t, "nvidia-smi"), l.binDir+"/nvidia-smi")
	root.install(standIn(root.t, "libnvidia-ml.so.1"), l.libDir+"/libnvidia-ml.so."+driverVersion)
	root.link("libnvidia-ml.so."+driverVersion, l.libDir+"/libnvidia-ml.so.1")
	// The toolkit learns the driver's version and directory from this name.
	root.install(standIn(root.t, "libnvidia-ml.so.1"), l.libDir+"/libcuda.so."+driverVersion)
}

func (r tree) installScript(name string) {
	r.install(project.Path(r.t, "e2e", "node", "standin", "scripts", path.Base(name)+".sh"), name)
}

// host is a booted fake host. It exists only in its own namespaces, so every absolute path here is that host's.
type host struct {
	t          *testing.T
	layout     layout
	socket     string
	containerd *service
}

// searchPath finds the stand-in for runc before the real one.
func (h *host) searchPath() string {
	return "PATH=/usr/bin:" + standIn(h.t, "wrappers") + ":" + unpacked(h.t, "usr/sbin")
}

// await is await.Until with the patience for a chain of pods, and for the kubelet's back-off.
func (h *host) await(what string, check func() error) {
	h.t.Helper()
	const interval = 250 * time.Millisecond
	start := time.Now()
	for err := check(); err != nil; err = check() {
		if time.Since(start) > 4*await.Patience {
			h.t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(interval)
	}
	h.t.Logf("waited %.0f s for %s", time.Since(start).Seconds(), what)
}
