package node

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// withDomains is a tag of the DRA driver's image that also has the programs for ComputeDomains, which only `make e2e-full` builds.
const withDomains = "with-compute-domains"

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
		if strings.HasSuffix(reference, ":"+withDomains) {
			installDomainPrograms(t, root)
		}
		return imageConfig{Env: []string{searchPath, allGPUs}}, true
	}
	return imageConfig{}, false
}

func installDomainPrograms(t *testing.T, root tree) {
	for _, name := range []string{"compute-domain-controller", "compute-domain-daemon"} {
		root.install(cached(t, "domains", name), "/usr/bin/"+name)
	}
	// This kernel has no /proc/driver/nvidia. The plugin's own switch for a mock driver has it look under the driver's root instead.
	const plugin = "compute-domain-kubelet-plugin"
	root.install(cached(t, "domains", plugin), "/opt/"+plugin)
	root.writeProgram("/usr/bin/"+plugin, "ALT_PROC_DEVICES_PATH=/proc/devices exec /opt/"+plugin)
	root.installSystem("sleep")
	require.NoError(t, os.CopyFS(root.path("/templates"), os.DirFS(cached(t, "domains", "templates"))))
}

// writeProgram writes a script for the DRA driver's image.
func (r tree) writeProgram(name, text string) {
	require.NoError(r.t, os.WriteFile(r.path(name), []byte("#!/bin/bash\n"+text+"\n"), 0o755))
}
