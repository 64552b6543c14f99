// Package await waits for conditions, so that no test needs a sleep.
package await

import (
	"os"
	"testing"
	"time"
)

const interval = 25 * time.Millisecond

// Emulated is the variable that is set inside a QEMU guest, where everything takes many times as long.
const Emulated = "GPULOOM_E2E_EMULATED"

// Patience only bounds a failing test. It is far above what a loaded machine needs.
var Patience = func() time.Duration {
	if os.Getenv(Emulated) != "" {
		return 6 * time.Minute
	}
	return time.Minute
}()

// Until polls until check returns nil, and otherwise fails the test with its last error. The check runs on the
// test's goroutine, so it may itself fail the test when waiting longer is pointless.
func Until(t testing.TB, what string, check func() error) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(interval)
	}
}
