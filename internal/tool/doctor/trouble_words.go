package doctor

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// describe says what state the pod is in. It quotes the last line of evidence
// that has one of the phrases, or else the last that tells of an error, or else the last.
func (t *trouble) describe(phrases ...string) string {
	text := fmt.Sprintf("the %s pod %s", t.component, t.stateInWords())
	line := cmp.Or(t.evidence.lineWith(phrases...), t.evidence.lineWith("gave up", "error", "fail", "fatal", "panic"), t.evidence.lastLine())
	if line == "" {
		return text
	}
	return text + ": " + quote(line)
}

func (t *trouble) stateInWords() string {
	switch t.state {
	case notCreated:
		return "has not been created by " + t.owner.String()
	case unschedulable:
		return "cannot be scheduled"
	case terminating:
		return "is terminating"
	case podFailed:
		return "has failed"
	case cannotPull:
		return "cannot pull the image " + t.image
	case cannotStart:
		return "cannot start container " + t.container
	case exited:
		return fmt.Sprintf("fails in container %s (%s, exit code %d)", t.container, cmp.Or(t.exit.Reason, "Error"), t.exit.ExitCode)
	case waiting:
		return "is waiting in container " + t.container
	case unready:
		return "is not Ready in container " + t.container
	case justReady:
		return "has only just started"
	case ready:
		return "is Ready"
	}
	return "has not started"
}

// finding is an error with this cure, or a warning while the pod may just be starting. It is nil if there is no trouble.
func (t *trouble) finding(fix string) *finding.Finding {
	switch {
	case t == nil:
		return nil
	case !t.failed:
		return stillStarting(t)
	}
	return finding.New(finding.Error, fix+" "+t.whereToLook(), "%s", t.describe())
}

func (t *trouble) whereToLook() string {
	if t.hasRun() {
		return "For more: kubectl logs -n " + t.namespace + " -c " + t.container + " POD"
	}
	return "For more: kubectl describe pod -n " + t.namespace + " POD"
}

// quote keeps both ends of a long text, since a chain of errors ends in its cause.
func quote[Text ~string](whole Text) string {
	const half = 300
	text := string(whole)
	if runes := []rune(text); len(runes) > 2*half {
		// It cuts at spaces, because scrub would not know a part of a credential.
		head, tail := string(runes[:half]), string(runes[len(runes)-half:])
		text = head[:max(0, strings.LastIndex(head, " "))] + " ... " + tail[strings.Index(tail, " ")+1:]
	}
	return `"` + text + `"`
}
