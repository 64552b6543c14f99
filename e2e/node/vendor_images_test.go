package node

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// assembleVendorImage is assemble for the programs of install-vendors.sh. It reports whether it knew the image.
func assembleVendorImage(t *testing.T, reference string, root tree) (imageConfig, bool) {
	switch {
	case strings.Contains(reference, "/rocm/k8s-device-plugin:labeller-"):
		root.install(cached(t, "amd", "k8s-node-labeller"), "/root/k8s-node-labeller")
		require.NoError(t, os.MkdirAll(root.path("/tmp"), 0o755)) // It logs to files there.
		return imageConfig{Env: []string{searchPath}}, true
	case strings.Contains(reference, "/rocm/k8s-device-plugin:"):
		root.install(cached(t, "amd", "k8s-device-plugin"), "/root/k8s-device-plugin")
		return imageConfig{Env: []string{searchPath}}, true
	case strings.Contains(reference, "/dra-driver-nvidia-gpu:"):
		root.install(cached(t, "dra", "gpu-kubelet-plugin"), "/usr/bin/gpu-kubelet-plugin")
		root.install(cached(t, "dra", "nvidia-cdi-hook"), "/usr/bin/nvidia-cdi-hook")
		root.installSystem("bash")
		root.link("/usr/bin/bash", "/bin/bash")
		return imageConfig{Env: []string{searchPath, allGPUs}}, true
	}
	return imageConfig{}, false
}
