package nvidia

import (
	"embed"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/internal/kube"
)

// firstScripts are the scripts of the driver's and MPS's pods as they were
// first released. They are only hashed, never shipped, and must never change.
//
//go:embed first-scripts
var firstScripts embed.FS

// RestartStopsJobs reports whether a pod is the driver's or MPS's.
func RestartStopsJobs(pod *corev1.PodSpec) bool {
	return slices.ContainsFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == driverName || c.Name == mpsName })
}

// WithFirstScripts returns the ConfigMaps as the checksum of such a pod must see them.
//
// A fix to one of our scripts must not change that pod's template, so its
// checksum hashes each script's first text, and it gets the fix at its next
// start. A script that the user has patched counts as it is.
func WithFirstScripts(configMaps kube.ConfigMaps) kube.ConfigMaps {
	shipped := configMaps[scripts.ConfigMap]
	if shipped == nil {
		return configMaps
	}
	hashed := maps.Clone(shipped.Data)
	for name, text := range hashed {
		if first, err := firstScripts.ReadFile("first-scripts/" + name + ".txt"); err == nil && text == scripts.Text(name) {
			hashed[name] = string(first)
		}
	}
	configMaps = maps.Clone(configMaps)
	configMaps[scripts.ConfigMap] = &corev1.ConfigMap{Data: hashed}
	return configMaps
}
