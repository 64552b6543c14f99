package generator_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/generator"
	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/tool/reference"
)

// everyTextField is a set of specs that between them write every string of the schema.
var everyTextField = []string{
	`profile: own, release: 2026-12, runtime: crio, osVersions: ["9.6"], namespace: ns, nodeSelector: {k: v}, nfd: {mode: install},
 tolerations: [{key: k, operator: Equal, value: v, effect: NoSchedule}], poolLabel: l, pools: [{name: p, values: [v], runtime: crio}],
 images: {registry: r.example, pullSecrets: [s], overrides: [{name: busybox, newName: r.example/b, newTag: t}]},
 profiles: [{name: own, extends: rhel, description: d, os: {ids: [rhel], versionPattern: ".*", versionExample: e,
  images: [{pattern: p, id: i, versionID: v, build: b}], extensions: [{name: e, vendor: amd, key: k, versionIDs: v}]}, runtimes: [crio],
  avoidNodes: {k: [w]}, nvidia: {driverModes: [container], toolkitModes: [container], modesReason: r, smiPaths: [/smi], draDriverRoot: /r,
   draOSVersions: ".*", driverToolkit: "r.example/t:t", repoDir: /r, caDir: /c, caCommand: c, subscription: [{hostPath: /h, mountPath: /m, type: File}],
   driverImages: [{tag: rhel9, id: rhel, major: "9", osVersions: ".*", builds: ".*", kernels: k, gpuDirectTag: g, architectures: [a]},
    {tag: rhel8, id: rhel, versionID: "8.1", osVersions: o}]}}],
 nvidia: {detect: {k: v}, allocation: devicePlugin, toolkit: {mode: container},
  update: {strategy: Staged, image: "r.example/g:t", maxParallel: 5%, evictTimeout: 1m, waitForJobs: {selector: a=b, timeout: 1h, then: skip}},
  driver: {mode: container, version: 580.1.2, modules: open, gds: true, parameters: {nvidia: [a=b]}, toolkitImages: {b: "r.example/t:b"},
   build: {proxy: {http: "http://p", https: "http://p", noProxy: h}, caConfigMap: c, repoConfigMap: r, hostSubscription: true}},
  sharing: {strategy: timeSlicing, replicas: 2}, mig: {strategy: mixed, devices: [{profiles: {1g.5gb: 1}}]},
  metrics: {enabled: true, counters: "DCGM_FI_A, gauge, help", serviceMonitor: {labels: {k: v}, interval: 5s}, alerts: {labels: {k: v}}, dashboard: {labels: {k: v}}}}`,
	`profile: ubuntu, nvidia: {mig: {strategy: mixed, layouts: [{name: a, deviceIDs: ["20b0"], devices: [{profiles: {1g.5gb: 1}}]}]}}`,
	`profile: ubuntu, nvidia: {driver: {kernels: [6.8.0-1-aws]}, mig: {layout: all-disabled}},
 amd: {detect: {k: v}, resourceNaming: mixed, metrics: {enabled: true, serviceMonitor: {labels: {k: v}, interval: 5s}, alerts: {labels: {k: v}}, dashboard: {labels: {k: v}}}}`,
	`profile: generic, nfd: {mode: existing}, intel: {detect: {k: v}, sharing: {replicas: 2, policy: packed}, devices: {allow: [56a6]},
  metrics: {enabled: true, serviceMonitor: {labels: {k: v}, interval: 5s}, alerts: {labels: {k: v}}, dashboard: {labels: {k: v}}}}, pools: [{name: p, release: 2026-12.1, profile: ubuntu, osVersions: ["24.04"]}],
 patches: [{patch: "[]", target: {group: apps, version: v1, kind: DaemonSet, name: ".*", namespace: ".*", labelSelector: "!a", annotationSelector: "!a"}}]`,
	`profile: own, osVersions: ["1"], runtime: a, intel: {allocation: dra}, amd: {allocation: dra}, nvidia: {},
 runtimes: [{name: a, engine: containerd, config: /c/c.toml, dropIn: /c/d/d.toml, configTemplate: /c/t.toml, socket: /s/s, ctrProgram: p,
   kubeletRoot: /k, kubeletVersion: v, nodeLabels: {k: v}}],
 profiles: [{name: own, nodeLabels: {k: v}, skipNodes: {s: [v]}, otherPlugins: [{vendor: amd, when: {w: v}, unless: {u: v}}],
  nvidia: {toolkitModes: [container], driverRoot: /r, toolkitDir: /opt/t, noMIGManager: m,
  gpuLabels: {g: v}, platformPlugin: {when: {w: v}, unless: {u: v}, turnOff: t, turnOffVersions: "1"}}}]`,
	`profile: own, runtime: a, nvidia: {}, pools: [{name: p, nvidia: {driver: {mode: container, version: 580.1.2}}}],
 runtimes: [{name: a, engine: containerd, config: /c/c.toml, dropIn: /c/d/d.toml, configInclude: /c/i/i.toml, socket: /s/s}],
 profiles: [{name: own, nvidia: {driverModes: [preinstalled, container], runtimeHandler: h, deviceListStrategy: envvar, deviceIDStrategy: index,
  driverImages: [{tag: t, repository: r.example/d, id: i, major: "1", osVersions: o, mounts: [{hostPath: /h, mountPath: /m, type: File}]}]}}]`,
	`profile: talos, nvidia: {metrics: {enabled: true}}, networkPolicy: {enabled: true, metricsFrom: [m]},
 components: {nvidia-gfd: {priorityClassName: p, labels: {k: v}, annotations: {k: v},
  resources: {requests: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}, limits: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi}},
  env: [{name: A, value: v}, {name: B, valueFrom: {fieldRef: {apiVersion: v1, fieldPath: spec.nodeName}}},
   {name: C, valueFrom: {resourceFieldRef: {containerName: nvidia-gfd, resource: limits.cpu, divisor: 1m}}},
   {name: D, valueFrom: {configMapKeyRef: {name: c, key: k}}}, {name: E, valueFrom: {secretKeyRef: {name: s, key: k}}}]}}`,
	`profile: generic, nfd: {mode: existing}, intel: {devices: {deny: [56a6]}}, images: {digests: {
  "docker.io/` + busybox + `": "` + digest("1") + `", "docker.io/` + intelPlugin + `": "` + digest("2") + `"}}`,
}

const marker = "zqz"

var markedPath = regexp.MustCompile(`(?:ath|mage): .*` + marker)

var hostile = []string{`"` + marker, "'" + marker, "$(" + marker + ")", "${" + marker + "}", "`" + marker + "`", "\n---\n" + marker + ": a", "/../" + marker, "; " + marker}

// eachString calls visit with a function that appends to one string or key of a JSON value, and returns how to undo that.
func eachString(value any, path string, set func(any), visit func(path string, extend func(string) func())) {
	switch v := value.(type) {
	case string:
		visit(path, func(tail string) func() { set(v + tail); return func() { set(v) } })
	case []any:
		for i := range v {
			eachString(v[i], path, func(x any) { v[i] = x }, visit)
		}
	case map[string]any:
		schema, _, _ := reference.Find(path)
		for _, key := range slices.Sorted(maps.Keys(v)) {
			inner := path + "." + key
			if schema.Patterns[reference.AnyKey] != nil {
				inner = path
				visit(path, func(tail string) func() { v[key+tail] = v[key]; return func() { delete(v, key+tail) } })
			}
			if schema.Patterns[reference.AnyKey] != nil && schema.Fields() != nil {
				for name, field := range v[key].(map[string]any) {
					eachString(field, path+"."+name, func(x any) { v[key].(map[string]any)[name] = x }, visit)
				}
				continue
			}
			eachString(v[key], inner, func(x any) { v[key] = x }, visit)
		}
	}
}

func TestHostileTextIsRefusedOrStaysText(t *testing.T) {
	t.Parallel()
	tried := map[string]bool{"spec.extends": true} // A path reaches no output.
	for _, body := range everyTextField {
		clean := Render(t, body)
		var document map[string]any
		require.NoError(t, yaml.Unmarshal(Spec(body), &document))
		eachString(document["spec"], "spec", nil, func(path string, extend func(string) func()) {
			tried[path] = true
			for _, text := range hostile {
				undo := extend(text)
				spec, err := json.Marshal(document)
				require.NoError(t, err)
				undo()
				assertStaysText(t, clean, spec, fmt.Sprintf("%q in %s", text, path))
			}
		})
	}

	var visit func(path string, field *reference.Schema)
	visit = func(path string, field *reference.Schema) {
		for key, inner := range field.Fields() {
			// A pool's vendors are of the top level's types.
			if path != "spec.pools" || inner.Fields() == nil {
				visit(path+"."+key, inner)
			}
		}
		if kind := field.TypeName(); strings.HasSuffix(kind, "string") || strings.Contains(kind, "one of") {
			assert.True(t, tried[path], "no spec above writes %s", path)
		}
	}
	root, _, err := reference.Find("spec")
	require.NoError(t, err)
	visit("spec", root)
}

func assertStaysText(t *testing.T, clean *Stack, spec []byte, what string) {
	stack, err := generator.Parse("", spec)
	if err != nil {
		return
	}
	manifests, err := generator.Render(stack)
	if err != nil {
		return
	}
	assert.Len(t, Objects(t, manifests.YAML()), len(clean.Manifests), what)
	for name, content := range manifests.Files() {
		assert.Equal(t, filepath.Base(name), name, what)
		assert.NotContains(t, name, marker, what)
		assert.False(t, markedPath.Match(content), what)
		// A slash is no shell. The exporter's CSV, a variable's value and an annotation are free text, which no shell reads.
		isFree := strings.HasSuffix(what, "components.env.value") || strings.HasSuffix(what, "components.annotations")
		if !isFree && !strings.Contains(what, "/../") && !strings.HasPrefix(name, "nvidia-dcgm-exporter-config.") {
			assert.NotContains(t, string(content), marker, what)
		}
	}
}
