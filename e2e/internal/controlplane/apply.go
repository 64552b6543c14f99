package controlplane

import (
	"bytes"
	"os/exec"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/project"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// Kubectl runs kubectl as the administrator, and requires it to succeed.
func (c *Cluster) Kubectl(stdin []byte, args ...string) (stdout, stderr string) {
	c.t.Helper()
	var out, errOut bytes.Buffer
	cmd := exec.CommandContext(c.t.Context(), project.Program(c.t, "kubectl"), args...)
	cmd.Env = c.kubectlEnv()
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(stdin), &out, &errOut
	require.NoError(c.t, cmd.Run(), "kubectl %v:\n%s%s", args, &out, &errOut)
	return out.String(), errOut.String()
}

// kubectlEnv keeps the user's own kubeconfig, kuberc and cache out of it.
func (c *Cluster) kubectlEnv() []string {
	return []string{"KUBECONFIG=" + c.Kubeconfig(), "HOME=" + c.servers.dir}
}

// Apply runs one `kubectl apply`, requires it to print no warning, and returns its report.
func (c *Cluster) Apply(s stack.Stack, flags ...string) string {
	c.t.Helper()
	report, warnings := c.Kubectl(s.YAML, append([]string{"apply", "--filename=-"}, flags...)...)
	require.Empty(c.t, warnings, "kubectl apply warned")
	return report
}

// Versions returns the live resourceVersion of each of the stack's objects, by kind and name.
func (c *Cluster) Versions(s stack.Stack) map[string]string {
	c.t.Helper()
	versions := map[string]string{}
	for _, object := range s.Objects {
		kind := object.GetObjectKind().GroupVersionKind()
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		live, err := c.Metadata.Resource(resource).Namespace(object.GetNamespace()).
			Get(c.t.Context(), object.GetName(), metav1.GetOptions{})
		require.NoError(c.t, err)
		versions[kind.Kind+"/"+object.GetName()] = live.ResourceVersion
	}
	return versions
}
