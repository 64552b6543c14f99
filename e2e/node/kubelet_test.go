package node

import (
	"bytes"
	"fmt"
	"os/exec"
	"testing"
	"text/template"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/process"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// node is a cluster of one node. It exists only on the fake host, so every absolute path here is that host's.
type node struct {
	*controlplane.Cluster
	t                   *testing.T
	containerd, kubelet *process.Process
}

func startNode(t *testing.T, host layout) *node {
	n := &node{Cluster: controlplane.New(t), t: t}
	n.serveKubernetesService()
	n.startContainerd(host)
	n.startKubelet()
	t.Cleanup(func() {
		if t.Failed() {
			n.report()
		}
	})
	n.await("the node to be Ready", func() error {
		live, err := n.Core.Nodes().Get(t.Context(), nodeName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, condition := range live.Status.Conditions {
			if condition.Type == corev1.NodeReady && condition.Status == corev1.ConditionTrue {
				return nil
			}
		}
		return fmt.Errorf("its conditions are %v", live.Status.Conditions)
	})
	return n
}

func (n *node) startContainerd(host layout) {
	var config bytes.Buffer
	require.NoError(n.t, template.Must(template.ParseFiles(n.testdata("containerd.toml"))).Execute(&config, map[string]string{
		"SandboxImage":   sandboxImage,
		"CNIPlugins":     unpacked(n.t, "usr/lib/cni"),
		"CNIConfig":      n.testdata("cni"),
		"DefaultRuntime": host.defaultRuntime,
		"NVIDIARuntime":  host.nvidiaRuntime(),
	}))
	tree{n.t, "/"}.write("/run/containerd.toml", config.Bytes())
	n.containerd = n.start("containerd", unpacked(n.t, "usr/bin/containerd"), "--config=/run/containerd.toml")
	n.await("containerd to answer", func() error { return n.ctr("version") })
	require.NoError(n.t, n.ctr("images", "import", imageArchive))
}

func (n *node) startKubelet() {
	n.kubelet = n.start("kubelet", project.Program(n.t, "kubelet"),
		"--config="+n.testdata("kubelet.yaml"), "--kubeconfig="+n.Kubeconfig(), "--node-ip="+nodeIP)
}

func (n *node) start(name, program string, args ...string) *process.Process {
	cmd := exec.Command(program, args...)
	cmd.Env = []string{"PATH=/usr/bin:" + unpacked(n.t, "usr/bin") + ":" + unpacked(n.t, "usr/sbin")}
	started, err := process.Start(cmd, tree{n.t, "/var/log"}.path(name+".log"))
	require.NoError(n.t, err)
	return started
}

func (n *node) ctr(args ...string) error {
	cmd := exec.CommandContext(n.t.Context(), unpacked(n.t, "usr/bin/ctr"), append([]string{"--namespace=k8s.io"}, args...)...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("ctr %v: %w: %s", args, err, output)
	}
	return nil
}

func (n *node) testdata(name string) string {
	return project.Path(n.t, "e2e", "node", "testdata", name)
}

// await is await.Until with the patience for a chain of pods, and for the kubelet's back-off.
func (n *node) await(what string, check func() error) {
	n.t.Helper()
	const patience, interval = 4 * time.Minute, 250 * time.Millisecond
	start := time.Now()
	for err := check(); err != nil; err = check() {
		for _, server := range []*process.Process{n.containerd, n.kubelet} {
			if server != nil {
				require.NoError(n.t, server.Running())
			}
		}
		if time.Since(start) > patience {
			n.t.Fatalf("gave up waiting for %s: %v", what, err)
		}
		time.Sleep(interval)
	}
	n.t.Logf("waited %.0f s for %s", time.Since(start).Seconds(), what)
}
