package delivery

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// killBeforeStep sends SIGKILL as the command enters its nth system call that can change a file, and reports
// whether it got that far. strace would count for each thread, and Go moves between threads as it likes.
func killBeforeStep(t *testing.T, cmd *exec.Cmd, n int) (killed bool) {
	runtime.LockOSThread() // A tracee obeys only the thread that started it.
	defer runtime.UnlockOSThread()
	cmd.SysProcAttr = &syscall.SysProcAttr{Ptrace: true, Setpgid: true}
	require.NoError(t, cmd.Start())
	defer func() { _ = cmd.Process.Release() }()
	pid := cmd.Process.Pid

	for steps, attached := 0, false; ; attached = true {
		var status unix.WaitStatus
		thread, err := unix.Wait4(-pid, &status, unix.WALL, nil)
		require.NoError(t, err)
		if !attached {
			require.NoError(t, unix.PtraceSetOptions(pid, unix.PTRACE_O_TRACECLONE|unix.PTRACE_O_TRACESYSGOOD|unix.PTRACE_O_EXITKILL))
		}
		if !status.Stopped() {
			if thread != pid {
				continue
			}
			require.True(t, status.Signal() == unix.SIGKILL || status.ExitStatus() == 0, "%s ended with status %#x", cmd, status)
			return status.Signaled()
		}

		var deliver unix.Signal
		switch signal := status.StopSignal(); signal {
		case unix.SIGTRAP | 0x80: // a system call
			if entersChange(thread) {
				if steps++; steps == n {
					require.NoError(t, unix.Kill(pid, unix.SIGKILL))
				}
			}
		case unix.SIGTRAP, unix.SIGSTOP: // ptrace's own, for a new program or thread
		default:
			deliver = signal
		}
		_ = unix.PtraceSyscall(thread, int(deliver)) // It fails when the process has just ended.
	}
}

func entersChange(thread int) bool {
	var call struct { // struct ptrace_syscall_info
		op     uint8
		_      [23]byte
		number uint64
		args   [6]uint64
	}
	_, _, errno := unix.Syscall6(unix.SYS_PTRACE, unix.PTRACE_GET_SYSCALL_INFO, uintptr(thread),
		unsafe.Sizeof(call), uintptr(unsafe.Pointer(&call)), 0, 0)
	if errno != 0 || call.op != unix.PTRACE_SYSCALL_INFO_ENTRY {
		return false
	}
	switch call.number {
	case unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_RENAMEAT2, unix.SYS_LINKAT, unix.SYS_FTRUNCATE:
		return true
	case unix.SYS_OPENAT:
		return call.args[2]&(unix.O_CREAT|unix.O_TRUNC) != 0
	case unix.SYS_WRITE, unix.SYS_PWRITE64:
		// The runtime's own writes, to wake itself, come at no fixed step.
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", thread, call.args[0]))
		return filepath.IsAbs(target) && target != os.DevNull
	}
	return false
}
