package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/fakehost"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestDriverPodMadeBeforeItsPullSecretReplacesItself(t *testing.T) {
	t.Parallel()
	const wait, node = "wait-for-pull-secret", "ocp-gpu-0"
	host := fakehost.Host{OS: fakehost.RHCOS419("9.6.20250715-0")}
	c := install(t, stack.Example(t, "openshift"), "openshift-4.19")
	early := c.BoundPod(driver, node)
	// What OpenShift's controller does a moment after the account appears.
	c.Kubectl(nil, "patch", "serviceaccount", driver, "-n", early.Namespace, "-p", `{"imagePullSecrets":[{"name":"nvidia-driver-dockercfg-x"}]}`)

	require.Equal(t, 1, driverPod(t, c, node, host).Run(wait))

	c.Settle()
	require.NotEqual(t, early.UID, c.BoundPod(driver, node).UID)
	assert.Len(t, c.BoundPod(driver, node).Spec.ImagePullSecrets, 1)
	assert.Zero(t, driverPod(t, c, node, host).Run(wait))
	c.AssertNothingForbidden(driver)
}
