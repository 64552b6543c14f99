package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/gpuloom/gpuloom/internal/tool/registry"
)

const loginHelp = `Logins come from where 'docker login' or 'podman login' saved them.`

func registryCommands(client registry.Client) []*cobra.Command {
	return []*cobra.Command{newImages(), newLock(client), newMirror(client), newPush(client)}
}

func insecureFlag(cmd *cobra.Command, insecure *bool, where string) {
	cmd.Flags().BoolVar(insecure, "insecure", false, "permit plain HTTP or an untrusted certificate, only at "+where)
}

// interruptibly runs work until a signal comes. A second one ends the program.
func interruptibly(cmd *cobra.Command, aftermath string, work func(context.Context) error) error {
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	err := work(ctx)
	if errors.Is(err, context.Canceled) {
		return fmt.Errorf("interrupted; %s", aftermath)
	}
	return err
}
