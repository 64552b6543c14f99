package generator_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

const patchable = `profile: rhel, osVersions: ["9"], nvidia: {sharing: {replicas: 2}, metrics: {enabled: true, serviceMonitor: {}}}`

func patched(target, patch string) string {
	if target != "" {
		target = "target: {" + target + "}, "
	}
	return fmt.Sprintf("%s, patches: [{%spatch: %q}]", patchable, target, patch)
}

func podPatch(daemonSet, pod string) string {
	return patched("", "{kind: DaemonSet, metadata: {name: "+daemonSet+"}, spec: {template: {spec: {"+pod+"}}}}")
}

func TestExamplePatchesSetResourcesAndEnv(t *testing.T) {
	stack := Example(t, "patches")
	plugin := stack.Container("nvidia-device-plugin", "nvidia-device-plugin")
	assert.Equal(t, "256Mi", plugin.Resources.Limits.Memory().String())
	assert.Equal(t, "64Mi", plugin.Resources.Requests.Memory().String())
	assert.Equal(t, "proxy", stack.Container(rhel9Driver, "nvidia-driver").Env[0].ValueFrom.SecretKeyRef.Name)
}

func TestPatchThatChangesNothingKeepsEveryObject(t *testing.T) {
	assert.Equal(t, Objects(t, Render(t, patchable).YAML()),
		Objects(t, Render(t, patched("name: .*", "{kind: Any, metadata: {name: any, labels: {app.kubernetes.io/part-of: gpuloom}}}")).YAML()))
}

func TestPatchKeepsInitContainersInOrder(t *testing.T) {
	stack := Render(t, podPatch(rhel9Driver, "initContainers: [{name: driver-manager, env: [{name: A, value: b}]}, {name: mine, image: a}]"))
	assert.Equal(t, []string{"mine", "copy-shell", "prepare-node", "driver-manager"}, containerNames(stack.Pod(rhel9Driver).InitContainers))
}

func TestHashesAreTakenAfterPatches(t *testing.T) {
	plain := Render(t, patchable)
	checksum := func(s *Stack) string { return s.Templates()["nvidia-gfd"].Annotations["gpuloom.dev/config-checksum"] }
	assert.NotEqual(t, checksum(plain), checksum(Render(t, patched("", "{kind: ConfigMap, metadata: {name: nvidia-gfd-config}, data: {config.yaml: a}}"))))

	digest := func(s *Stack) string { return s.Env(rhel9Driver, "driver-manager")["DRIVER_CONFIG_DIGEST"] }
	assert.NotEqual(t, digest(plain), digest(Render(t, podPatch(rhel9Driver, "containers: [{name: nvidia-driver, image: other}]"))))
	assert.Equal(t, digest(plain), digest(Render(t, podPatch(rhel9Driver, "containers: [{name: nvidia-driver, resources: {limits: {cpu: 4}}}]"))))
}

func TestPatchMayReferToTheUsersObjects(t *testing.T) {
	stack := Render(t, podPatch("nvidia-gfd", "runtimeClassName: mine, volumes: [{name: mine, configMap: {name: mine}}]"))
	assert.Equal(t, new("mine"), stack.Pod("nvidia-gfd").RuntimeClassName)
}

func TestPatchMayDeleteAWorkload(t *testing.T) {
	assert.NotContains(t, Render(t, patched("", "{$patch: delete, kind: DaemonSet, metadata: {name: nvidia-gfd}}")).Names("DaemonSet"), "nvidia-gfd")
}

func TestJSONPatchReachesAnyKind(t *testing.T) {
	stack := Render(t, patched("kind: ServiceMonitor", "- {op: add, path: /spec/sampleLimit, value: 100000000}"))
	assert.Contains(t, string(stack.YAML()), "\n  sampleLimit: 100000000\n")
	stack = Render(t, patched("kind: Service", `[{"op": "add", "path": "/metadata/annotations", "value": {"a": "b"}}]`))
	assert.Equal(t, map[string]string{"a": "b"}, Get[corev1.Service](stack, "Service", "nvidia-dcgm-exporter").Annotations)
}

func TestRefusedPatches(t *testing.T) {
	const at, gfd = "spec.patches[0]: ", "kind: DaemonSet, name: nvidia-gfd"
	const inGFD = at + "DaemonSet nvidia-gfd: "
	assertRefusals(t, map[string]string{
		podPatch("nvidia-gdf", "hostPID: true"): at + "matches nothing; check its target against the rendered DaemonSets: nfd-worker, ",
		patched("kind: Daemonset", "[]"):        at + `matches nothing, as no Daemonset is rendered; did you mean "DaemonSet"?`,
		patched("labelSelector: a=b", "[]"):     at + "matches nothing",
		patched(`name: "("`, "[]"):              at + "bad target",
		patched("", ""):                         at + "the patch is empty",
		patched("", "[]"):                       at + "a JSON patch is one list of operations, and needs a target",
		patched(gfd, "spec: {}"):                at + "not a patch",
		patched(gfd, "a: &a [*a]"):              at + "aliases contain themselves",
		patched(gfd, strings.Repeat("- {op: copy, from: /spec, path: /spec/a}\n", 11)): at + "more than the limit of 10 copy operations",

		podPatch("nvidia-gfd", "hostPid: true"):                                                        inGFD + `unknown field "spec.template.spec.hostPid"`,
		podPatch("nvidia-gfd", "containers: [{name: gfd, env: [{name: A, value: b}]}]"):                inGFD + `the patch adds a container "gfd" with no image; its containers are [nvidia-gfd]`,
		podPatch("nvidia-gfd", "containers: [{name: nvidia-gfd, env: [{name: NODE_NAME, value: a}]}]"): inGFD + "container nvidia-gfd: NODE_NAME now has both",
		podPatch("nvidia-gfd", "containers: [{name: nvidia-gfd, resources: {limits: {memroy: 1Gi}}}]"): inGFD + `container nvidia-gfd: no resource "memroy"; did you mean "memory"?`,
		podPatch("nvidia-gfd", "containers: [{name: nvidia-gfd, resources: {limits: {memory: 1Mi}}}]"): inGFD + "container nvidia-gfd: it requests 64Mi of memory, above its limit",
		patched(gfd, "- {op: append, path: /a}"):                                                       inGFD + "Unexpected kind: append; write an op of",
		patched(gfd, "- {op: remove, path: /spec/nothing}"):                                            inGFD + "error in remove for path",
		patched(gfd, "- {op: replace, path: /metadata/name, value: other}"):                            inGFD + "the patch changes its name",
		patched(gfd, "- {op: add, path: /spec/selector/matchLabels/a, value: b}"):                      inGFD + "the patch changes its selector",
		patched(gfd, "- {op: remove, path: /spec/template/metadata/labels}"):                           inGFD + "the patch changes its selector",
		patched(gfd, "- {op: remove, path: /metadata/labels}"):                                         inGFD + "the patch changes the label app.kubernetes.io/part-of",

		patched("", "{$patch: delete, kind: ConfigMap, metadata: {name: nvidia-gfd-config}}"):                "spec.patches: the patches delete ConfigMap nvidia-gfd-config, which DaemonSet nvidia-gfd needs",
		podPatch("nvidia-gfd", "containers: [{name: nvidia-gfd, volumeMounts: [{name: a, mountPath: /a}]}]"): "spec.patches: DaemonSet nvidia-gfd mounts a volume a that it does not have",
	})
}
