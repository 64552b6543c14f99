package compat_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/cli"
)

// gpuloom runs a command line, which must exit with the given status, and returns its standard output.
func gpuloom(t *testing.T, status int, stdin string, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	got := cli.Run(args, strings.NewReader(stdin), &stdout, &stderr)
	require.Equal(t, status, got, "gpuloom %v: %s", args, &stderr)
	return stdout.String()
}

func TestCommandsAndFlagsAreKept(t *testing.T) {
	root := cli.Tree()
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	assertKept(t, releasedFile("commands.txt"), commandFacts(root))
}

// This flag checks its words only when the command runs, so the tree cannot show that it still accepts them.
func TestInitKeepsItsVendors(t *testing.T) {
	gpuloom(t, 0, "", "init", "--profile", "generic", "--vendor", "nvidia,intel,amd")
}

// commandFacts has a line for each thing that a script may rely on, in a command and those below it.
func commandFacts(command *cobra.Command) (facts []string) {
	say := func(fact string) { facts = append(facts, command.CommandPath()+" "+fact) }
	// No command tells three arguments from more.
	for count := range 4 {
		if command.Args == nil && count > 0 {
			break
		}
		if command.ValidateArgs(make([]string, count)) == nil {
			say(fmt.Sprintf("takes arguments: %d", count))
		}
	}
	flags := command.Flags()
	flags.AddFlagSet(command.LocalFlags())
	flags.AddFlagSet(command.InheritedFlags())
	if command.ValidateRequiredFlags() == nil {
		say("requires no flag")
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, fact := range flagFacts(command, flag) {
			say("--" + flag.Name + " " + fact)
		}
	})
	for _, below := range command.Commands() {
		facts = append(facts, commandFacts(below)...)
	}
	return facts
}

func flagFacts(command *cobra.Command, flag *pflag.Flag) []string {
	kind := flag.Value.Type()
	// The type of a choice lists its words, and may gain more.
	if strings.Contains(kind, "|") {
		kind = "choice"
	}
	facts := []string{fmt.Sprintf("is a %s with the default %q", kind, flag.DefValue)}
	if flag.Shorthand != "" {
		facts = append(facts, "is also -"+flag.Shorthand)
	}
	if complete, has := command.GetFlagCompletionFunc(flag.Name); has {
		words, _ := complete(command, nil, "")
		for _, word := range words {
			if flag.Value.Set(word) == nil {
				facts = append(facts, "accepts "+word)
			}
		}
	}
	return facts
}
