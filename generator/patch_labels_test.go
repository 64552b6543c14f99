package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const (
	podLabels    = "/spec/template/metadata/labels"
	affinity     = "/spec/template/spec/affinity"
	antiAffinity = affinity + "/podAntiAffinity/requiredDuringSchedulingIgnoredDuringExecution"
	nodeTerms    = affinity + "/nodeAffinity/requiredDuringSchedulingIgnoredDuringExecution/nodeSelectorTerms"

	ownPlugin  = "nvidia-device-plugin"
	noManagers = "profile: talos, nvidia: {}"
	migOnly    = "profile: generic, nvidia: {mig: {strategy: single, layout: all-1g.5gb}}"
	ownNodes   = "[{matchExpressions: [{key: mine, operator: Exists}]}]"
)

// operate is an entry of patches with one JSON operation.
func operate(kind, name, op, path, value string) string {
	if value != "" {
		value = ", value: " + value
	}
	return fmt.Sprintf("{target: {kind: %s, name: %s}, patch: %q}", kind, name, "[{op: "+op+", path: "+path+value+"}]")
}

func onDaemonSet(name, op, path, value string) string {
	return operate("DaemonSet", name, op, path, value)
}

func mergeLabel(daemonSet, label string) string {
	return fmt.Sprintf("{patch: %q}", "{kind: DaemonSet, metadata: {name: "+daemonSet+"}, spec: {template: {metadata: {labels: {"+label+"}}}}}")
}

func withPatches(body string, patches ...string) string {
	return body + ", patches: [" + strings.Join(patches, ", ") + "]"
}

func TestPatchMayNotChangeALabelThatIsReliedOn(t *testing.T) {
	const component = "app.kubernetes.io/component"
	in := func(daemonSet string) string { return "spec.patches[0]: DaemonSet " + daemonSet + ": the patch " }
	assertRefusals(t, map[string]string{
		withPatches(patchable, mergeLabel(rhel9Driver, component+": gpu")):            in(rhel9Driver) + "changes its pods' label " + component + ", which the anti-affinity of nvidia-driver selects",
		withPatches(patchable, mergeLabel(rhel9Driver, component+": null")):           in(rhel9Driver) + "changes its pods' label " + component,
		withPatches(patchable, mergeLabel("nfd-worker", component+": nvidia-driver")): in("nfd-worker") + "gives its pods the label " + component + "=nvidia-driver",

		withPatches(patchable, onDaemonSet(ownPlugin, "remove", podLabels+"/gpuloom.dev~1one-per-node", "")):                       in(ownPlugin) + "changes its pods' label gpuloom.dev/one-per-node",
		withPatches("profile: talos, intel: {}", mergeLabel("intel-device-plugin", "gpuloom.dev/one-per-node: a")):                 in("intel-device-plugin") + "changes its pods' label gpuloom.dev/one-per-node",
		withPatches(patchable, mergeLabel("nvidia-gfd", "gpuloom.dev/one-per-node: nvidia-toolkit")):                               in("nvidia-gfd") + "gives its pods the label",
		withPatches(patchable, operate("Deployment", "nfd-gc", "add", podLabels+"/app", "nvidia-device-plugin-daemonset")):         "spec.patches[0]: Deployment nfd-gc: the patch gives its pods the label app=",
		withPatches(patchable, operate("Service", "nvidia-dcgm-exporter", "remove", "/metadata/labels/gpuloom.dev~1workload", "")): "spec.patches: the patches change the labels by which ServiceMonitor nvidia-dcgm-exporter finds Service",

		withPatches(patchable, mergeLabel("nvidia-toolkit", "app: gpu")):     in("nvidia-toolkit") + "changes its pods' label app, by which NVIDIA's",
		withPatches(migOnly, mergeLabel("nvidia-validator", "app: gpu")):     in("nvidia-validator") + "changes its pods' label app",
		withPatches(patchable, mergeLabel("nfd-worker", "app: nvidia-dcgm")): in("nfd-worker") + "gives its pods the label app=nvidia-dcgm",
	})
}

func TestPatchMayNotLetTwoOfAKindShareANode(t *testing.T) {
	cases := map[string]string{}
	for _, name := range []string{rhel9Driver, "nvidia-toolkit", ownPlugin} {
		for _, operation := range [][3]string{
			{"remove", affinity},
			{"replace", affinity, "{}"},
			{"remove", antiAffinity + "/0"},
			{"remove", antiAffinity + "/0/namespaceSelector"},
			{"remove", antiAffinity + "/0/labelSelector"},
			{"add", antiAffinity + "/0/namespaceSelector/matchLabels", "{a: b}"},
			{"add", antiAffinity + "/0/labelSelector/matchLabels/app.kubernetes.io~1part-of", "gpuloom"},
			{"replace", antiAffinity + "/0/labelSelector/matchLabels", "{a: b}"},
			{"replace", antiAffinity + "/0/topologyKey", "rack"},
			{"add", antiAffinity + "/0/matchLabelKeys", "[gpuloom.dev/workload]"},
			{"add", antiAffinity + "/0/mismatchLabelKeys", "[app]"},
			{"add", "/spec/template/spec/nodeName", "a"},
		} {
			cases[withPatches(patchable, onDaemonSet(name, operation[0], operation[1], operation[2]))] =
				"spec.patches[0]: DaemonSet " + name + ": the patch lets two such pods share a node"
		}
	}
	assertRefusals(t, cases)
}

func TestPatchMayNotKeepAPodOnANodeThatAManagerPauses(t *testing.T) {
	const want = "spec.patches[0]: DaemonSet nvidia-gfd: the patch keeps its pods on a node where nvidia.com/gpu.deploy.gpu-feature-discovery"
	assertRefusals(t, map[string]string{
		withPatches(patchable, onDaemonSet("nvidia-gfd", "remove", affinity, "")):                                                       want,
		withPatches(migOnly, onDaemonSet("nvidia-gfd", "replace", nodeTerms, ownNodes)):                                                 want,
		withPatches(patchable, onDaemonSet("nvidia-gfd", "add", nodeTerms+"/-", "{matchExpressions: [{key: mine, operator: Exists}]}")): want,
	})
}

func TestPatchesAreJudgedByWhatTheyLeave(t *testing.T) {
	const component = "app.kubernetes.io/component: "
	harmless, breaks := mergeLabel(rhel9Driver, "team: a"), mergeLabel(rhel9Driver, component+"gpu")
	assert.Equal(t, Render(t, withPatches(patchable, harmless)).YAML(),
		Render(t, withPatches(patchable, breaks, harmless, mergeLabel(rhel9Driver, component+"nvidia-driver"))).YAML())

	const service, relabel = "nvidia-dcgm-exporter", "gpuloom.dev~1workload"
	Render(t, withPatches(patchable,
		operate("Service", service, "replace", "/metadata/labels/"+relabel, "mine"),
		operate("ServiceMonitor", service, "replace", "/spec/selector/matchLabels/"+relabel, "mine")))

	// These two agree, but the pods that already run, and the GPU Operator's, have the old label and term.
	followsLabel := onDaemonSet(rhel9Driver, "replace", antiAffinity+"/0/labelSelector/matchLabels", "{"+component+"gpu}")
	assertRefusals(t, map[string]string{
		withPatches(patchable, harmless, breaks, harmless): "spec.patches[1]: DaemonSet " + rhel9Driver,
		withPatches(patchable, breaks, followsLabel):       "spec.patches[0]: DaemonSet " + rhel9Driver,
	})
}

func TestHarmlessLabelsAndAffinitiesMayBePatched(t *testing.T) {
	for _, c := range []struct{ body, patch string }{
		{patchable, mergeLabel(rhel9Driver, "team: mine")},
		{patchable, mergeLabel(ownPlugin, "app.kubernetes.io/component: mine")},
		{patchable, mergeLabel(ownPlugin, "app.kubernetes.io/name: mine")},
		{patchable, mergeLabel("nfd-worker", "app: mine")},
		{patchable, onDaemonSet(rhel9Driver, "add", "/metadata/labels/app", "mine")},
		{patchable, operate("ServiceMonitor", ".*", "replace", "/spec/selector/matchLabels", "{a: mine}")},
		{patchable, onDaemonSet(ownPlugin, "add", nodeTerms+"/0/matchExpressions/-", "{key: mine, operator: Exists}")},
		{patchable, onDaemonSet(ownPlugin, "replace", nodeTerms, "[{matchExpressions: [{key: nvidia.com/gpu.deploy.device-plugin, operator: In, values: [mine]}]}]")},
		{patchable, onDaemonSet(ownPlugin, "add", antiAffinity+"/0", "{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {a: mine}}}")},
		{patchable, onDaemonSet(rhel9Driver, "replace", antiAffinity+"/0/labelSelector",
			"{matchExpressions: [{key: app.kubernetes.io/component, operator: In, values: [nvidia-driver, mine]}]}")},
		{noManagers, mergeLabel(ownPlugin, "app: mine")},
		{noManagers, onDaemonSet(ownPlugin, "replace", nodeTerms, ownNodes)},
		{migOnly, onDaemonSet("nvidia-validator", "replace", nodeTerms, ownNodes)},
	} {
		assert.Regexp(t, `(?m) mine$`, string(Render(t, withPatches(c.body, c.patch)).YAML()), c.patch)
	}
}
