package cluster

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// provideCRDs does the Prometheus operator's part, but only for a stack that needs it: the others must apply without.
func provideCRDs(t *testing.T, c *controlplane.Cluster, s stack.Stack) {
	t.Helper()
	if !slices.ContainsFunc(s.Objects, func(o stack.Object) bool { return o.GetObjectKind().GroupVersionKind().Kind == "ServiceMonitor" }) {
		return
	}
	crd := "--filename=" + project.Path(t, "e2e", "testdata", "crds", "servicemonitors.yaml")
	c.Kubectl(nil, "create", crd)
	await.Until(t, "the API server to serve ServiceMonitors", func() error {
		conditions, _ := c.Kubectl(nil, "get", crd, "--output=jsonpath={.status}")
		served, _ := c.Kubectl(nil, "api-resources", "--api-group=monitoring.coreos.com", "--output=name")
		if !strings.Contains(conditions, "InitialNamesAccepted") || !strings.Contains(served, "servicemonitors") {
			return errors.New("their CRD is not established")
		}
		return nil
	})
}

// provideRuntimeClass does the part of k3s and RKE2, which own theirs.
func provideRuntimeClass(c *controlplane.Cluster, example string) {
	if example == "k3s" || example == "rke2-proxy" || example == "sles" {
		c.Kubectl([]byte("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: nvidia}\nhandler: nvidia\n"), "create", "--filename=-")
	}
}
