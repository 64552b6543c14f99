package delivery

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
)

// An object that Flux finds changed at every pass would be written, and alerted on, for ever.
func TestFluxStagedApplyConverges(t *testing.T) {
	for _, example := range []string{"talos-nvidia", "rhel-and-ubuntu", "openshift", "dra", "intel-arc"} {
		t.Run(example, func(t *testing.T) {
			c := controlplane.New(t)
			reconcile := fluxReconciler(t, c, example)
			all := len(rendered(t, example))

			assert.Len(t, reconcile()[ssa.CreatedAction], all)
			c.Settle()
			second := reconcile()
			assert.Len(t, second[ssa.UnchangedAction], all, "changed again: %v", second[ssa.ConfiguredAction])
		})
	}
}

// fluxReconciler returns a function that applies an example as kustomize-controller does, and says what became of each object.
func fluxReconciler(t *testing.T, c *controlplane.Cluster, example string) func() map[ssa.Action][]string {
	config, err := clientcmd.BuildConfigFromFlags("", c.Kubeconfig())
	require.NoError(t, err)
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
	kube, err := client.New(config, client.Options{})
	require.NoError(t, err)
	manager := ssa.NewResourceManager(kube, polling.NewStatusPoller(kube, kube.RESTMapper(), polling.Options{}),
		ssa.Owner{Field: "kustomize-controller", Group: "kustomize.toolkit.fluxcd.io"})
	options := ssa.DefaultApplyOptions()
	options.WaitInterval, options.WaitTimeout = 100*time.Millisecond, await.Patience

	built := fluxBuildExample(t, example)
	return func() map[ssa.Action][]string {
		desired := slices.Collect(maps.Values(objectsOf(t, built)))
		require.NoError(t, normalize.UnstructuredList(desired))
		manager.SetOwnerLabels(desired, "gpu", "flux-system")
		changes, err := manager.ApplyAllStaged(t.Context(), desired, options)
		require.NoError(t, err)
		outcome := map[ssa.Action][]string{}
		for _, change := range changes.Entries {
			outcome[change.Action] = append(outcome[change.Action], change.Subject)
		}
		return outcome
	}
}
