package sandbox

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/gpuloom/gpuloom/e2e/internal/rootfs"
)

// init takes over the copy of the test binary that launch starts, before any test can run.
func init() {
	if encoded, ok := os.LookupEnv(planVariable); ok {
		fmt.Fprintln(os.Stderr, "sandbox:", enter(encoded))
		os.Exit(127)
	}
}

// enter returns only if it fails.
func enter(encoded string) error {
	var p plan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if err := rootfs.Enter(p.Mounts); err != nil {
		return err
	}
	for _, variable := range p.Env {
		name, value, _ := strings.Cut(variable, "=")
		if err := os.Setenv(name, value); err != nil {
			return err
		}
	}
	program, err := exec.LookPath(p.Args[0])
	if err != nil {
		return err
	}
	if err := sendListener(); err != nil {
		return err
	}
	return unix.Exec(program, p.Args, p.Env)
}
