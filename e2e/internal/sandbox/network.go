package sandbox

import (
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

// A container's network is its own loopback. It opens a listener at apiAddress there and hands it out over a
// socket pair; the test then carries each connection to the API server.
const (
	apiAddress = "127.0.0.1:443"
	// pairDescriptor is the container's end of the socket pair, the first of exec.Cmd's ExtraFiles.
	pairDescriptor = 3
)

func socketPair() (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, err
	}
	return os.NewFile(uintptr(pair[0]), "ours"), os.NewFile(uintptr(pair[1]), "theirs"), nil
}

// sendListener runs in the container, just before exec closes the descriptors that it leaves open.
func sendListener() error {
	unix.CloseOnExec(pairDescriptor)
	if err := raiseLoopback(); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", apiAddress)
	if err != nil {
		return err
	}
	file, err := listener.(*net.TCPListener).File()
	if err != nil {
		return err
	}
	return errors.Join(unix.Sendmsg(pairDescriptor, []byte{0}, unix.UnixRights(int(file.Fd())), nil, 0), file.Close())
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return err
	}
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, request)
}

func receiveListener(pair *os.File) (net.Listener, error) {
	control := make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := unix.Recvmsg(int(pair.Fd()), make([]byte, 1), control, unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	messages, err := unix.ParseSocketControlMessage(control[:n])
	if err != nil || len(messages) == 0 {
		return nil, errors.Join(errors.New("it sent no listener"), err)
	}
	descriptors, err := unix.ParseUnixRights(&messages[0])
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(descriptors[0]), "listener")
	defer file.Close() //nolint:errcheck // The listener has its own copy.
	return net.FileListener(file)
}

// forward returns when the listener is closed. A failure shows in the container, as a broken connection.
func forward(listener net.Listener, address string) {
	for {
		inside, err := listener.Accept()
		if err != nil {
			return
		}
		outside, err := net.Dial("tcp", address)
		if err != nil {
			_ = inside.Close()
			continue
		}
		go carry(inside, outside)
		go carry(outside, inside)
	}
}

func carry(from, to net.Conn) {
	_, _ = io.Copy(to, from)
	_ = to.Close()
}
