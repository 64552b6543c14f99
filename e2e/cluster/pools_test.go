package cluster

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

// rhelSpec is a RHEL stack's spec with further fields.
func rhelSpec(more string) string {
	return `{profile: rhel, osVersions: ["9"], nfd: {mode: existing}, nvidia: {}, ` + more + `}`
}

func rhelWith(t *testing.T, more string) stack.Stack {
	t.Helper()
	return stack.Inline(t, rhelSpec(more))
}

func TestPoolChangesNeverDoubleAPodOnANode(t *testing.T) {
	t.Parallel()
	plain := []string{driver, toolkit, plugin, gfd, validator}
	for name, tc := range map[string]struct {
		nvidia string
		// pooled is what runs in the pool, and allocator is the one of those that hands out GPUs.
		pooled    []string
		allocator string
	}{
		"MPS": {`sharing: {strategy: mps, replicas: 2}`, []string{driver, toolkit, plugin, gfd, validator, mps}, plugin},
		"DRA": {`allocation: dra`, []string{driver, toolkit, dra, gfd, validator}, dra},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			without := rhelWith(t, "pools: []")
			with := rhelWith(t, `pools: [{name: next, nvidia: {driver: {version: 595.91.07}, toolkit: {mode: container}, `+tc.nvidia+`}}]`)
			c := controlplane.New(t)
			history := c.History()
			c.AddNode("early", rhelGPU, labels{poolLabel: "next"})
			c.AddNode("late", rhelGPU)
			// No pod finishes terminating before RequirePlacement, so each successor meets its predecessor.
			handOver := func(allocator string, want placement, drivers map[string]string) {
				t.Helper()
				for _, component := range []string{driver, toolkit, allocator} {
					c.AwaitRefusal(component, "anti-affinity")
				}
				c.RequirePlacement(want)
				for node, version := range drivers {
					assert.Equal(t, "nvcr.io/nvidia/driver:"+version+"-rhel9", driverImage(t, c.BoundPod(driver, node)), node)
				}
			}
			c.Apply(without)
			c.RequirePlacement(placement{"early": plain, "late": plain})
			bystander := c.BoundPod(driver, "late")

			c.Apply(with)
			handOver(tc.allocator, placement{"early": tc.pooled, "late": plain}, map[string]string{"early": "595.91.07", "late": "580.178.04"})
			assert.Equal(t, bystander.UID, c.BoundPod(driver, "late").UID, "the new pool replaced a driver outside it")

			c.Label("late", labels{poolLabel: "next"})
			c.Label("early", labels{poolLabel: "none"})
			handOver(tc.allocator, placement{"early": plain, "late": tc.pooled}, map[string]string{"early": "580.178.04", "late": "595.91.07"})

			// Until it is pruned, the pool's DaemonSet wants the node too.
			c.Apply(without)
			c.AwaitRefusal(driver, "anti-affinity")
			c.ChangeAsDiffSays(with, rhelSpec("pools: []"))
			handOver(plugin, placement{"early": plain, "late": plain}, map[string]string{"early": "580.178.04", "late": "580.178.04"})

			for _, rivals := range [][]string{{driver}, {toolkit}, {plugin, dra}} {
				assert.Equal(t, map[string]int{"early": 1, "late": 1}, history.Most(rivals...), "most pods of %v at once", rivals)
			}
		})
	}
}

// Without this, the test above would also pass with a history that misses what is over.
func TestHistoryShowsAnOverlapOnceAntiAffinityIsPatchedOut(t *testing.T) {
	t.Parallel()
	c := install(t, rhelWith(t, `pools: [{name: next, nvidia: {allocation: dra}}]`))
	// gpuloom refuses this patch in a spec.
	c.Kubectl(nil, "patch", "--namespace=gpu-system", "daemonset/nvidia-device-plugin", "daemonset/nvidia-dra-next",
		"--type=json", `--patch=[{"op": "remove", "path": "/spec/template/spec/affinity/podAntiAffinity"}]`)
	c.Settle()
	history := c.History()
	c.AddNode("gpu", rhelGPU)
	c.BoundPod(plugin, "gpu")

	c.Label("gpu", labels{poolLabel: "next"})
	c.BoundPod(dra, "gpu")
	c.RequirePlacement(placement{"gpu": {driver, toolkit, dra, gfd, validator}})

	assert.Equal(t, map[string]int{"gpu": 2}, history.Most(plugin, dra))
}
