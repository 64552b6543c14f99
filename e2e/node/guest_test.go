//go:build full

package node

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// onGuest is onNode on a kernel of its own, which has cgroup v2 and may load modules. The guest boots once for each
// function, and keeps its disk. Between this machine and the node the test therefore runs once more, as the guest's program.
func onGuest(t *testing.T, l layout, s stack.Stack, boots ...func(*node)) {
	const guestRoot, bootCount = "/mnt/host", "/var/boots"
	switch {
	case os.Args[0] == testProgram:
		earlier, _ := os.ReadFile(bootCount) // The first boot finds none.
		require.NoError(t, os.WriteFile(bootCount, append(earlier, '.'), 0o644))
		h := &host{t: t, layout: l, socket: containerdSocket}
		boots[len(earlier)](h.startNode(controlplane.Resume(t, "/var/lib/control-plane")))
	case os.Getenv(await.Emulated) != "":
		require.FileExists(t, "/sys/fs/cgroup/cgroup.controllers", "the guest has cgroup v2")
		if existing(guestRoot) == "" {
			root := tree{t, l.write(t)}
			writeImages(t, root.dir, s)
			modprobe := "#!/bin/sh\nexec /usr/bin/busybox insmod " + cached(t, "guest", "") + "/\"$1\".ko\n"
			require.NoError(t, os.WriteFile(root.path("/sbin/modprobe"), []byte(modprobe), 0o755))
			require.NoError(t, os.Rename(root.dir, guestRoot))
		}
		runBooted(t, bootPlan{Root: guestRoot, KeepsVar: true})
	default:
		runGuest(t, len(boots))
	}
}

func runGuest(t *testing.T, boots int) {
	dir := t.TempDir()
	disk := filepath.Join(dir, "disk")
	run(t, exec.Command("mke2fs", "-q", "-t", "ext4", disk, "12G"))
	qemu := exec.CommandContext(t.Context(), "qemu-system-x86_64",
		"-nodefaults", "-nographic", "-serial", "stdio", "-nic", "none",
		"-accel", "tcg,thread=multi", "-cpu", "Nehalem", "-smp", "2", "-m", "6G",
		"-kernel", cached(t, "guest", "vmlinuz"), "-initrd", writeInitramfs(t, dir), "-append", "console=ttyS0 quiet panic=1 mitigations=off",
		"-drive", "file="+disk+",format=raw,if=virtio,cache=unsafe",
		"-virtfs", "local,path=/,mount_tag=real,security_model=none,readonly=on,multidevs=remap")
	qemu.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	qemu.Stderr = os.Stderr
	console, err := qemu.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, qemu.Start(), "run e2e/node/install-guest.sh")
	t.Cleanup(func() { _ = qemu.Wait() }) // The test's end has killed it.

	for lines := bufio.NewScanner(console); boots > 0; {
		require.True(t, lines.Scan(), "QEMU has ended")
		line := strings.TrimRight(lines.Text(), "\r")
		t.Log(line)
		require.NotContains(t, line, "Kernel panic")
		if _, status, ended := strings.Cut(line, "the test ended with "); ended {
			require.Equal(t, "0", status)
			boots--
		}
	}
}

func writeInitramfs(t *testing.T, dir string) string {
	root := tree{t, filepath.Join(dir, "initramfs")}
	root.install(project.BusyBox(t), "/bin/busybox")
	root.install(testdata(t, "guest-init.sh"), "/init")
	require.NoError(t, os.CopyFS(root.path("/modules"), os.DirFS(cached(t, "guest", "modules"))))
	self, err := os.Executable()
	require.NoError(t, err)
	root.write("/test", fmt.Appendf(nil, "cd '%s' && PATH=/usr/sbin:/usr/bin:/sbin:/bin TMPDIR=/mnt/tmp %s=true '%s' -test.v '%s'\n",
		project.Path(t), await.Emulated, self, only(t)))

	archive := filepath.Join(dir, "initramfs.cpio")
	pack := exec.Command(project.BusyBox(t), "sh", "-c", `find . | cpio -o -H newc >"$0"`, archive)
	pack.Dir = root.dir
	run(t, pack)
	return archive
}

func run(t *testing.T, cmd *exec.Cmd) {
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s: %s", cmd, output)
}
