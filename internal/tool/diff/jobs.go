package diff

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// The components that running GPU jobs depend on. A job outlives any other's
// restart, a device plugin's and the toolkit's included.
const (
	driver       = "nvidia-driver"
	mps          = "nvidia-mps"
	migManager   = "nvidia-mig-manager"
	dra          = "nvidia-dra"
	nvidiaPlugin = "nvidia-device-plugin"
)

const (
	repartitions = "the GPUs are partitioned anew, which fails under running jobs; drain the nodes first"
	breaksMPS    = "jobs that use MPS lose their daemon, and must restart"
)

func whenAdded(w *rendered.Workload, before *rendered.Stack) string {
	if len(successors(w, before)) > 0 && coveredBy(w, successors(w, before)) {
		return "" // Its predecessor's move says.
	}
	switch w.Component() {
	case migManager:
		return repartitions
	case mps:
		return "MPS takes each GPU for itself, which jobs that are running prevent; drain the nodes first"
	}
	return ""
}

func whenRemoved(w *rendered.Workload) string {
	switch w.Component() {
	case driver:
		return "the nodes lose their driver, and its daemons stop under running jobs"
	case mps:
		return breaksMPS
	case dra:
		return "pods that hold a claim cannot finish terminating without it; remove them first"
	}
	return ""
}

func whenReplaced(old, current *rendered.Workload, usesMPS bool) string {
	const digest = "DRIVER_CONFIG_DIGEST"
	switch component := old.Component(); {
	case component != current.Component():
		return "the device plugin and DRA do not know what the other handed out; drain the nodes first"
	case component == mps:
		return breaksMPS
	case component == migManager && migLayout(old) != migLayout(current):
		return repartitions
	case component != driver:
	case old.Env(digest) != current.Env(digest):
		return "the driver is reloaded, and GPU jobs are evicted"
	case slices.ContainsFunc(terms(current), func(t term) bool { return t[names.KernelRelease].only != nil }):
		return "a precompiled driver is reloaded at every restart, and GPU jobs are evicted"
	case usesMPS:
		return breaksMPS
	}
	return ""
}

// whenOutdated is the worst that can come of replacing a pod whose own template is unknown.
func whenOutdated(w *rendered.Workload) string {
	switch w.Component() {
	case driver:
		return "where a node still runs an earlier driver, that is reloaded, and GPU jobs are evicted"
	case mps:
		return "where a node still runs an earlier pod, " + breaksMPS
	case migManager:
		return "where a node still has an earlier layout, " + repartitions
	}
	return ""
}

// migLayout stands for what a MIG manager applies.
func migLayout(w *rendered.Workload) string {
	var chosen string
	for _, c := range w.Containers() {
		for _, word := range c.Command {
			if strings.HasPrefix(word, "nvidia.com/mig.config=") {
				chosen = word
			}
		}
	}
	return chosen + w.Files["layouts.yaml"]
}
