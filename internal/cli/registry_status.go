package cli

import (
	"fmt"
	"io"
	"sync"
)

// statusLog prints lines from several goroutines. On a terminal it keeps a status below them.
type statusLog struct {
	mutex    sync.Mutex
	out      io.Writer
	terminal bool
	status   string
}

func (l *statusLog) println(line string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	fmt.Fprintf(l.out, "%s%s\n%s", l.erase(), line, l.status)
}

func (l *statusLog) setStatus(status string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.terminal && status != l.status {
		fmt.Fprint(l.out, l.erase(), status)
		l.status = status
	}
}

// erase uses spaces, since not every console knows escape sequences.
func (l *statusLog) erase() string {
	if l.status == "" {
		return ""
	}
	return fmt.Sprintf("\r%*s\r", len(l.status), "")
}
