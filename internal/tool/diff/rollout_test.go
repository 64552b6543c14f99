package diff

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const withMPS = rhel9 + "nvidia: {sharing: {strategy: mps, replicas: 2}}"

func TestLeavingOnDeleteRollsPendingChanges(t *testing.T) {
	const onDelete, byItself = rhel9 + "nvidia: {}", rhel9 + "nvidia: {update: {strategy: RollingUpdate}}"
	report := compare(t, onDelete, byItself)
	assert.Equal(t, "driver-rhel9 restarts if outdated!, toolkit restarts if outdated", pods(report))
	assert.Contains(t, report.Text(""), "can disturb running GPU jobs")
	assert.Empty(t, pods(compare(t, byItself, onDelete)))

	// This change to the template reloads no driver, but an earlier one may still be waiting.
	assert.Equal(t, "driver-rhel9 restarts!, toolkit restarts if outdated",
		pods(compare(t, onDelete, rhel9+"nvidia: {update: {strategy: RollingUpdate, evictUnmanaged: true}}")))
}

func TestAPatchThatHastensARolloutIsReported(t *testing.T) {
	const onDelete = "updateStrategy: {type: OnDelete}"
	rolling := func(fields string) string {
		return "updateStrategy: {type: RollingUpdate, rollingUpdate: {" + fields + "}}"
	}
	for _, component := range []struct{ spec, name, want string }{
		{rhel9 + "nvidia: {}", "nvidia-driver-rhel9", "driver-rhel9 restarts if outdated!"},
		{rhel9 + "nvidia: {}", "nvidia-toolkit", "toolkit restarts if outdated"},
		{withMPS, "nvidia-mps", "mps restarts if outdated!"},
		{rhel9 + "nvidia: {mig: {strategy: single, layout: all-1g.5gb}}", "nvidia-mig-manager", "mig-manager restarts if outdated!"},
	} {
		with := func(fields string) string {
			patch := func(fields string) string {
				return fmt.Sprintf("{patch: %q}", "{kind: DaemonSet, metadata: {name: "+component.name+"}, spec: {"+fields+"}}")
			}
			return component.spec + ", patches: [" + patch("updateStrategy: null") + ", " + patch(fields) + "]"
		}
		for _, c := range []struct {
			before, after string
			hastens       bool
		}{
			{onDelete, "updateStrategy: null", true},
			{rolling("maxUnavailable: 1"), rolling("maxUnavailable: 2"), true},
			{rolling("maxUnavailable: 5"), rolling("maxUnavailable: 1%"), true},
			{rolling("maxUnavailable: 50%"), rolling("maxUnavailable: 2"), true},
			{rolling("maxUnavailable: 0, maxSurge: 1"), rolling("maxUnavailable: 0, maxSurge: 2"), true},
			{rolling("") + ", minReadySeconds: 600", rolling("") + ", minReadySeconds: 5", true},
			{rolling("") + ", minReadySeconds: 5", rolling("") + ", minReadySeconds: 600", false},
			{rolling("maxUnavailable: 10%"), rolling("maxUnavailable: 1"), false},
			{rolling("maxUnavailable: 100%"), rolling("maxUnavailable: 9"), false},
			{"updateStrategy: null", rolling("maxUnavailable: 1"), false},
			{onDelete + ", minReadySeconds: 600", onDelete, false},
		} {
			want := ""
			if c.hastens {
				want = component.want
			}
			assert.Equal(t, want, pods(compare(t, with(c.before), with(c.after))), "%s: %s to %s", component.name, c.before, c.after)
		}
	}
}

func TestAScriptThatChangesUnderAPodIsReportedWithoutARestart(t *testing.T) {
	const script = "  start-driver.sh: |\n"
	report := Compare(edited(t, withMPS, script, script+"    # An earlier version.\n"), load(t, withMPS))

	assert.True(t, strings.HasPrefix(report.Text(""), "No pod restarts.\n"))
	for _, text := range []string{report.Text(""), report.Markdown("")} {
		assert.Contains(t, text, "next start")
		assert.Contains(t, text, "~ nvidia-driver-rhel9: start-driver.sh\n")
		assert.NotContains(t, text, "nvidia-mps", "it does not mount that script")
	}
}
