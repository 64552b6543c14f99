//go:build full

package node

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// NVIDIA's real runtime is the host's default here. The kubelet has k0s's root, which does not move the device plugins' sockets.
func TestIsolationWithTheHostsToolkit(t *testing.T) {
	l := eks.with(ubuntu.containerd)
	l.kubeletRoot = "/var/lib/k0s/kubelet"
	l.finish = func(root tree) {
		for _, name := range []string{"nvidia-container-runtime", "nvidia-container-runtime-hook", "nvidia-ctk", "nvidia-cdi-hook"} {
			root.install(project.Program(t, name), "/usr/bin/"+name)
		}
	}
	s := stack.Inline(t, "{profile: eks-al2023, nvidia: {isolation: true}}")
	onNode(t, l, s, func(n *node) {
		const (
			config         = "/etc/nvidia-container-runtime/config.toml"
			ignoreVariable = "accept-nvidia-visible-devices-envvar-when-unprivileged = false"
			acceptMounts   = "accept-nvidia-visible-devices-as-volume-mounts = true"
		)
		n.loadDriver()
		n.Apply(s)
		n.awaitLog(plugin, "check-isolation", "Set "+ignoreVariable)
		assert.Equal(t, map[string]int{"variable": 2}, n.countGPUs("open", nil, "variable"))

		tree{t, "/"}.write(config, []byte(ignoreVariable+"\n"))
		n.deletePods(plugin)
		n.awaitLog(plugin, "check-mounts", "Set "+acceptMounts)
		assert.Zero(t, n.offered())

		tree{t, "/"}.write(config, []byte(ignoreVariable+"\n"+acceptMounts+"\n"))
		n.deletePods(plugin)
		n.awaitWorking(s, validator)
		assert.Equal(t, map[string]int{"variable": 0, "allocated": 1}, n.countGPUs("isolated", nil, "variable", "allocated"))
		n.runWorkload("with-the-driver", nil)
	})
}
