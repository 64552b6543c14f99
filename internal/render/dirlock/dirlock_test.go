package dirlock

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestLockEndsWithAKilledProcess(t *testing.T) {
	const variable = "DIRLOCK_TEST_HOLD"
	if dir := os.Getenv(variable); dir != "" {
		require.NoError(t, Do(dir, func() error {
			fmt.Println("held")
			_, err := io.ReadAll(os.Stdin)
			return err
		}))
		return
	}
	dir := t.TempDir()
	holder := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name())
	holder.Env = append(os.Environ(), variable+"="+dir)
	_, err := holder.StdinPipe()
	require.NoError(t, err)
	stdout, err := holder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, holder.Start())
	line, _ := bufio.NewReader(stdout).ReadString('\n')
	require.Equal(t, "held\n", line)

	_, err = try(dir + "/.")
	assert.ErrorIs(t, err, errHeld, "under any of its names")

	require.NoError(t, holder.Process.Kill())
	require.Error(t, holder.Wait())
	assert.Equal(t, assert.AnError, Do(dir, func() error { return assert.AnError }))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}
