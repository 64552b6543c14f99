// Package process runs background programs that cannot outlive the test binary.
package process

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// Process is a started program whose output goes to a file.
type Process struct {
	cmd  *exec.Cmd
	log  string
	done chan struct{}
}

// Start starts cmd with its stdout and stderr in the file log.
func Start(cmd *exec.Cmd, log string) (*Process, error) {
	out, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer out.Close() //nolint:errcheck // Only the child writes, through its own descriptor.
	cmd.Stdout, cmd.Stderr = out, out
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	// A panic or a timeout skips the tests' clean-up.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p := &Process{cmd: cmd, log: log, done: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // ExitCode reports the outcome.
		close(p.done)
	}()
	return p, nil
}

// Stop kills the program, if it still runs, and waits for it.
func (p *Process) Stop() {
	_ = p.cmd.Process.Kill()
	<-p.done
}

// PID is the program's process ID.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Done is closed when the program has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// ExitCode reports whether the program has ended, and how.
func (p *Process) ExitCode() (code int, exited bool) {
	select {
	case <-p.done:
		return p.cmd.ProcessState.ExitCode(), true
	default:
		return 0, false
	}
}

// Tail returns the last lines that the program wrote.
func (p *Process) Tail() string {
	const keep = 30
	data, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	lines := strings.SplitAfter(string(data), "\n")
	return strings.Join(lines[max(0, len(lines)-keep):], "")
}

// Running returns an error with the program's last words if it has ended.
func (p *Process) Running() error {
	if code, exited := p.ExitCode(); exited {
		return fmt.Errorf("%s exited with status %d:\n%s", p.cmd.Args[0], code, p.Tail())
	}
	return nil
}
