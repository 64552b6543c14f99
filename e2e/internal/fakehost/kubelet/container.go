package kubelet

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// Container is a container or init container that can be started.
type Container struct {
	// Image is the container's root, without its mounts.
	Image Dir
	// Entrypoint is the image's own, for a container with no command.
	Entrypoint string

	t    testing.TB
	pod  *Pod
	spec *corev1.Container
}

// Container returns a new instance of the named container, with a fresh image.
func (p *Pod) Container(name string) *Container {
	p.t.Helper()
	containers := slices.Concat(p.pod.Spec.InitContainers, p.pod.Spec.Containers)
	i := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == name })
	require.NotEqual(p.t, -1, i, "pod %s has no container %s", p.pod.Name, name)
	return &Container{Image: openDir(p.t, p.t.TempDir()), t: p.t, pod: p, spec: containers[i].DeepCopy()}
}

// ShortenWait lowers WAIT_SECONDS, the one rendered value that a test may change.
func (c *Container) ShortenWait(seconds int) *Container {
	c.t.Helper()
	i := slices.IndexFunc(c.spec.Env, func(v corev1.EnvVar) bool { return v.Name == "WAIT_SECONDS" })
	require.NotEqual(c.t, -1, i, "container %s has no WAIT_SECONDS", c.spec.Name)
	rendered, err := strconv.Atoi(c.spec.Env[i].Value)
	require.NoError(c.t, err)
	require.Less(c.t, seconds, rendered)
	c.spec.Env[i].Value = strconv.Itoa(seconds)
	return c
}

// Start starts the container's command. It is killed when the test ends.
func (c *Container) Start() *Process {
	c.t.Helper()
	command := c.spec.Command
	if len(command) == 0 {
		require.NotEmpty(c.t, c.Entrypoint, "container %s has no command", c.spec.Name)
		command = []string{c.Entrypoint}
	}
	return c.start(slices.Concat(command, c.spec.Args))
}

// Run runs the container's command to its end.
func (c *Container) Run() Result {
	c.t.Helper()
	return c.Start().Wait()
}

// ProbeReadiness runs the container's readiness probe once.
func (c *Container) ProbeReadiness() Result {
	c.t.Helper()
	return c.probe(c.spec.ReadinessProbe)
}

// ProbeStartup runs the container's startup probe once.
func (c *Container) ProbeStartup() Result {
	c.t.Helper()
	return c.probe(c.spec.StartupProbe)
}

// ProbeLiveness runs the container's liveness probe once.
func (c *Container) ProbeLiveness() Result {
	c.t.Helper()
	return c.probe(c.spec.LivenessProbe)
}

func (c *Container) probe(probe *corev1.Probe) Result {
	c.t.Helper()
	require.True(c.t, probe != nil && probe.Exec != nil, "container %s has no such exec probe", c.spec.Name)
	return c.start(probe.Exec.Command).Wait()
}

func (c *Container) start(args []string) *Process {
	c.t.Helper()
	message := filepath.Join(c.t.TempDir(), "termination-log")
	require.NoError(c.t, os.WriteFile(message, nil, 0o644))
	require.NoError(c.t, os.Chmod(message, 0o666))
	p := plan{Mounts: c.mounts(message), User: c.user(), Args: args, Env: c.environment()}
	require.NotRegexp(c.t, `\$[$(]`, strings.Join(slices.Concat(p.Args, p.Env), " "), "$(NAME) is not modelled")
	return launch(c.t, c.pod.pod.Name+"/"+c.spec.Name, c.pod.network, p, message)
}

func (c *Container) security() *corev1.SecurityContext {
	return cmp.Or(c.spec.SecurityContext, &corev1.SecurityContext{})
}

func (c *Container) user() int {
	pod := cmp.Or(c.pod.pod.Spec.SecurityContext, &corev1.PodSecurityContext{})
	return int(*cmp.Or(c.security().RunAsUser, pod.RunAsUser, new(int64)))
}

func (c *Container) mounts(message string) []mount {
	security, host := c.security(), c.pod.node
	mounts := []mount{
		{Source: c.Image.path("/"), Target: "/", ReadOnly: *cmp.Or(security.ReadOnlyRootFilesystem, new(bool))},
		{Source: os.DevNull, Target: "/dev/null"},
		{Source: message, Target: cmp.Or(c.spec.TerminationMessagePath, corev1.TerminationMessagePathDefault)},
		{Source: host.path("sys"), Target: "/sys", ReadOnly: !*cmp.Or(security.Privileged, new(bool))},
		{Source: host.path("proc"), Target: "/proc", ReadOnly: true},
		// The one real part of /proc: the kernel's account of the container's network namespace.
		{Source: "/proc/self/net", Target: "/proc/net", ReadOnly: true},
	}
	// The real kubectl image has no shell.
	if !strings.Contains(c.spec.Image, "/kubectl:") {
		mounts = append(mounts, mount{Source: filepath.Join(programs, "bin"), Target: "/bin", ReadOnly: true})
	}
	for _, m := range c.spec.VolumeMounts {
		mounts = append(mounts, c.pod.resolve(m))
	}
	slices.SortStableFunc(mounts, func(a, b mount) int { return cmp.Compare(a.Target, b.Target) })
	return mounts
}

func (c *Container) environment() []string {
	require.Empty(c.t, c.spec.EnvFrom, "envFrom is not modelled")
	fields := map[string]string{
		"metadata.name":      c.pod.pod.Name,
		"metadata.namespace": c.pod.pod.Namespace,
		"spec.nodeName":      NodeName,
	}
	env := []string{"PATH=" + searchPath}
	for _, variable := range c.spec.Env {
		if from := variable.ValueFrom; from != nil {
			require.NotNil(c.t, from.FieldRef, "only fieldRef is modelled")
			require.Contains(c.t, fields, from.FieldRef.FieldPath, "this field is not modelled")
			variable.Value = fields[from.FieldRef.FieldPath]
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env
}
