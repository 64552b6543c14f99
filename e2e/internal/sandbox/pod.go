// Package sandbox runs a bound pod's containers as a kubelet would, but with no image registry: real programs
// get the pod's own command, environment, volumes and ServiceAccount token.
//
// Each container has its own user, mount, PID and network namespace. It sees a fake host and reaches only the
// test's API server; it cannot be reached, and has no privilege on the real machine. User IDs, probes and
// resource limits are not modelled.
package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/process"
)

// Pod is a pod on a fake host. Its containers share its volumes.
type Pod struct {
	t       testing.TB
	cluster *controlplane.Cluster
	pod     *corev1.Pod
	host    string
	// volumes holds the path of each volume that a container has mounted so far, by name.
	volumes map[string]string
}

// New prepares a pod that was read from the cluster. Its hostPath volumes resolve under the directory host.
func New(t testing.TB, cluster *controlplane.Cluster, pod *corev1.Pod, host string) *Pod {
	return &Pod{t: t, cluster: cluster, pod: pod, host: host, volumes: map[string]string{}}
}

// Start starts a container or init container. It is stopped when the test ends.
func (p *Pod) Start(name string) *process.Process {
	p.t.Helper()
	containers := slices.Concat(p.pod.Spec.InitContainers, p.pod.Spec.Containers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	require.NotEqual(p.t, -1, i, "pod %s has no container %s", p.pod.Name, name)
	container := containers[i]
	require.NotEmpty(p.t, container.Command, "the sandbox knows no image's entrypoint")

	env := p.environment(container)
	root := []mount{{Source: p.t.TempDir(), Target: "/", ReadOnly: hasReadOnlyRoot(container)}}
	running := launch(p.t, p.cluster.Address(), plan{
		Mounts: slices.Concat(root, imageMounts(p.t, container.Image), p.runtimeMounts(container), p.volumeMounts(container)),
		Args:   env.expandAll(slices.Concat(container.Command, container.Args)),
		Env:    env.list(),
	})
	p.t.Cleanup(func() {
		running.Stop()
		if p.t.Failed() {
			p.t.Logf("log of %s/%s on %s:\n%s", p.pod.Name, name, p.pod.Spec.NodeName, running.Tail())
		}
	})
	return running
}

// Run runs a container to its end and returns its exit status.
func (p *Pod) Run(name string) int {
	p.t.Helper()
	running := p.Start(name)
	await.Until(p.t, name+" to exit", func() error {
		if running.Running() == nil {
			return errors.New("it still runs")
		}
		return nil
	})
	code, _ := running.ExitCode()
	return code
}

// RunInitBefore runs the init containers that precede the named one, and requires them to succeed.
func (p *Pod) RunInitBefore(name string) {
	p.t.Helper()
	for _, container := range p.pod.Spec.InitContainers {
		if container.Name == name {
			return
		}
		require.Zero(p.t, p.Run(container.Name), "exit status of %s", container.Name)
	}
	p.t.Fatalf("pod %s has no init container %s", p.pod.Name, name)
}

// runtimeMounts are what a container runtime gives every container.
func (p *Pod) runtimeMounts(container corev1.Container) []mount {
	terminationLog := filepath.Join(p.t.TempDir(), "termination-log")
	require.NoError(p.t, os.WriteFile(terminationLog, nil, 0o666))
	return []mount{
		{Source: os.DevNull, Target: "/dev/null"},
		{Source: terminationLog, Target: container.TerminationMessagePath},
		{Source: filepath.Join(p.host, "proc"), Target: "/proc", ReadOnly: true},
		{Source: filepath.Join(p.host, "sys"), Target: "/sys", ReadOnly: true},
	}
}

func hasReadOnlyRoot(container corev1.Container) bool {
	security := container.SecurityContext
	return security != nil && security.ReadOnlyRootFilesystem != nil && *security.ReadOnlyRootFilesystem
}
