package nvidia

import (
	"embed"
	"maps"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// firstScripts are the scripts of the driver's and MPS's pods as they were
// first released. They are only hashed, never shipped, and must never change.
//
//go:embed first-scripts
var firstScripts embed.FS

// WithFirstScripts returns the ConfigMaps from which the checksums of the driver's and MPS's pods are taken.
//
// Restarting those pods can stop jobs, so a fix to one of our scripts must not change their templates. Their checksums therefore hash
// each script's first released text, and they get the fix at their next start. A script that the user has patched is hashed as it is.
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
