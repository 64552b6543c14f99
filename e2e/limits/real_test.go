package limits

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// node is a GPU node of 19 kB, with NFD's labels and the 50 images that a kubelet lists.
var node = `apiVersion: v1
kind: Node
metadata:
  name: NAME
  annotations:
    nfd.node.kubernetes.io/feature-labels: ` + repeat(120, "cpu-cpuid.FEATURE%[1]d,") + `
  labels:
    kubernetes.io/hostname: NAME
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    nvidia.com/gpu.present: "true"
    feature.node.kubernetes.io/system-os_release.ID: rhel
    feature.node.kubernetes.io/system-os_release.VERSION_ID: "9.6"
    feature.node.kubernetes.io/system-os_release.VERSION_ID.major: "9"
` + repeat(120, "    feature.node.kubernetes.io/cpu-cpuid.FEATURE%[1]d: \"true\"\n") + `status:
  images:
` + repeat(50, "  - names:\n    - registry.example.com/team/image-%[1]d@sha256:%064[1]d\n    - registry.example.com/team/image-%[1]d:v1\n    sizeBytes: 123456789\n")

var deployment = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: NAME
spec:
  template:
    spec:
      runtimeClassName: nvidia
      containers:
      - name: server
        image: registry.example.com/team/server:v1
        resources: {limits: {nvidia.com/gpu: 1}}
        env:
` + repeat(60, "        - name: SETTING_NUMBER_%d\n          value: the-value-of-setting-%d\n")

// crd is as large as an operator's, at 0.5 MB.
var crd = `apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: NAME.example.com
spec:
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        properties:
` + repeat(2_500, "          field%[1]d:\n            description: |-\n              Says which thing is meant, if there is one. It may be left out, in which\n              case the default of the cluster applies.\n            type: string\n")

func copies(count int, text, gap string) string {
	all := make([]string, count)
	for i := range all {
		all[i] = strings.ReplaceAll(text, "NAME", fmt.Sprint("n", i))
	}
	return strings.Join(all, gap)
}

func list(count int, document string) string {
	return "apiVersion: v1\nitems:\n" + copies(count, asItem(document), "") + "kind: List\n"
}

func pools(count int) string {
	text := head + "  intel: {}\n  amd: {}\n  pools:\n"
	for i := range count {
		text += fmt.Sprintf("  - {name: p%d, nvidia: {driver: {version: 580.1.%[1]d, rdma: true}, sharing: {replicas: %d}, metrics: {enabled: true}}}\n", i, 2+i)
	}
	return text
}

// load is a run that must succeed. Its input is made only when it is needed.
type load struct {
	name string
	call func() call
}

func realUse(t testing.TB) []load {
	check := "check " + file(t, head)
	rendered := func() string {
		dir := t.TempDir()
		state, stderr := run("render - -o "+dir, pools(250)).capped(t, 60, 2048)
		require.Zero(t, state.ExitCode(), stderr)
		return dir
	}
	return []load{
		{"5,000 nodes", func() call { return run(check+" --nodes -", list(5_000, node)) }},
		{"3,000 workloads in a list", func() call { return run(check+" --workloads -", list(3_000, deployment)) }},
		{"3,000 workloads in files", func() call { return run(check+" --workloads "+directory(t, 3_000, deployment), "") }},
		{"render of 250 pools over itself", func() call { return run("render - -o "+rendered(), pools(250)) }},
		{"diff of 250 pools", func() call { return run("diff "+rendered()+" -", pools(249)) }},
		{"function with 40 CRDs and 1,000 workloads", func() call {
			return run("", functionHead+copies(40, asItem(crd), "")+copies(1_000, asItem(deployment), ""))
		}},
	}
}

func TestRealUseIsWithinTheLimits(t *testing.T) {
	for _, l := range realUse(t) {
		t.Run(l.name, func(t *testing.T) {
			state, stderr := l.call().capped(t, 60, 1024)
			assert.Zero(t, state.ExitCode(), stderr)
		})
	}
}
