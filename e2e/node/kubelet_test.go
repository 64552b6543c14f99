package node

import (
	"cmp"
	"fmt"
	"os/exec"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/process"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
)

// node is a cluster of one node, with its control plane on that host too.
type node struct {
	*host
	*controlplane.Cluster
	kubelet *process.Process
}

func (h *host) startNode(cluster *controlplane.Cluster) *node {
	t := h.t
	n := &node{host: h, Cluster: cluster}
	n.serveKubernetesService()
	n.startContainerd()
	if existing("/var/lib/kubelet") == "" { // After a reboot the images are there.
		require.NoError(t, n.ctr("images", "import", imageArchive))
	}
	n.startKubelet()
	t.Cleanup(func() {
		if t.Failed() {
			n.report()
		}
	})
	n.await("the node to be Ready", func() error {
		require.NoError(t, n.kubelet.Running())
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

func (n *node) startKubelet() {
	cmd := exec.Command(project.Program(n.t, "kubelet"),
		"--config="+testdata(n.t, "kubelet.yaml"), "--kubeconfig="+n.Kubeconfig(), "--node-ip="+nodeIP,
		"--root-dir="+cmp.Or(n.layout.kubeletRoot, "/var/lib/kubelet"))
	cmd.Env = []string{n.searchPath()}
	var err error
	n.kubelet, err = process.Start(cmd, "/var/log/kubelet.log")
	require.NoError(n.t, err)
}
