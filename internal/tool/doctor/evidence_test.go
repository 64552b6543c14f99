package doctor

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
)

func TestTheScriptsStillSayWhatTheRulesListenFor(t *testing.T) {
	var scripts string
	for _, w := range stacktest.Render(t, "profile: openshift, nfd: {mode: existing}, nvidia: {}").Read().Workloads {
		for _, file := range w.Files {
			scripts += file
		}
	}
	for _, phrase := range []string{noHostDriver, driverAnswers, wrongToolkitKernel, toolkitUnfinished, toolkitInstalling} {
		assert.Contains(t, scripts, phrase)
	}
}

func TestThePodsStillHaveTheContainersThatTheRulesName(t *testing.T) {
	var containers []string
	for _, w := range stacktest.Render(t, "profile: openshift, nfd: {mode: existing}, nvidia: {}").Read().Workloads {
		for _, c := range podspec.Containers(w.Pod()) {
			containers = append(containers, c.Name)
		}
	}
	assert.Subset(t, containers, []string{"wait-for-driver", "check-injection", "wait-for-pull-secret", "driver-manager"})
}
