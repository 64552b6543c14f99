package kubelet

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// network is a thread in a network namespace of its own. Sockets and processes made on it belong to that namespace.
type network chan func()

func newNetwork(t testing.TB) network {
	t.Helper()
	n := make(network)
	go func() {
		// Never unlocked, so that the thread ends with the goroutine.
		runtime.LockOSThread()
		for work := range n {
			work()
		}
	}()
	t.Cleanup(func() { close(n) })
	require.NoError(t, n.do(func() error { return unix.Unshare(unix.CLONE_NEWNET) }), "making a network namespace")
	return n
}

func (n network) do(work func() error) error {
	result := make(chan error)
	n <- func() { result <- work() }
	return <-result
}
