package placement_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/placement"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
)

func podsOf(t *testing.T, spec string, component *model.Component) (pods []*placement.Pod) {
	for _, w := range stacktest.Render(t, spec).Read().Workloads {
		if model.ComponentOf(w.Pod()) == component {
			pods = append(pods, placement.OfDaemonSet(&w.Spec.Template))
		}
	}
	require.NotEmpty(t, pods)
	return pods
}

func TestEachCauseIsToldApart(t *testing.T) {
	ubuntu := stacktest.OS("ubuntu", "24.04")
	for _, c := range []struct {
		spec   string
		traits []string
		cause  placement.Cause
		says   string
	}{
		{"nvidia: {}", []string{ubuntu}, placement.Label, model.NVIDIA.Present},
		{"nvidia: {detect: {card: t4}}", []string{ubuntu, "card=a10"}, placement.OwnLabel, `it needs card=t4, and the node has "a10"`},
		{"nvidia: {}, nodeSelector: {rack: a}", []string{ubuntu, stacktest.NVIDIA}, placement.Choice, "it needs rack=a, and the node has no such label"},
		{"nvidia: {}", []string{stacktest.OS("rhel", "9.6"), stacktest.NVIDIA}, placement.OtherOS, `"rhel"`},
		{"nvidia: {}", []string{ubuntu, stacktest.NVIDIA, model.NVIDIAPlugin.SwitchLabel() + "=paused-for-driver-upgrade"}, placement.Pause, "paused-for"},
		{"nvidia: {}, tolerations: []", []string{ubuntu, stacktest.NVIDIA, "dedicated:NoSchedule"}, placement.Taint, "taint dedicated"},
	} {
		_, reasons := placement.Why(podsOf(t, "profile: ubuntu, "+c.spec, model.NVIDIAPlugin), stacktest.Node(c.traits...))
		require.Len(t, reasons, 1, c.says)
		assert.Equal(t, c.cause, reasons[0].Cause, c.says)
		assert.Contains(t, reasons.String(), c.says)
	}
}

func TestTheReasonIsThatOfTheNodesOwnPool(t *testing.T) {
	pods := podsOf(t, "profile: ubuntu, nvidia: {}, pools: [{name: a, profile: rhel}]", model.NVIDIAPlugin)
	_, reasons := placement.Why(pods, stacktest.Node(stacktest.OS("ubuntu", "24.04"), stacktest.NVIDIA, "gpuloom.dev/pool=a"))
	require.Len(t, reasons, 1)
	assert.Equal(t, placement.OtherOS, reasons[0].Cause)
}

func TestOnlyADaemonSetsPodGoesToACordonedNode(t *testing.T) {
	cordoned, template := stacktest.Node(corev1.TaintNodeUnschedulable+":NoSchedule"), &corev1.PodTemplateSpec{}
	assert.True(t, placement.OfDaemonSet(template).Fits(cordoned))
	assert.False(t, placement.Of(&template.Spec).Fits(cordoned))
}
