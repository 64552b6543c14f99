package node

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/process"
)

// systemctlOrders is where standin/systemctl leaves an order for a service, in a file of that name.
const systemctlOrders = "/run/systemctl/"

// service stands in for systemd's care of one program.
type service struct {
	starts atomic.Int32
	// staysDown makes it wait for systemctl once the program has ended, as under Restart=on-failure.
	staysDown atomic.Bool
	// beforeStart stands for ExecStartPre. The program starts only if it returns true.
	beforeStart atomic.Pointer[func() bool]

	mutex   sync.Mutex
	running *process.Process
}

func (h *host) startService(name, program string, args ...string) *service {
	s := &service{}
	unit := name + ".service"
	// A pod learns the unit's name from the program's cgroup. The first is cgroup v1's place for it.
	cgroup := filepath.Join(cmp.Or(existing("/sys/fs/cgroup/systemd"), "/sys/fs/cgroup"), unit)
	assert.NoError(h.t, os.MkdirAll(cgroup, 0o755))
	assert.NoError(h.t, os.MkdirAll(systemctlOrders, 0o755))
	log := tree{h.t, "/var/log"}.path(name + ".log")
	path := h.searchPath()
	start := func() {
		if before := s.beforeStart.Load(); before != nil && !(*before)() {
			return
		}
		cmd := exec.Command(program, args...)
		cmd.Env = []string{path}
		if started, err := process.Start(cmd, log); assert.NoError(h.t, err) {
			_ = os.WriteFile(cgroup+"/cgroup.procs", []byte(strconv.Itoa(started.PID())), 0) // It may have ended already.
			s.running = started
			s.starts.Add(1)
		}
	}
	start()
	// It ends with the node.
	go func() {
		for range time.Tick(500 * time.Millisecond) {
			order, _ := os.ReadFile(systemctlOrders + unit)
			if order != nil {
				_ = os.Remove(systemctlOrders + unit)
			}
			s.mutex.Lock()
			if string(order) == "restart\n" {
				s.running.Stop()
			}
			if s.running.Running() != nil && (order != nil || !s.staysDown.Load()) {
				start()
			}
			s.mutex.Unlock()
		}
	}()
	return s
}

func (s *service) current() *process.Process {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.running
}

func existing(path string) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}
