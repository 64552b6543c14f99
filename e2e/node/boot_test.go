package node

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	nodeName = "gpu-node"
	// Both addresses are on the loopback of the node's own network, which has no way out.
	nodeIP    = "10.0.0.1"
	serviceIP = "10.96.0.1"
)

// kubeletSysctls are machine-wide, and the kubelet insists on them. It is shown plain files instead.
var kubeletSysctls = map[string]string{
	"vm/overcommit_memory":      "1",
	"vm/panic_on_oom":           "0",
	"kernel/panic":              "10",
	"kernel/panic_on_oops":      "1",
	"kernel/keys/root_maxkeys":  "1000000",
	"kernel/keys/root_maxbytes": "25000000",
}

// memoryDevices are the only devices of the host but the GPUs, by their minor number. The kernel's log is null.
var memoryDevices = map[string]uint32{"null": 3, "kmsg": 3, "zero": 5, "full": 7, "random": 8, "urandom": 9}

// bootPlan tells the node's process 1 what to do.
type bootPlan struct {
	Root     string
	ReadOnly bool
	// KeepsVar leaves /var on the root's disk, where it outlasts a reboot.
	KeepsVar bool
	// Checkout is all that the node sees of the real machine: read-only, and at the same path.
	Checkout string
	BusyBox  string
	Cgroups  []cgroup
	Args     []string
}

// boot makes the fake host the root of the new namespaces, and runs the test there. It returns only on an error.
func boot(encoded string) error {
	if os.Getpid() != 1 {
		return errors.New("the node boots only in namespaces of its own")
	}
	// The cgroup namespace will be this thread's alone, and its children's.
	runtime.LockOSThread()
	var p bootPlan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	for _, step := range []func() error{p.enterCgroups, p.raiseNetwork, p.mountAll, p.makeDevices, p.maskSysctls, p.pivot} {
		if err := step(); err != nil {
			return err
		}
	}
	return p.runTest()
}

func (p bootPlan) enterCgroups() error {
	for _, c := range p.Cgroups {
		if err := os.WriteFile(filepath.Join(c.Dir, "cgroup.procs"), []byte("0"), 0); err != nil {
			return err
		}
	}
	if err := unix.Unshare(unix.CLONE_NEWCGROUP); err != nil || p.Cgroups[0].Controllers != "" {
		return err
	}
	return p.Cgroups[0].handDownControllers()
}

func (p bootPlan) raiseNetwork() error {
	for _, args := range [][]string{
		{"hostname", nodeName},
		{"ip", "link", "set", "lo", "up"},
		{"ip", "address", "add", nodeIP + "/32", "dev", "lo"},
		{"ip", "address", "add", serviceIP + "/32", "dev", "lo"},
	} {
		if output, err := exec.Command(p.BusyBox, args...).CombinedOutput(); err != nil {
			return fmt.Errorf("%v: %w: %s", args, err, output)
		}
	}
	return nil
}

type mount struct {
	source, target, kind string
	flags                uintptr
	options              string
}

func (p bootPlan) mountAll() error {
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return fmt.Errorf("making mounts private: %w", err)
	}
	tmpfs := func(target string) mount { return mount{"tmpfs", target, "tmpfs", 0, "mode=755"} }
	mounts := []mount{
		{p.Root, "/", "", unix.MS_BIND, ""},
		{"proc", "/proc", "proc", 0, ""},
		// The fake buses are put aside before the real sysfs hides them.
		{p.Root + "/sys/bus", "/mnt", "", unix.MS_BIND, ""},
		{"sysfs", "/sys", "sysfs", unix.MS_RDONLY, ""},
		{p.Root + "/mnt", "/sys/bus", "", unix.MS_MOVE, ""},
		tmpfs("/sys/fs/cgroup"), tmpfs("/dev"), tmpfs("/run"), tmpfs("/tmp"), tmpfs("/etc/kubernetes"),
		{p.Checkout, p.Checkout, "", unix.MS_BIND, ""},
		{"", p.Checkout, "", unix.MS_BIND | unix.MS_REMOUNT | unix.MS_RDONLY, ""},
	}
	if !p.KeepsVar {
		mounts = slices.Insert(mounts, 1, tmpfs("/var"))
	}
	for _, c := range p.Cgroups {
		mounts = append(mounts, c.mount())
	}
	for _, m := range mounts {
		target := filepath.Join(p.Root, m.target)
		if err := os.MkdirAll(target, 0o755); err != nil {
			return err
		}
		if err := unix.Mount(m.source, target, m.kind, m.flags, m.options); err != nil {
			return fmt.Errorf("mounting %s: %w", m.target, err)
		}
	}
	return errors.Join(os.RemoveAll(p.Root+"/var/run"), os.Symlink("../run", p.Root+"/var/run"))
}

func (p bootPlan) makeDevices() error {
	for name, minor := range memoryDevices {
		if err := makeMemoryDevice(p.Root+"/dev/"+name, minor); err != nil {
			return err
		}
	}
	return nil
}

func makeMemoryDevice(path string, minor uint32) error {
	return errors.Join(unix.Mknod(path, unix.S_IFCHR, int(unix.Mkdev(1, minor))), os.Chmod(path, 0o666))
}

func (p bootPlan) maskSysctls() error {
	for name, value := range kubeletSysctls {
		file := p.Root + "/run/" + filepath.Base(name)
		if err := os.WriteFile(file, []byte(value), 0o644); err != nil {
			return err
		}
		if err := unix.Mount(file, p.Root+"/proc/sys/"+name, "", unix.MS_BIND, ""); err != nil {
			return fmt.Errorf("masking %s: %w", name, err)
		}
	}
	return nil
}

// pivot lets go of the real root, so that a hostPath of / is the fake host.
func (p bootPlan) pivot() error {
	if err := unix.PivotRoot(p.Root, p.Root+"/mnt"); err != nil {
		return fmt.Errorf("changing the root: %w", err)
	}
	if err := errors.Join(os.Chdir("/"), unix.Unmount("/mnt", unix.MNT_DETACH)); err != nil {
		return fmt.Errorf("detaching the real root: %w", err)
	}
	if p.ReadOnly {
		if err := unix.Mount("", "/", "", unix.MS_BIND|unix.MS_REMOUNT|unix.MS_RDONLY, ""); err != nil {
			return fmt.Errorf("making the root read-only: %w", err)
		}
	}
	return unix.Mount("", "/", "", unix.MS_REC|unix.MS_SHARED, "")
}

// runTest reaps orphans until the test ends. When process 1 exits, the kernel ends all that is left.
func (p bootPlan) runTest() error {
	test, err := syscall.ForkExec(testProgram, append([]string{testProgram}, p.Args...), &syscall.ProcAttr{
		Dir:   p.Checkout,
		Env:   os.Environ(),
		Files: []uintptr{0, 1, 2},
	})
	for err == nil || errors.Is(err, unix.EINTR) {
		var status unix.WaitStatus
		var ended int
		if ended, err = unix.Wait4(-1, &status, 0, nil); ended == test {
			os.Exit(status.ExitStatus())
		}
	}
	return fmt.Errorf("running the test: %w", err)
}
