// Package doctor tests `gpuloom doctor` on a real control plane, where the tests play the kubelet.
package doctor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

type nodeLabels = controlplane.Labels

const (
	gpuPresent = "nvidia.com/gpu.present"
	deploy     = "nvidia.com/gpu.deploy."
	osRelease  = "feature.node.kubernetes.io/system-os_release."
)

var rhel9 = nodeLabels{osRelease + "ID": "rhel", osRelease + "VERSION_ID": "9.6", osRelease + "VERSION_ID.major": "9"}

// clinic is a cluster, and a directory to run doctor in.
type clinic struct {
	*controlplane.Cluster
	t   *testing.T
	dir string
}

func newClinic(t *testing.T, listings ...string) *clinic {
	c := &clinic{controlplane.New(t), t, t.TempDir()}
	c.AddNodes(listings...)
	return c
}

// install applies a spec, and leaves it where doctor finds it.
func (c *clinic) install(spec string) {
	c.Apply(stack.Inline(c.t, spec))
	text := "apiVersion: gpuloom.dev/v1alpha1\nkind: GPUStack\nmetadata: {name: gpu}\nspec: " + spec + "\n"
	require.NoError(c.t, os.WriteFile(filepath.Join(c.dir, "gpuloom.yaml"), []byte(text), 0o600))
}

// healthy is a stack that works on the nodes gpu and cpu.
func healthy(t *testing.T, spec string) *clinic {
	c := newClinic(t)
	c.AddNode("gpu", rhel9, nodeLabels{gpuPresent: "true"})
	c.AddNode("cpu", rhel9)
	c.install(spec)
	c.Offer("gpu", "nvidia.com/gpu", 1)
	c.heal()
	return c
}

func (c *clinic) apply(yaml string) { c.Kubectl([]byte(yaml), "apply", "--filename=-") }

func (c *clinic) run(args ...string) (stdout string, status int) {
	c.t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(c.t.Context(), project.Program(c.t, "gpuloom"), append([]string{"doctor", "--kubeconfig", c.Kubeconfig()}, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = c.dir, []string{"HOME=" + c.dir}, &stderr
	output, err := cmd.Output()
	require.NotEmpty(c.t, output, "%v: %s", err, &stderr)
	return string(output), cmd.ProcessState.ExitCode()
}

type result struct{ ID, Severity, Node, Message, Fix string }

type report struct {
	Nodes []struct {
		Name       string
		GPUs, Pods []string
	}
	Findings []result
}

func (c *clinic) doctor(args ...string) (r report) {
	c.t.Helper()
	output, status := c.run(append(args, "--format=json")...)
	require.NoError(c.t, json.Unmarshal([]byte(output), &r))
	failed := slices.ContainsFunc(r.Findings, func(f result) bool { return f.Severity == "error" })
	require.Equal(c.t, map[bool]int{true: 1}[failed], status)
	return r
}

// expect waits for the controllers to get so far that doctor's first findings
// are these. A wanted Message is a part of the real one.
func (c *clinic) expect(want ...result) {
	c.t.Helper()
	await.Until(c.t, fmt.Sprintf("doctor to find %+v", want), func() error {
		got := c.doctor().Findings
		if len(got) >= len(want) && slices.EqualFunc(want, got[:len(want)], func(w, g result) bool {
			return w.ID == g.ID && w.Node == g.Node && cmp.Or(w.Severity, "error") == g.Severity && strings.Contains(g.Message, w.Message)
		}) {
			return nil
		}
		return fmt.Errorf("it finds %+v", got)
	})
	text, _ := c.run()
	c.t.Log("\n" + text)
	assert.NotContains(c.t, text, "\x1b", "colour in a pipe")
	for line := range strings.Lines(text) {
		assert.True(c.t, len(line) <= 81 || len(strings.Fields(line)) == 1, "too wide: %s", line)
	}
}

func (c *clinic) requireHealthy() {
	c.t.Helper()
	require.Empty(c.t, c.doctor().Findings)
}

// job creates a user's pod with no controller.
func (c *clinic) job(name, wants string) {
	c.apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s}, spec: {containers: [{name: main, image: registry.example.com/job,
  env: [{name: USERS_OWN, value: leak-user}], resources: {limits: {%s: 1}}}]}}`, name, wants))
}
