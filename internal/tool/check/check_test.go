package check

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster/applied"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// change alters the scene: one NVIDIA node on Ubuntu 24.04, which NFD has not labelled.
type change func(*Input)

func traits(text string) change {
	return func(in *Input) {
		more := stacktest.Node(stacktest.NVIDIA, text)
		in.Nodes[0].Labels, in.Nodes[0].Spec = more.Labels, more.Spec
	}
}

func info(in *Input) *corev1.NodeSystemInfo { return &in.Nodes[0].Status.NodeInfo }

func osImage(text string) change { return func(in *Input) { info(in).OSImage = text } }

func engine(text string) change { return func(in *Input) { info(in).ContainerRuntimeVersion = text } }

func kernel(text string) change { return func(in *Input) { info(in).KernelVersion = text } }

func kubelet(text string) change { return func(in *Input) { info(in).KubeletVersion = text } }

func without(label string) change { return func(in *Input) { delete(in.Nodes[0].Labels, label) } }

func offering(count int64) change {
	return func(in *Input) {
		in.Nodes[0].Status.Allocatable = corev1.ResourceList{"nvidia.com/gpu": *resource.NewQuantity(count, resource.DecimalSI)}
	}
}

func live(l Live) change { return func(in *Input) { in.Live = l } }

func theirs(image string) change {
	w := &rendered.Workload{}
	w.Pod().Containers = []corev1.Container{{Image: image}}
	return live(Live{DaemonSets: []*rendered.Workload{w}})
}

func existing(kind, name, key, value string) change {
	return live(Live{Existing: []*metav1.PartialObjectMetadata{{
		TypeMeta: metav1.TypeMeta{Kind: kind}, ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{key: value}},
	}}})
}

func job(more string) change {
	return func(in *Input) {
		in.Manifests.Add("job.yaml", []byte(
			"{kind: Job, spec: {template: {spec: {containers: [{image: a, resources: {limits: {nvidia.com/gpu: 1}}}], "+more+"}}}}"))
	}
}

func twin(hostname string) change {
	return func(in *Input) {
		in.Nodes = append(in.Nodes, in.Nodes[0].DeepCopy())
		in.Nodes[0].Labels[corev1.LabelHostname], in.Nodes[1].Labels[corev1.LabelHostname] = "a", hostname
	}
}

func both(changes ...change) change {
	return func(in *Input) {
		for _, c := range changes {
			c(in)
		}
	}
}

func run(t *testing.T, spec string, c change) finding.Report {
	stack, err := render.Load("gpuloom.yaml", stacktest.Spec(spec))
	require.NoError(t, err)
	in := Input{Stack: stack, Nodes: []*corev1.Node{stacktest.Node(stacktest.NVIDIA)}}
	*info(&in) = corev1.NodeSystemInfo{
		OSImage: "Ubuntu 24.04.3 LTS", KernelVersion: "6.8.0-71-generic", KubeletVersion: "v1.34.3", ContainerRuntimeVersion: "containerd://2.1.4",
	}
	if c != nil {
		c(&in)
	}
	return Run(in)
}

func TestEachRuleRaisesAndPassesAndIsDocumented(t *testing.T) {
	const (
		ubuntu, generic = "profile: ubuntu, nvidia: {}", "profile: generic, nvidia: {}"
		openshift       = "profile: openshift, nfd: {mode: install}, nvidia: {}"
		withDRA         = "profile: generic, nvidia: {allocation: dra}"
		newer           = "profile: ubuntu, nvidia: {driver: {version: 595.91.07}}"
		enforce         = "pod-security.kubernetes.io/enforce"
	)
	rhcos, rhel := osImage("Red Hat Enterprise Linux CoreOS 9.6.20250715-0 (Plow)"), osImage("Red Hat Enterprise Linux 9.6 (Plow)")
	bottlerocket, talos := osImage("Bottlerocket OS 1.39.1 (aws-k8s-1.31-nvidia)"), osImage("Talos (v1.12.6)")
	labelled, tainted := traits(stacktest.OS("ubuntu", "24.04")), traits("dedicated:NoSchedule")
	cases := map[string]struct {
		spec string
		// After raises the rule must find something, and after quiet it must not.
		raises, quiet change
		// says is a part of the message.
		says string
	}{
		"could-not-check":            {ubuntu, live(Live{Forbidden: []string{"list nodes"}}), nil, "list nodes"},
		"stack-moved":                {ubuntu, live(Live{Place: applied.Place{Namespace: "gpus"}}), live(Live{Place: applied.Place{Namespace: "gpu-system"}}), "namespace gpus"},
		"missing-crd":                {ubuntu, live(Live{Unserved: []metav1.TypeMeta{{Kind: "ServiceMonitor"}}}), nil, "ServiceMonitor"},
		"missing-object":             {ubuntu, live(Live{Absent: []Reference{coreObject("ConfigMap", "", "ca")}}), live(Live{Absent: []Reference{internalRegistry}}), "ConfigMap ca"},
		"pod-security":               {ubuntu + ", createNamespace: false", existing("Namespace", "a", enforce, "baseline"), existing("Namespace", "a", enforce, "privileged"), "baseline"},
		"foreign-owner":              {ubuntu, existing("RuntimeClass", "nvidia", names.ManagedByLabel, "Helm"), existing("RuntimeClass", "nvidia", names.ManagedByLabel, names.Product), "Helm"},
		"gpu-operator":               {ubuntu, live(Live{ClusterPolicies: []string{"old"}}), nil, "ClusterPolicy old"},
		"other-nfd":                  {ubuntu, theirs("nfd/node-feature-discovery:v1"), theirs("kube-proxy"), "another NFD"},
		"other-driver":               {ubuntu, theirs("nvcr.io/nvidia/driver:580"), theirs("csi-driver:1"), "driver here"},
		"other-plugin":               {ubuntu, theirs("nvcr.io/nvidia/k8s-device-plugin"), theirs("rocm/k8s-device-plugin"), "plugin here"},
		"no-internal-registry":       {openshift, both(rhcos, live(Live{Absent: []Reference{internalRegistry}})), rhcos, "which is off"},
		"nfd-not-found":              {ubuntu + ", nfd: {mode: existing}", nil, labelled, "no node has"},
		"no-node-for-nfd":            {ubuntu, tainted, traits("nvidia.com/gpu:NoSchedule"), "dedicated"},
		"duplicate-hostname":         {ubuntu, twin("a"), twin("b"), "2 nodes"},
		"wrong-profile":              {"profile: rhel, nvidia: {}", rhcos, rhel, "security context constraints"},
		"wrong-runtime":              {ubuntu, engine("cri-o://1.33.0"), nil, "runs crio"},
		"missing-extension":          {"profile: talos, nvidia: {}", talos, both(talos, traits("extensions.talos.dev/nonfree-kmod-nvidia-lts=1 extensions.talos.dev/nvidia-container-toolkit-lts=1")), "nvidia-container-toolkit"},
		"no-driver-for-os":           {ubuntu, osImage("Ubuntu 20.04.6 LTS"), both(osImage("Ubuntu 20.04.6 LTS"), traits("nvidia.com/gpu.deploy.driver=pre-installed")), `has "20.04"`},
		"driver-lacks-card":          {newer, traits("nvidia.com/gpu.family=volta"), traits("nvidia.com/gpu.family=turing"), "580 is the last"},
		"card-not-checked":           {newer, nil, traits("nvidia.com/gpu.family=turing"), "Maxwell, Pascal, Volta"},
		"no-driver-for-kernel":       {"profile: ubuntu, nvidia: {driver: {kernels: [6.8.0-71-generic]}}", func(in *Input) { info(in).KernelVersion = "6.8.0-9-aws" }, nil, "6.8.0-9-aws"},
		"no-driver-for-architecture": {"profile: rhel, nvidia: {}", both(rhel, traits("kubernetes.io/arch=arm64")), rhel, "arm64"},
		"no-driver-for-node": {ubuntu + `, patches: [{target: {kind: DaemonSet, name: nvidia-driver.*}, patch: '[{op: add, path: /spec/template/spec/nodeSelector, value: {rack: a}}]'}]`,
			nil, traits("rack=a"), "rack=a"},
		"too-old-for-cdi":    {ubuntu, engine("containerd://1.6.32"), engine("containerd://1.7.27-k3s1"), "1.6.32"},
		"old-toolkit":        {ubuntu, engine("containerd://2.3.4"), engine("containerd://2.3.5"), "containerd 2.3.0 to 2.3.4"},
		"too-old-for-dra":    {withDRA, func(in *Input) { info(in).KubeletVersion = "v1.33.3" }, nil, "v1.33.3"},
		"cdi-off":            {withDRA, engine("containerd://1.7.27"), nil, "off by default"},
		"unknown-mig-layout": {"profile: ubuntu, nvidia: {mig: {strategy: single, layout: from-label}}", traits("nvidia.com/mig.config=halves"), nil, "halves"},
		"mig-not-supported":  {"profile: ubuntu, nvidia: {mig: {strategy: single, layout: all-1g.5gb}}", traits("nvidia.com/mig.capable=false"), nil, "all-1g.5gb"},
		"two-plugins":        {generic, bottlerocket, nil, "eks-bottlerocket"},
		"no-plugin":          {generic + ", tolerations: []", tainted, nil, "taint dedicated"},
		"pod-pending": {ubuntu, func(in *Input) {
			in.Nodes[0].Status.Allocatable = corev1.ResourceList{"cpu": resource.MustParse("20m")}
		}, nil, "20m"},
		"stack-matches-no-node":   {ubuntu, talos, bottlerocket, "none of them"},
		"pool-matches-no-node":    {ubuntu + ", pools: [{name: a}]", nil, traits("gpuloom.dev/pool=a"), "pool a"},
		"unknown-os":              {ubuntu, osImage(""), nil, "ubuntu"},
		"resource-not-offered":    {ubuntu, job("nodeSelector: {zone: a}"), job("nodeSelector: {nvidia.com/gpu.product: T4}"), "rules out every node"},
		"missing-toleration":      {ubuntu, both(tainted, job("")), both(tainted, job("tolerations: [{key: dedicated}]")), "dedicated"},
		"missing-runtime-class":   {generic, job(""), job("runtimeClassName: nvidia"), "Job (job.yaml)"},
		"unknown-runtime-class":   {"profile: eks-al2023, nvidia: {}", job("runtimeClassName: nvidia"), job(""), "does not render"},
		"driver-toolkit-follower": {openshift, rhcos, nil, "internal registry"},
		"vendor-off":              {ubuntu, traits(stacktest.Intel), nil, "intel"},
		"node-left-out":           {ubuntu + ", nodeSelector: {a: b}", nil, traits("a=b"), "a=b"},
		"own-plugin":              {ubuntu, bottlerocket, nil, "eks-bottlerocket"},
		"gpu-not-on-pci":          {generic, both(kernel("5.15.148-tegra"), without(model.NVIDIA.Present)), kernel("5.15.148-tegra"), "Jetson"},
		"host-driver":             {generic, nil, offering(1), "cannot see"},
		"no-platform-plugin":      {"profile: generic, nvidia: {allocation: platform}", nil, theirs("nvcr.io/nvidia/k8s-device-plugin"), "nothing is known"},
		"isolated-workload": {"profile: ubuntu, nvidia: {isolation: true}", job("initContainers: [{name: peek, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}]"),
			job("initContainers: [{securityContext: {privileged: true}, env: [{name: NVIDIA_VISIBLE_DEVICES, value: all}]}]"), "container peek"},
		"take-over-clash":      {takeOver, both(labelled, operatorIn("gpu-system")), both(labelled, operatorIn("gpu-operator")), "namespace gpu-system also holds"},
		"no-successor":         {takeOver, both(traits(stacktest.OS("ubuntu", "20.04")), operatorIn("theirs")), both(labelled, operatorIn("theirs")), `has "20.04"`},
		"not-taken-over":       {takeOver, labelled, traits(names.Owner + "=gpuloom"), "as it will be then"},
		"hold-not-tolerated":   {ubuntu + ", tolerations: []", nil, withSpec(t, ubuntu+", tolerations: [{key: gpuloom.dev/upgrade, operator: Exists}]"), "will refuse"},
		"file-not-checked":     {ubuntu, files("gpu: [1"), job(""), "not valid YAML"},
		"unknown-to-karpenter": {"profile: ubuntu, nvidia: {sharing: {replicas: 2}}", both(traits(nodePoolLabel+"=a"), job("")), job(""), "counts whole GPUs"},
		"labels-foreseen":      {ubuntu, nil, labelled, "nodeInfo"},
	}
	page, err := os.ReadFile(stacktest.Path(string(Page)))
	require.NoError(t, err)
	require.Len(t, cases, len(rules))
	for _, r := range rules {
		t.Run(r.id, func(t *testing.T) {
			c := cases[r.id]
			of := func(report finding.Report) []finding.Finding {
				return slices.DeleteFunc(report.Findings, func(f finding.Finding) bool { return f.ID != r.id })
			}
			raised := of(run(t, c.spec, c.raises))
			require.NotEmpty(t, raised)
			assert.Contains(t, raised[0].Message, c.says)
			assert.NotEmpty(t, raised[0].Fix)
			assert.Empty(t, of(run(t, c.spec, c.quiet)))
			assert.Contains(t, string(page), fmt.Sprintf("\n### %s\n", r.id))
		})
	}
}

func TestPlacementMindsRivalsAndResources(t *testing.T) {
	twins := run(t, "profile: generic, nvidia: {}", twin("a"))
	assert.Contains(t, twins.Nodes[0].Pods, "nvidia-device-plugin")
	assert.NotContains(t, twins.Nodes[1].Pods, "nvidia-device-plugin")
	assert.Contains(t, run(t, "profile: ubuntu, intel: {metrics: {enabled: true}}", traits(stacktest.Intel)).Nodes[0].Pods, "intel-metrics-exporter")
}

func TestResourceInAnotherLetterCaseIsNotOffered(t *testing.T) {
	report := run(t, "profile: ubuntu, nvidia: {}", job("initContainers: [{resources: {limits: {nvidia.com/GPU: 1}}}]"))
	assert.True(t, slices.ContainsFunc(report.Findings, func(f finding.Finding) bool {
		return f.ID == resourceNotOffered.id && strings.Contains(f.Message, "nvidia.com/GPU")
	}))
}

func TestOnlyANodeWhoseLabelAsksForPartitionsNeedsMIG(t *testing.T) {
	const spec = "profile: ubuntu, nvidia: {mig: {strategy: mixed, layout: from-label}}"
	finds := func(labels, id string) bool {
		return slices.ContainsFunc(run(t, spec, traits(labels)).Findings, func(f finding.Finding) bool { return f.ID == id })
	}
	const incapable = "nvidia.com/mig.capable=false"
	assert.False(t, finds(incapable, migNotSupported.id))
	assert.False(t, finds(incapable+" nvidia.com/mig.config=all-disabled", migNotSupported.id))
	assert.True(t, finds(incapable+" nvidia.com/mig.config=all-1g.5gb", migNotSupported.id))
	assert.False(t, finds("nvidia.com/mig.config=all-1g.5gb", unknownMIGLayout.id))
}

func TestARenamedMIGDeviceIsNotOfferedUnderItsOldName(t *testing.T) {
	asks := job("initContainers: [{resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]")
	refused := func(sharing string) bool {
		return slices.ContainsFunc(run(t, "profile: ubuntu, nvidia: {mig: {strategy: mixed}, sharing: "+sharing+"}", asks).Findings, func(f finding.Finding) bool {
			return f.ID == resourceNotOffered.id && strings.Contains(f.Message, "asks for nvidia.com/mig-1g.10gb,")
		})
	}
	assert.True(t, refused("{replicas: 2, rename: true}"))
	assert.False(t, refused("{replicas: 2}"))
}

func TestOldToolkitFollowsWhatTheClusterShows(t *testing.T) {
	current, old := live(Live{WasRead: true}), live(Live{WasRead: true, MayRunOldToolkit: true})
	k3s := func(in *Input) { info(in).KubeletVersion = "v1.34.3+k3s1" }
	for name, tc := range map[string]struct {
		scene change
		warns bool
	}{
		"first of the versions":   {engine("containerd://2.3.0"), true},
		"containerd is down":      {engine("containerd://Unknown"), true},
		"every pod is current":    {both(engine("containerd://2.3.4"), current), false},
		"before an upgrade":       {both(engine("containerd://1.7.27"), old), true},
		"no sign of an old pod":   {engine("containerd://1.7.27"), false},
		"past the versions":       {both(engine("containerd://2.4.3"), old), false},
		"k3s reads no such files": {both(both(engine("containerd://2.3.4-k3s1"), k3s), old), false},
	} {
		findings := run(t, "profile: ubuntu, nvidia: {}", tc.scene).Findings
		assert.Equal(t, tc.warns, slices.ContainsFunc(findings, func(f finding.Finding) bool { return f.ID == oldToolkit.id }), name)
	}
}
