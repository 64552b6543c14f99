// Package kubelet runs a rendered pod's containers on a fake host, under BusyBox and with no cluster.
//
// A container gets its rendered command, environment, mounts and user. Its image is BusyBox alone, plus the stubs
// that a test adds. It has its own user, mount and PID namespaces, so it is process 1 and has no privilege over the
// real kernel. Mount propagation, hostPID, SELinux and the capabilities of root are not modelled.
//
// Debian's BusyBox runs many of its own applets without a look at PATH, so a stub cannot replace one.
package kubelet

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// programs is the directory that holds the stub, and BusyBox's bin.
var programs string

// Main is the TestMain of a package that uses this one.
func Main(m *testing.M) {
	if encoded, ok := os.LookupEnv(planVariable); ok {
		fmt.Fprintln(os.Stderr, "cannot start the container:", enter(encoded))
		os.Exit(125)
	}
	code, err := run(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	if os.Getuid() != 0 {
		return 0, errors.New(`these tests switch users, so they need root: run them under sudo env "PATH=$PATH"`)
	}
	// The scripts mostly sleep, so the default of one test per core would waste minutes. The command line still wins.
	if err := flag.Set("test.parallel", "48"); err != nil {
		return 0, err
	}
	// A container's user must be able to read what a test writes.
	syscall.Umask(0o022)
	if programs, err = os.MkdirTemp("", "gpuloom-programs"); err != nil {
		return 0, err
	}
	defer os.RemoveAll(programs) //nolint:errcheck // It is a temporary directory.
	if err := errors.Join(buildStub(), installBusyBox()); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func buildStub() error {
	const source = "github.com/gpuloom/gpuloom/e2e/internal/fakehost/kubelet/testdata/stub"
	build := exec.Command("go", "build", "-buildvcs=false", "-o", programs, source)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the stub, which needs go on PATH: %w\n%s", err, output)
	}
	return nil
}

func installBusyBox() error {
	const cure = "run e2e/install.sh, which installs busybox-static"
	path, err := exec.LookPath("busybox")
	if err != nil {
		return fmt.Errorf("%w; %s", err, cure)
	}
	program, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	bin := filepath.Join(programs, "bin")
	if err := errors.Join(os.Mkdir(bin, 0o755), os.WriteFile(filepath.Join(bin, "busybox"), program, 0o755)); err != nil {
		return err
	}
	list := exec.Command("/busybox", "--list")
	list.SysProcAttr = &syscall.SysProcAttr{Chroot: bin}
	applets, err := list.Output()
	if err != nil {
		return fmt.Errorf("%s does not run without a C library: %w; %s", path, err, cure)
	}
	for applet := range strings.FieldsSeq(string(applets)) {
		if err := os.Symlink("busybox", filepath.Join(bin, applet)); err != nil && !errors.Is(err, os.ErrExist) {
			return err
		}
	}
	return nil
}
