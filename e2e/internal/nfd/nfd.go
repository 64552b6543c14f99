// Package nfd runs the real Node Feature Discovery in the pods of an applied stack.
package nfd

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/process"
	"github.com/gpuloom/gpuloom/e2e/internal/sandbox"
)

// Hosts gives the machine behind each node.
type Hosts map[string]fakehost.Host

// NFD is a running master and its workers.
type NFD struct {
	t       testing.TB
	cluster *controlplane.Cluster
	master  *process.Process
	workers map[string]*process.Process
}

// Start starts nfd-master once its pod is bound.
func Start(t testing.TB, cluster *controlplane.Cluster) *NFD {
	t.Helper()
	n := &NFD{t: t, cluster: cluster, workers: map[string]*process.Process{}}
	n.master = n.start("nfd-master", controlplane.AnyNode, fakehost.Host{})
	return n
}

// StartGC starts nfd-gc.
func (n *NFD) StartGC() {
	n.t.Helper()
	n.start("nfd-gc", controlplane.AnyNode, fakehost.Host{})
}

// Discover starts a worker on each node, in place of any earlier one as after a reboot, and waits until the node
// is labelled with its host's OS version. The master writes all of a node's labels at once.
func (n *NFD) Discover(hosts Hosts) {
	n.t.Helper()
	for node, host := range hosts {
		if earlier := n.workers[node]; earlier != nil {
			earlier.Stop()
		}
		n.workers[node] = n.start("nfd-worker", node, host)
	}
	for node, host := range hosts {
		await.Until(n.t, "NFD to label "+node, func() error {
			require.NoError(n.t, n.master.Running())
			require.NoError(n.t, n.workers[node].Running())
			return n.labelled(node, host.OS)
		})
	}
}

// Features returns the NodeFeature objects, sorted by name.
func (n *NFD) Features() []metav1.PartialObjectMetadata {
	n.t.Helper()
	resource := schema.GroupVersionResource{Group: "nfd.k8s-sigs.io", Version: "v1alpha1", Resource: "nodefeatures"}
	list, err := n.cluster.Metadata.Resource(resource).List(n.t.Context(), metav1.ListOptions{})
	require.NoError(n.t, err)
	return list.Items
}

func (n *NFD) labelled(name string, os fakehost.OS) error {
	node, err := n.cluster.Core.Nodes().Get(n.t.Context(), name, metav1.GetOptions{})
	require.NoError(n.t, err)
	// A listing may come with NFD's labels, but not with the master's record of them.
	if node.Annotations["nfd.node.kubernetes.io/feature-labels"] == "" ||
		node.Labels["feature.node.kubernetes.io/system-os_release.VERSION_ID"] != os.Version {
		return fmt.Errorf("its labels are %v", node.Labels)
	}
	return nil
}

func (n *NFD) start(component, node string, host fakehost.Host) *process.Process {
	n.t.Helper()
	pod := n.cluster.BoundPod(component, node)
	return sandbox.New(n.t, n.cluster, pod, host.Write(n.t)).Start(pod.Spec.Containers[0].Name)
}
