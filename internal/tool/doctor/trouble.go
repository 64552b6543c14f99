package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// How long a pod that shows no fault may take to become Ready.
const (
	patience        = 5 * time.Minute
	compilePatience = 30 * time.Minute
)

// trouble is why a component is not Ready.
type trouble struct {
	identity
	namespace string
	// container is the one that holds the pod up, if any does.
	container string
	// state completes "the pod ...".
	state string
	// evidence is an event, a termination message or the end of a log.
	evidence string
	// failed is false while the pod may just be starting.
	failed bool
}

func (e *exam) absent(w *workload) *trouble {
	return &trouble{
		identity: w.identity, namespace: w.Namespace, state: "has not been created by " + w.String(),
		failed: e.now.Sub(w.CreationTimestamp.Time) > patience && w.Status.ObservedGeneration >= w.Generation,
	}
}

// trouble is nil for a pod that is Ready.
func (e *exam) trouble(p *pod) *trouble {
	if p.ready() {
		return nil
	}
	if e.examined[p] == nil {
		e.examined[p] = e.examine(p)
	}
	return e.examined[p]
}

func (e *exam) examine(p *pod) *trouble {
	t := &trouble{identity: p.identity, namespace: p.Namespace, state: "has not started"}
	since := cmp.Or(p.Status.StartTime, &p.CreationTimestamp).Time
	switch scheduled := condition(p.Pod, corev1.PodScheduled); {
	case p.DeletionTimestamp != nil:
		t.state, since = "is terminating", p.DeletionTimestamp.Time
	case p.Status.Phase == corev1.PodFailed:
		t.state, t.evidence, t.failed = "has failed", p.Status.Message, true
	case scheduled.Status == corev1.ConditionFalse:
		t.state, t.evidence = "cannot be scheduled", scheduled.Message
		// It is normal to wait for the pod that it replaces.
		t.failed = p.node == nil || !slices.ContainsFunc(p.node.pods, func(old *pod) bool {
			return old.component == p.component && old.DeletionTimestamp != nil
		})
	default:
		since = e.examineContainers(p, t, since)
	}
	limit := patience
	if p.component == driver {
		limit = compilePatience
	}
	// A pod that waited for the driver or the toolkit has had no chance before those were Ready.
	if n := p.node; n != nil {
		for _, other := range n.pods {
			if ready := condition(other.Pod, corev1.PodReady).LastTransitionTime; other.ready() && ready.After(since) &&
				(other.component == driver || other.component == toolkit) {
				since = ready.Time
			}
		}
	}
	t.failed = t.failed || e.now.Sub(since) > limit
	t.evidence = e.secrets.scrub(t.evidence)
	return t
}

// examineContainers describes the first container that is not done, and returns when its turn came.
func (e *exam) examineContainers(p *pod, t *trouble, since time.Time) time.Time {
	var stuck *corev1.ContainerStatus
	for _, status := range p.Status.InitContainerStatuses {
		if done := status.State.Terminated; done != nil && done.ExitCode == 0 {
			since = cmp.Or(done.FinishedAt.Time, since)
		} else if !status.Ready && stuck == nil {
			stuck = &status
		}
	}
	inInit := stuck != nil
	for _, status := range p.Status.ContainerStatuses {
		// One container often waits for another, and the one that has stopped is then the cause.
		if !inInit && !status.Ready && (stuck == nil || stuck.State.Running != nil && status.State.Running == nil) {
			stuck = &status
		}
	}
	if stuck == nil {
		stuck = &corev1.ContainerStatus{}
	}

	exit := cmp.Or(stuck.State.Terminated, stuck.LastTerminationState.Terminated)
	waiting := cmp.Or(stuck.State.Waiting, &corev1.ContainerStateWaiting{})
	switch running := stuck.State.Running; {
	case running != nil && !inInit && stuck.Started != nil && *stuck.Started:
		t.container, t.state, since = stuck.Name, "is not Ready in container "+stuck.Name, running.StartedAt.Time
		t.evidence = e.latest(p.UID, "Unhealthy")
		t.failed = t.evidence != "" && !t.says(toolkitInstalling)
	case strings.Contains(waiting.Reason, "Image"):
		t.container, t.state, t.failed = stuck.Name, "cannot pull the image "+stuck.Image, true
		t.evidence = e.pullFailure(p, waiting)
	case strings.HasSuffix(waiting.Reason, "Error"):
		t.container, t.state, t.failed = stuck.Name, "cannot start container "+stuck.Name, true
		t.evidence = waiting.Reason + ": " + waiting.Message
	case exit != nil && (exit.ExitCode != 0 || running == nil) && (exit.Reason != "Unknown" || waiting.Reason == "CrashLoopBackOff"):
		// Unknown is what a reboot leaves.
		t.container, t.failed = stuck.Name, true
		t.state = fmt.Sprintf("fails in container %s (%s, exit code %d)", stuck.Name, cmp.Or(exit.Reason, "Error"), exit.ExitCode)
		if t.evidence = exit.Message; t.evidence == "" {
			t.evidence = e.log(p, stuck.Name)
		}
	case running != nil:
		t.container, t.state, since = stuck.Name, "is waiting in container "+stuck.Name, running.StartedAt.Time
		t.evidence = e.log(p, stuck.Name)
	case condition(p.Pod, corev1.PodReadyToStartContainers).Status != corev1.ConditionTrue:
		t.evidence = e.latest(p.UID, "FailedCreatePodSandBox", "FailedMount", "NetworkNotReady")
		t.failed = t.evidence != ""
	}
	return since
}

// pullFailure prefers the registry's answer to the kubelet's notice that it is backing off.
func (e *exam) pullFailure(p *pod, waiting *corev1.ContainerStateWaiting) string {
	for _, warning := range e.events(p.UID) {
		if strings.HasPrefix(warning.Message, "Failed to pull image") {
			return warning.Message
		}
	}
	return waiting.Reason + ": " + waiting.Message
}

func (t *trouble) says(phrases ...string) bool {
	return t != nil && lineWith(t.evidence, phrases...) != ""
}

// describe quotes the last line of evidence that has one of the phrases, or else the most telling one.
func (t *trouble) describe(phrases ...string) string {
	text := fmt.Sprintf("the %s pod %s", t.component, t.state)
	line := cmp.Or(lineWith(t.evidence, phrases...), lineWith(t.evidence, "gave up", "error", "fail", "fatal", "panic"), lineWith(t.evidence, ""))
	if line == "" {
		return text
	}
	return text + ": " + quote(line)
}

// finding is an error with this cure, unless the pod may just be starting.
func (t *trouble) finding(fix string) *finding.Finding {
	switch {
	case t == nil:
		return nil
	case !t.failed:
		return stillStarting(t)
	}
	return report(finding.Error, fix+" "+t.more(), "%s", t.describe())
}

func (t *trouble) more() string {
	if t.container == "" || strings.HasPrefix(t.state, "cannot") {
		return "For more: kubectl describe pod -n " + t.namespace + " POD"
	}
	return "For more: kubectl logs -n " + t.namespace + " -c " + t.container + " POD"
}

// lineWith is the last line that has one of the phrases, which are in lower case.
func lineWith(text string, phrases ...string) string {
	for _, line := range slices.Backward(strings.Split(text, "\n")) {
		line = strings.TrimSpace(line)
		lower := strings.ToLower(line)
		if line != "" && slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) }) {
			return line
		}
	}
	return ""
}

// quote keeps the start and the end of a long text, as a chain of errors ends in its cause.
func quote(text string) string {
	const half = 300
	if runes := []rune(text); len(runes) > 2*half {
		// At spaces, so that no credential is cut into a part that scrub would not know.
		head, tail := string(runes[:half]), string(runes[len(runes)-half:])
		text = head[:max(0, strings.LastIndex(head, " "))] + " ... " + tail[strings.Index(tail, " ")+1:]
	}
	return `"` + text + `"`
}

// deploymentTrouble is nil if any of a Deployment's pods is Ready.
func (e *exam) deploymentTrouble(w *workload) *trouble {
	if slices.ContainsFunc(w.pods, (*pod).ready) {
		return nil
	}
	if len(w.pods) == 0 {
		return e.absent(w)
	}
	return e.trouble(slices.MaxFunc(w.pods, func(a, b *pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) }))
}
