// Command stub stands in for any program. It reports its call to the socket beside it, and does as it is told.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// call and reply mirror kubelet.Call and kubelet.Reply, whose package is too heavy to link.
type call struct {
	Args, Env []string
}

type reply struct {
	Output string
	Code   int
	Hang   bool
	Serve  string
}

func main() {
	self, err := exec.LookPath(os.Args[0])
	check(err)
	self, err = filepath.EvalSymlinks(self)
	check(err)
	test, err := net.Dial("unix", self+".sock")
	check(err)
	check(json.NewEncoder(test).Encode(call{Args: os.Args[1:], Env: os.Environ()}))
	var r reply
	check(json.NewDecoder(test).Decode(&r))

	if r.Serve != "" {
		listener, err := net.Listen("unix", r.Serve)
		check(err)
		fmt.Println("serving", r.Serve)
		serve(listener)
	}
	fmt.Print(r.Output)
	for r.Hang {
		time.Sleep(time.Hour)
	}
	os.Exit(r.Code)
}

// serve keeps each connection for as long as its client does, like a gRPC server.
func serve(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		check(err)
		fmt.Println("accepted")
		go func() {
			_, _ = io.Copy(io.Discard, conn)
			_ = conn.Close()
		}()
	}
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "stub:", err)
		os.Exit(125)
	}
}
