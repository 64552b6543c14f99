package scripts

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestStartupProbeMarksOnlyAWorkingDriver(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		host files
		smi  reply
		code int
		log  string
	}{
		"module not loaded":            {files{}, answers, 1, "module is not loaded yet"},
		"daemons not ready":            {files{loadedModule: "0", daemonsStatus: "NotReady\n"}, answers, 1, "daemons are still starting"},
		"nvidia-smi fails":             {files{loadedModule: "0", daemonsStatus: "Ready\n"}, notLoaded, 9, notLoaded.Output},
		"working":                      {files{loadedModule: "0", daemonsStatus: "Ready\n"}, answers, 0, answers.Output},
		"working, with no status file": {files{loadedModule: "0"}, answers, 0, answers.Output},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			node := newNode(t)
			for path, text := range tc.host {
				node.Write(path, text)
			}
			container := node.Pod(stack.Example(t, "rhel"), rhel9Driver).Container(driver)
			container.Image.Stub("/usr/bin/nvidia-smi", tc.smi)

			result := container.ProbeStartup()

			assert.Equal(t, tc.code, result.Code)
			assert.Contains(t, result.Log, tc.log)
			assert.Equal(t, tc.code == 0, node.Exists(readyMarker), "whether the marker exists")
		})
	}
}

func TestStartupProbeReleasesAnotherPodsWait(t *testing.T) {
	t.Parallel()
	s, node := stack.Example(t, "rhel"), newNode(t)
	node.Write(loadedModule, "0")
	node.Stub(containerSMI, answers)
	wait := node.Pod(s, toolkit).Container(waitForDriver).Start()
	wait.AwaitLog("no nvidia-driver pod is ready")
	container := node.Pod(s, rhel9Driver).Container(driver)
	container.Image.Stub("/usr/bin/nvidia-smi", answers)

	requireSuccess(t, container.ProbeStartup())

	requireSuccess(t, wait.Wait())
}
