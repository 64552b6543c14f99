package kubelet

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
)

// NodeName is the name of every node.
const NodeName = "gpu-1"

// Node is a fake host with a network namespace of its own.
type Node struct {
	// Dir is the host's root. It has no shell. Containers see its /proc and /sys as theirs.
	Dir
	network network
}

// NewNode returns a node that lasts as long as the test.
func NewNode(t testing.TB, host fakehost.Host) *Node {
	t.Helper()
	n := &Node{Dir: openDir(t, host.Write(t)), network: newNetwork(t)}
	n.Symlink("../run", "/var/run")
	return n
}

// Plug adds a PCI device that has no driver.
func (n *Node) Plug(slot int, device fakehost.Device) {
	n.t.Helper()
	for path, text := range device.Files(slot) {
		n.Write(path, text)
	}
}

// Dial connects to a Unix socket from the host's network namespace, as the kubelet does.
func (n *Node) Dial(socket string) net.Conn {
	n.t.Helper()
	return n.dialFrom(n.network, socket)
}

func (n *Node) dialFrom(from network, socket string) net.Conn {
	n.t.Helper()
	address := n.socketAddress(socket)
	var conn net.Conn
	require.NoError(n.t, from.do(func() (err error) {
		conn, err = net.Dial("unix", address)
		return err
	}))
	n.t.Cleanup(func() { _ = conn.Close() })
	return conn
}
