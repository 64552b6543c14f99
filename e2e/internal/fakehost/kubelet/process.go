package kubelet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/process"
)

// Process is a started container or probe.
type Process struct {
	t            testing.TB
	name         string
	running      *process.Process
	signal       func(os.Signal) error
	log, message string
}

// Result is how a process ended.
type Result struct {
	// Code is -1 if a signal ended it.
	Code int
	// Log is stdout and stderr. Message is the termination message.
	Log, Message string
}

func launch(t testing.TB, name string, in network, what plan, message string) *Process {
	t.Helper()
	cmd, err := what.command()
	require.NoError(t, err)
	p := &Process{t: t, name: name, log: filepath.Join(t.TempDir(), "log"), message: message}
	require.NoError(t, in.do(func() (err error) {
		p.running, err = process.Start(cmd, p.log)
		return err
	}), "starting %s, which needs user namespaces", name)
	p.signal = cmd.Process.Signal
	t.Cleanup(func() {
		p.running.Stop()
		if t.Failed() && p.Log() != "" {
			t.Logf("log of %s:\n%s", name, p.running.Tail())
		}
	})
	return p
}

// Running reports whether the process has yet to end.
func (p *Process) Running() bool {
	return p.running.Running() == nil
}

// Log returns what the process has written so far.
func (p *Process) Log() string {
	return p.read(p.log)
}

// Signal sends a signal to process 1 of the container.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.signal(signal))
}

// Await waits for a condition, and fails the test if the process ends without it.
func (p *Process) Await(what string, holds func() bool) {
	p.t.Helper()
	await.Until(p.t, what, func() error {
		ended := p.running.Running()
		if holds() {
			return nil
		}
		require.NoError(p.t, ended, "%s ended while the test waited for %s", p.name, what)
		return fmt.Errorf("%s still runs", p.name)
	})
}

// AwaitLog waits until the log holds the text.
func (p *Process) AwaitLog(text string) {
	p.t.Helper()
	p.Await(fmt.Sprintf("%q in the log", text), func() bool { return strings.Contains(p.Log(), text) })
}

// Wait waits for the process to end.
func (p *Process) Wait() Result {
	p.t.Helper()
	await.Until(p.t, p.name+" to end", func() error {
		if p.Running() {
			return errors.New("it still runs")
		}
		return nil
	})
	code, _ := p.running.ExitCode()
	return Result{Code: code, Log: p.Log(), Message: p.read(p.message)}
}

func (p *Process) read(path string) string {
	text, err := os.ReadFile(path)
	require.NoError(p.t, err)
	return string(text)
}
