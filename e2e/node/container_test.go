package node

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/process"
	"github.com/gpuloom/gpuloom/e2e/internal/rootfs"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// barePod runs a privileged pod with hostPID on a host that has no kubelet. Its containers get the rendered
// command, environment and mounts, and outlive the runtime as real ones do. It takes a second, where a kubelet takes a minute.
type barePod struct {
	*host
	pod     *corev1.Pod
	scripts map[string]string
	dir     string
}

// containerPlan tells a copy of this binary what to become.
type containerPlan struct {
	Hostname  string
	Mounts    []rootfs.Mount
	Args, Env []string
}

// unpackImages leaves the images of one pod where a barePod looks for them.
func unpackImages(t *testing.T, hostRoot string, pod *corev1.Pod) {
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		root := tree{t, filepath.Join(hostRoot, "images", c.Name)}
		root.write("/env", []byte(strings.Join(assemble(t, c.Image, root).Env, "\n")))
	}
}

func podOf(t *testing.T, s stack.Stack, workload string) *corev1.Pod {
	pods := s.Pods()
	i := slices.IndexFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == workload })
	require.NotEqual(t, -1, i, "the stack has no workload %s", workload)
	return pods[i]
}

// newToolkitPod makes a new pod of the toolkit, with a name and emptyDirs of its own.
func (h *host) newToolkitPod(s stack.Stack) *barePod {
	p := &barePod{host: h, pod: podOf(h.t, s, toolkit).DeepCopy(), dir: h.t.TempDir()}
	for _, configMap := range stack.All[*corev1.ConfigMap](s) {
		if configMap.Name == "nvidia-scripts" {
			p.scripts = configMap.Data
		}
	}
	return p
}

// setEnv changes a variable of every container, as a patch would.
func (p *barePod) setEnv(name, value string) *barePod {
	for _, list := range [][]corev1.Container{p.pod.Spec.InitContainers, p.pod.Spec.Containers} {
		for i := range list {
			list[i].Env = append(slices.DeleteFunc(list[i].Env, func(v corev1.EnvVar) bool { return v.Name == name }), corev1.EnvVar{Name: name, Value: value})
		}
	}
	return p
}

func (p *barePod) shortenWaits(seconds int) *barePod {
	return p.setEnv("WAIT_SECONDS", strconv.Itoa(seconds))
}

// container is a started container or probe.
type container struct {
	*process.Process
	host         *host
	log, message string
}

// start runs the init containers, which must pass, and starts the main one.
func (p *barePod) start() *container {
	for _, c := range p.pod.Spec.InitContainers {
		running := p.exec(c, c.Command)
		require.Zero(p.t, running.wait(), running.output())
	}
	return p.restart()
}

// restart starts the main container alone, as the kubelet does after it has ended.
func (p *barePod) restart() *container {
	main := p.pod.Spec.Containers[0]
	require.NoError(p.t, os.RemoveAll("/images/"+main.Name+"/tmp"))
	return p.exec(main, main.Command)
}

// probe runs the readiness probe once, and returns what it said if it failed.
func (p *barePod) probe() error {
	main := p.pod.Spec.Containers[0]
	if running := p.exec(main, main.ReadinessProbe.Exec.Command); running.wait() != 0 {
		return errors.New(running.output())
	}
	return nil
}

func (p *barePod) exec(c corev1.Container, args []string) *container {
	t, image, run := p.t, "/images/"+c.Name, tree{p.t, p.t.TempDir()}
	run.write("message", nil)
	env, err := os.ReadFile(image + "/env")
	require.NoError(t, err)
	plan := containerPlan{Hostname: p.pod.Name + "-" + filepath.Base(p.dir), Args: args, Env: strings.Fields(string(env)), Mounts: []rootfs.Mount{
		{Source: image, Target: "/"},
		{Source: "/proc", Target: "/proc"},
		{Source: "/sys", Target: "/sys"},
		{Source: os.DevNull, Target: os.DevNull},
		{Source: run.path("message"), Target: corev1.TerminationMessagePathDefault},
	}}
	for _, variable := range c.Env {
		require.Nil(t, variable.ValueFrom, "a bare pod has no fields")
		plan.Env = append(plan.Env, variable.Name+"="+variable.Value)
	}
	for _, m := range c.VolumeMounts {
		plan.Mounts = append(plan.Mounts, rootfs.Mount{Source: p.volume(m.Name), Target: m.MountPath, ReadOnly: m.ReadOnly})
	}
	slices.SortStableFunc(plan.Mounts, func(a, b rootfs.Mount) int { return cmp.Compare(a.Target, b.Target) })

	started := &container{host: p.host, log: run.path("log"), message: run.path("message")}
	started.Process, err = process.Start(&exec.Cmd{
		Path: testProgram, Args: []string{containerProgram, string(jsonOf(t, plan))}, Env: plan.Env,
		SysProcAttr: &syscall.SysProcAttr{Cloneflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS, Setpgid: true},
	}, started.log)
	require.NoError(t, err)
	t.Cleanup(func() {
		started.kill()
		if t.Failed() && slices.Equal(args, c.Command) {
			t.Logf("log of %s:\n%s", c.Name, started.Tail())
		}
	})
	return started
}

// volume gives an old pod only the keys that it names, as the kubelet does.
func (p *barePod) volume(name string) string {
	source := p.pod.Spec.Volumes[slices.IndexFunc(p.pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })]
	dir := filepath.Join(p.dir, name)
	if source.HostPath != nil {
		dir = source.HostPath.Path
	}
	require.NoError(p.t, os.MkdirAll(dir, 0o755))
	if source.ConfigMap != nil {
		for _, item := range source.ConfigMap.Items {
			require.Contains(p.t, p.scripts, item.Key)
			if path := filepath.Join(dir, item.Path); existing(path) == "" {
				require.NoError(p.t, os.WriteFile(path, []byte(p.scripts[item.Key]), 0o644))
			}
		}
	}
	return dir
}

// enterContainer returns only if it fails.
func enterContainer(encoded string) error {
	var p containerPlan
	if err := json.Unmarshal([]byte(encoded), &p); err != nil {
		return err
	}
	if err := errors.Join(unix.Sethostname([]byte(p.Hostname)), rootfs.Enter(p.Mounts)); err != nil {
		return err
	}
	return unix.Exec(p.Args[0], p.Args, p.Env)
}

// wait returns the exit status.
func (c *container) wait() int {
	select {
	case <-c.Done():
	case <-c.host.t.Context().Done():
	}
	code, _ := c.ExitCode()
	return code
}

// stop is the kubelet's SIGTERM to the main process.
func (c *container) stop() int {
	require.NoError(c.host.t, syscall.Kill(c.PID(), syscall.SIGTERM))
	defer c.kill()
	return c.wait()
}

// kill ends every process of the container at once.
func (c *container) kill() {
	_ = syscall.Kill(-c.PID(), syscall.SIGKILL) // They may all have ended.
	c.Stop()
}

func (c *container) output() string { return c.host.read(c.log) }

func (c *container) awaitOutput(text string) {
	c.host.t.Helper()
	c.host.await("the words: "+text, func() error {
		ended := c.Running()
		if strings.Contains(c.output(), text) {
			return nil
		}
		require.NoError(c.host.t, ended)
		return errors.New("the container has not said them")
	})
}

// failure waits for the container to fail, and returns its termination message.
func (c *container) failure() string {
	c.host.t.Helper()
	c.host.await("the container to fail", func() error {
		if c.Running() == nil {
			return errors.New("it still runs")
		}
		return nil
	})
	require.Equal(c.host.t, 1, c.wait())
	return c.host.read(c.message)
}

func (h *host) read(path string) string {
	data, err := os.ReadFile(path)
	require.NoError(h.t, err)
	return string(data)
}
