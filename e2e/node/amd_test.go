package node

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

const (
	amdPlugin    = "amd-device-plugin"
	amdLabeller  = "amd-labeller"
	amdValidator = "amd-validator"
)

func TestAMDWithPartitions(t *testing.T) {
	mixed := stack.Inline(t, "{profile: ubuntu, amd: {resourceNaming: mixed}}")
	onNode(t, amdHost, mixed, func(n *node) {
		n.makeRoomForAMDGPU()
		n.Apply(mixed)
		components := []string{amdPlugin, amdLabeller, amdValidator}
		for _, component := range components {
			n.awaitLog(component, "wait-for-driver", "amdgpu has not brought up the GPU")
		}

		n.loadAMDGPU(undivided, inEighths)
		n.awaitAMDOffer(map[string]int64{"amd.com/spx_nps1": 1, "amd.com/cpx_nps4": 8})
		n.awaitLabels(map[string]string{
			"amd.com/gpu.device-id":       "74a1",
			"amd.com/gpu.product-name":    "AMD_Instinct_MI300X_OAM",
			"amd.com/gpu.vram.192G":       "1",
			"amd.com/gpu.vram.24G":        "8",
			"amd.com/gpu.cu-count.304":    "1",
			"amd.com/gpu.cu-count.38":     "8",
			"amd.com/gpu.simd-count.1216": "1",
			"amd.com/gpu.simd-count.152":  "8",
		})
		for _, component := range components {
			assert.Zero(t, restarts(n.awaitReady(component)), "restarts of %s", component)
		}
		assert.ElementsMatch(t, append(drmDevices(0), "kfd"), n.amdDevicesGiven("whole", "amd.com/spx_nps1", 1))
		eighths := []string{"kfd"}
		for partition := range inEighths.partitions {
			eighths = append(eighths, drmDevices(maxPartitions+partition)...)
		}
		given := n.amdDevicesGiven("two-eighths", "amd.com/cpx_nps4", 2)
		assert.Len(t, given, 5)
		assert.Subset(t, eighths, given)

		t.Log("one name cannot serve GPUs that are partitioned differently")
		n.Apply(stack.Inline(t, "{profile: ubuntu, amd: {}}"))
		n.awaitLog(amdPlugin, amdPlugin, "not supported with single strategy")
		n.awaitPod(amdValidator, "to be unready", func(pod *corev1.Pod) error {
			if isReady(pod) {
				return errors.New("it is Ready")
			}
			return nil
		})

		t.Log("the GPUs are partitioned alike, and the pods that looked at them are deleted")
		n.partition(inEighths, inEighths)
		n.deletePods(amdPlugin)
		n.deletePods(amdLabeller)
		n.awaitAMDOffer(map[string]int64{"amd.com/gpu": 16})
		n.awaitLabels(map[string]string{"amd.com/gpu.vram": "24G", "amd.com/gpu.cu-count": "38"})
		assert.Contains(t, n.Labels(nodeName), "amd.com/gpu.vram.192G", "docs/vendors.md says that the labeller leaves this")
		n.awaitReady(amdValidator)
		n.AssertNothingForbidden(amdLabeller)
	})
}

// awaitAMDOffer waits until the node offers just these of AMD's resources.
func (n *node) awaitAMDOffer(want map[string]int64) {
	n.t.Helper()
	n.await(fmt.Sprint("the node to offer ", want), func() error {
		live, err := n.Core.Nodes().Get(n.t.Context(), nodeName, metav1.GetOptions{})
		require.NoError(n.t, err)
		got := map[string]int64{}
		for name, quantity := range live.Status.Allocatable {
			if strings.HasPrefix(string(name), "amd.com/") && !quantity.IsZero() {
				got[string(name)] = quantity.Value()
			}
		}
		if !maps.Equal(want, got) {
			return fmt.Errorf("it offers %v", got)
		}
		return nil
	})
}

var amdDevice = regexp.MustCompile(`\b(kfd|card\d+|renderD\d+)\b`)

// amdDevicesGiven runs an unprivileged pod that asks for a resource, and returns the names of its GPU device nodes.
func (n *node) amdDevicesGiven(name string, kind corev1.ResourceName, count int64) []string {
	n.t.Helper()
	n.startPod(name, corev1.PodSpec{Containers: []corev1.Container{{
		Name:      name,
		Image:     n.awaitReady(amdValidator).Spec.Containers[0].Image, // BusyBox
		Command:   []string{"find", "/dev", "-type", "c"},
		Resources: corev1.ResourceRequirements{Limits: corev1.ResourceList{kind: *resource.NewQuantity(count, resource.DecimalSI)}},
	}}})
	return amdDevice.FindAllString(containerLog(n.awaitSuccess(name), name), -1)
}
