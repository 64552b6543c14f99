package check

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

const (
	owned    = "profile: ubuntu, nodeSelector: {gpuloom.dev/owner: gpuloom}, "
	beside   = owned + "nfd: {mode: existing}, "
	takeOver = beside + "nvidia: {}"
)

// known has the labels that leave check nothing to foresee or to doubt.
var known = stacktest.OS("ubuntu", "24.04") + " nvidia.com/gpu.family=ampere"

var withNFDsLabels = traits(known)

func withSpec(t *testing.T, spec string) change {
	return func(in *Input) {
		var err error
		in.Stack, err = render.Load("gpuloom.yaml", stacktest.Spec(spec))
		require.NoError(t, err)
	}
}

// operatorIn has the GPU Operator serve the first node.
func operatorIn(namespace string) change {
	return func(in *Input) {
		class := &metav1.PartialObjectMetadata{}
		class.Kind, class.Name = "RuntimeClass", "nvidia"
		class.OwnerReferences = []metav1.OwnerReference{{APIVersion: "nvidia.com/v1", Kind: "ClusterPolicy", Name: "cluster-policy"}}
		in.Live = Live{WasRead: true, ClusterPolicies: []string{"cluster-policy"}, Existing: []*metav1.PartialObjectMetadata{class}}
		for _, c := range []*model.Component{model.NVIDIADriver, model.NVIDIAToolkit, model.NVIDIAPlugin, model.NVIDIAGFD, model.NVIDIAMIGManager} {
			w := &rendered.Workload{}
			w.Kind, w.Namespace, w.Name, w.Spec.Template.Labels = "DaemonSet", namespace, c.App, map[string]string{names.AppLabel: c.App}
			*w.Pod() = corev1.PodSpec{NodeSelector: map[string]string{c.SwitchLabel(): "true"}, Containers: []corev1.Container{{Name: "main"}}}
			in.Live.DaemonSets, in.Nodes[0].Labels[c.SwitchLabel()] = append(in.Live.DaemonSets, w), "true"
		}
	}
}

func verdicts(report finding.Report) string {
	return strings.Join(lists.Map(report.Findings, func(f finding.Finding) string { return string(f.Severity) + " " + f.ID }), ", ")
}

func TestATakeOverIsJudgedAsItWillEnd(t *testing.T) {
	var listed *corev1.Node
	report := run(t, takeOver, both(withNFDsLabels, operatorIn("gpu-operator"), func(in *Input) {
		listed, in.Nodes = in.Nodes[0], append(in.Nodes, stacktest.Node(stacktest.OS("ubuntu", "24.04")))
	}))
	assert.Equal(t, "warning foreign-owner, info gpu-operator, info not-taken-over", verdicts(report))
	assert.Subset(t, report.Nodes[0].Pods, []string{"nvidia-driver", "nvidia-toolkit", "nvidia-device-plugin"})
	assert.Empty(t, report.Nodes[1].Pods)
	assert.NotContains(t, listed.Labels, names.Owner)
}

func TestAPlainStackBesideTheOperatorIsSentToTheTakeOver(t *testing.T) {
	report := run(t, "profile: ubuntu, nfd: {mode: existing}, nvidia: {}", both(withNFDsLabels, operatorIn("gpu-operator")))
	assert.Equal(t, "error foreign-owner, error gpu-operator, error other-driver, error other-plugin", verdicts(report))
	for _, f := range report.Findings {
		assert.Contains(t, f.Fix, names.TakeOverPage)
	}
}

func TestAPluginThatIsNotTheOperatorsStillClashes(t *testing.T) {
	assert.Contains(t, verdicts(run(t, takeOver, both(withNFDsLabels, theirs("nvcr.io/nvidia/k8s-device-plugin")))), "error other-plugin")
}

func TestWhyNoPodWouldReplaceTheOperators(t *testing.T) {
	for spec, want := range map[string]string{
		beside + "nvidia: {driver: {mode: preinstalled}}":                                            "error: the spec leaves the nvidia-driver to the host",
		beside + "nvidia: {driver: {mode: preinstalled}, toolkit: {mode: preinstalled}}":             "error: the spec leaves the nvidia-toolkit to the host",
		beside + "nvidia: {driver: {kernels: [6.8.0-9-aws]}}":                                        "error: it needs feature.node.kubernetes.io/kernel-version.full",
		strings.Replace(takeOver, "gpuloom}", "gpuloom, rack: a}", 1):                                "warning: it needs rack=a",
		takeOver + ", poolLabel: kubernetes.io/os, pools: [{name: linux, nvidia: {enabled: false}}]": "warning: NVIDIA is off in its pool",
	} {
		findings := run(t, spec, both(withNFDsLabels, operatorIn("theirs"))).Findings
		assert.True(t, slices.ContainsFunc(findings, func(f finding.Finding) bool {
			_, why, _ := strings.Cut(f.Message, "refuses the node")
			return f.ID == noSuccessor.id && strings.HasPrefix(string(f.Severity)+why, want)
		}), "%s: %v", spec, findings)
	}
	assert.NotContains(t, verdicts(run(t, beside+"nvidia: {allocation: dra}", both(withNFDsLabels, operatorIn("theirs")))), noSuccessor.id)
}

func TestPartitionsNeedALayoutInTheSpec(t *testing.T) {
	judge := func(spec, layout string) string {
		return verdicts(run(t, spec, both(traits(known+" "+names.MIGLayout+"="+layout), operatorIn("theirs"))))
	}
	assert.Contains(t, judge(takeOver, "all-1g.10gb"), "error no-successor")
	assert.NotContains(t, judge(takeOver, "all-disabled"), noSuccessor.id)
	assert.NotContains(t, judge(beside+"nvidia: {mig: {strategy: single, layout: all-1g.10gb}}", "all-1g.10gb"), noSuccessor.id)
	assert.NotContains(t, judge(beside+"nvidia: {mig: {strategy: single, layout: from-label}}", "all-1g.10gb"), noSuccessor.id)
	assert.Contains(t, judge(beside+"nvidia: {mig: {strategy: single, layout: from-label}}", "their-own"), noSuccessor.id)
}

func TestATakeOverMayInstallNFDOnlyOnceItIsOver(t *testing.T) {
	const spec = owned + "nvidia: {}"
	done := traits(known + " gpuloom.dev/owner=gpuloom")
	for _, scene := range []change{withNFDsLabels, both(done, operatorIn("theirs")), func(in *Input) { in.Nodes = nil }} {
		assert.Contains(t, verdicts(run(t, spec, scene)), "error take-over-clash")
	}
	assert.Empty(t, verdicts(run(t, spec, done)))
}

func TestWhoMustTolerateTheHold(t *testing.T) {
	const none = ", tolerations: []"
	assert.Contains(t, verdicts(run(t, takeOver+none, withNFDsLabels)), "error hold-not-tolerated")
	assert.Equal(t, "warning hold-not-tolerated", verdicts(run(t, "profile: ubuntu, nvidia: {}"+none, withNFDsLabels)))
	for _, spec := range []string{
		"profile: ubuntu, nvidia: {}",
		"profile: generic, nvidia: {}" + none,
		"profile: ubuntu, nvidia: {update: {strategy: RollingUpdate}}" + none,
		"profile: ubuntu, nvidia: {update: {strategy: Staged, image: 'registry.example.com/gpuloom:1'}}" + none,
	} {
		assert.NotContains(t, verdicts(run(t, spec, withNFDsLabels)), holdNotTolerated.id, spec)
	}
}

func TestAHeldNodeIsJudgedAsReleased(t *testing.T) {
	assert.Empty(t, verdicts(run(t, "profile: ubuntu, nvidia: {}", both(traits(known+" gpuloom.dev/upgrade:NoSchedule"), job("")))))
}
