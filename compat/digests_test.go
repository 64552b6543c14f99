package compat_test

import (
	"strings"
	"testing"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// With another digest, the next start of a driver pod evicts the node's jobs and reloads the modules.
func TestDriverDigestsAreKept(t *testing.T) {
	var today []string
	for _, spec := range storedSpecs(t) {
		for _, daemonSet := range spec.render(t).DaemonSets {
			for _, container := range stacktest.Containers(daemonSet.Spec.Template.Spec) {
				for _, variable := range container.Env {
					if variable.Name == "DRIVER_CONFIG_DIGEST" {
						today = append(today, strings.Join([]string{spec.name, daemonSet.Name, container.Name, variable.Value}, " "))
					}
				}
			}
		}
	}
	assertKept(t, releasedFile("digests.txt"), today)
}
