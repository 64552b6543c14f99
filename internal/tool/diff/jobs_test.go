package diff

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/render"
)

const (
	rolling = "update: {strategy: RollingUpdate}"
	driver9 = "nvidia-driver-rhel9"
	// undisturbed is in the summary only if every change was judged, and found harmless.
	undisturbed = "Running GPU jobs are not disturbed."
)

var harmlessToDriver = patch(driver9, "add", "priorityClassName", "high")

func TestADriverRestartDoesNotReachMPS(t *testing.T) {
	const mps = "sharing: {strategy: mps, replicas: 2}"
	for _, rest := range []string{", " + mps + "}", "}, pools: [{name: a, nvidia: {driver: {mode: preinstalled}, " + mps + "}}]"} {
		before := rhel9 + "nvidia: {" + rolling + rest
		assert.Contains(t, compare(t, before, before+harmlessToDriver).Text(""), undisturbed, rest)
	}
}

func TestADriverThatCannotKeepItsModules(t *testing.T) {
	restart := func(spec string) string { return oneLine(compare(t, spec, spec+harmlessToDriver).Text("")) }
	version := func(v string) string { return restart(rhel9 + "nvidia: {driver: {version: " + v + "}}") }
	for _, old := range []string{"535.274.02", "550.163.01", "570.195.03", "575.57.08", "580.105.08", "580.95.05"} {
		assert.Contains(t, version(old), "from before 2026", old)
	}
	for _, recent := range []string{"535.288.01", "570.211.01", "580.126.09", "590.48.01", "610.57.04"} {
		assert.Contains(t, version(recent), undisturbed, recent)
	}
	retagged := func(patch string) render.Stack {
		return edited(t, rhel9+"nvidia: {}"+patch, "driver:580.178.04", "driver:ours")
	}
	assert.Contains(t, between(retagged(""), retagged(harmlessToDriver)), "cannot tell")

	forced := rhel9 + "nvidia: {}" + patch(driver9, "add", "initContainers/2/env/-", `{name: FORCE_REINSTALL, value: 'true'}`)
	assert.Contains(t, compare(t, rhel9+"nvidia: {}", forced).Text(""), "the driver is reloaded")
}

func TestAnOverlayThatChangesTheDriversImageAlone(t *testing.T) {
	stack := load(t, rhel9+"nvidia: {}")
	assert.Contains(t, between(stack, edited(t, rhel9+"nvidia: {}", "driver:580.178.04", "driver:595.91.07")), "modules of the old image stay loaded")
	assert.Contains(t, between(stack, edited(t, rhel9+"nvidia: {}", "nvcr.io/nvidia/driver", "example.com/nvidia/driver")), undisturbed)
}

func TestAnOverlaysLabelsHideNoReload(t *testing.T) {
	const from, to = "app.kubernetes.io/name: nvidia-driver", "app.kubernetes.io/name: gpu"
	before, after := edited(t, rhel9+"nvidia: {}", from, to), edited(t, rhel9+"nvidia: {driver: {modules: open}}", from, to)
	assert.Contains(t, between(before, after), "the driver is reloaded")
}

func TestAPodThatIsNotOursIsNotCalledHarmless(t *testing.T) {
	const spec, from, to = talos + "intel: {}", "name: intel-device-plugin", "name: mine"
	text := between(edited(t, spec, from, to), edited(t, spec+patch("intel-device-plugin", "add", "priorityClassName", "high"), from, to))
	assert.Contains(t, text, "cannot tell")
	assert.NotContains(t, text, undisturbed)
}

func TestAMoveReplacesAnOutdatedDriverAtOnce(t *testing.T) {
	const plain, pooled = rhel9 + "nvidia: {}", rhel9 + "nvidia: {}, pools: [{name: a, nvidia: {driver: {modules: auto}}}]"
	for _, report := range []*Report{compare(t, plain, pooled), compare(t, pooled, plain)} {
		assert.Contains(t, oneLine(report.Text("")), "still runs an earlier version, the driver is reloaded")
	}
}

func TestMIGLayoutsThatComeAndGo(t *testing.T) {
	pool := func(top, own string) string {
		return rhel9 + "nvidia: {" + top + "}, pools: [{name: a, nvidia: {" + own + "}}]"
	}
	assert.Contains(t, compare(t, pool("", single), rhel9+"nvidia: {}").Text(""), "stay partitioned")
	assert.Contains(t, compare(t, pool("", "mig: {layout: all-disabled}"), rhel9+"nvidia: {}").Text(""), undisturbed)
	byLabel := compare(t, rhel9+"nvidia: {mig: {strategy: single}}", rhel9+"nvidia: {mig: {strategy: single, layout: from-label}}")
	assert.Contains(t, oneLine(byLabel.Text("")), "where the label nvidia.com/mig.config names another layout than a node has")
	// The top level's manager reaches the nodes of the pool that goes.
	assert.Contains(t, compare(t, pool(single, "mig: {}"), rhel9+"nvidia: {"+single+"}").Text(""), "partitioned anew")
}

func TestAMovedWorkloadIsListedOnce(t *testing.T) {
	for _, after := range []string{"namespace: other", "pools: [{name: a, nvidia: {driver: {}}}, {name: b, nvidia: {driver: {}}}]"} {
		report := compare(t, rhel9+"nvidia: {}", rhel9+"nvidia: {}, "+after)
		assert.Equal(t, 1, strings.Count(report.Text(""), "\n  nvidia-driver-"), report.Text(""))
		assert.Equal(t, 1, strings.Count(report.Markdown(""), "| `nvidia-driver-"), report.Markdown(""))
		assert.NotContains(t, report.Text(""), " starts")
	}
}

func TestAnUpdateFromTheFirstToolkitPointsToItsPage(t *testing.T) {
	const spec = rhel9 + "nvidia: {}, pools: [{name: a, nvidia: {" + rolling + "}}]"
	// The first release's pod is known by having no readiness probe.
	first := edited(t, spec, "readinessProbe:", "startupProbe:")
	assert.Equal(t, 1, strings.Count(between(first, load(t, spec)), "docs/toolkit.md"))
	assert.NotContains(t, between(load(t, spec), load(t, spec+", runtime: containerd, namespace: other")), "docs/toolkit.md")
}
