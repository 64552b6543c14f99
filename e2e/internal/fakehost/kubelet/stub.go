package kubelet

import (
	"encoding/json"
	"io"
	"net"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
)

// Stub is a static program that does what the test says. It takes its orders from a socket file beside it, which
// lets it report its calls even from a read-only mount.
type Stub struct {
	mutex sync.Mutex
	reply Reply
	calls []Call
}

// Reply is what a stub does when it is run. The zero value succeeds in silence.
type Reply struct {
	Output string
	Code   int
	// Hang makes it run until it is killed.
	Hang bool
	// Serve makes it accept connections on a Unix socket at this path until it is killed.
	Serve string
	// OnlyFor limits the reply to calls with this text in an argument. Others succeed in silence.
	OnlyFor string
}

// Call is one run of a stub.
type Call struct {
	// Args leaves out the program's name.
	Args, Env []string
	At        time.Time
}

// Stub installs a program.
func (d Dir) Stub(name string, reply Reply) *Stub {
	d.t.Helper()
	d.Mkdir(path.Dir(name))
	orders := name + ".sock"
	listener, err := net.Listen("unix", d.socketAddress(orders))
	require.NoError(d.t, err)
	d.t.Cleanup(func() { _ = listener.Close() })
	require.NoError(d.t, os.Chmod(d.path(orders), 0o666))
	s := &Stub{reply: reply}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.answer(conn)
		}
	}()
	// A link appears whole, where a copy could be run half written.
	require.NoError(d.t, os.Link(filepath.Join(programs, "stub"), d.path(name)))
	return s
}

// Set changes the reply to later calls, and returns how many calls came before.
func (s *Stub) Set(reply Reply) int {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.reply = reply
	return len(s.calls)
}

// Calls returns the calls so far.
func (s *Stub) Calls() []Call {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.calls)
}

// Called reports whether there has been a call.
func (s *Stub) Called() bool {
	return len(s.Calls()) > 0
}

// answer ignores errors, which mean that the program was killed.
func (s *Stub) answer(conn io.ReadWriteCloser) {
	defer conn.Close() //nolint:errcheck // See above.
	var call Call
	if json.NewDecoder(conn).Decode(&call) != nil {
		return
	}
	call.At = time.Now()
	s.mutex.Lock()
	s.calls = append(s.calls, call)
	reply := s.reply
	s.mutex.Unlock()
	if !strings.Contains(strings.Join(call.Args, " "), reply.OnlyFor) {
		reply = Reply{}
	}
	_ = json.NewEncoder(conn).Encode(reply)
}
