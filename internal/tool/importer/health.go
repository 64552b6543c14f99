package importer

import (
	"fmt"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file keeps the means by which Intel's and AMD's old stacks find a faulty GPU.

const (
	amdHealthSocket   = "/var/lib/amd-metrics-exporter"
	healthSocketPatch = `kind: DaemonSet
metadata: {name: any}
spec:
  template:
    spec:
      volumes: [{name: health-socket, emptyDir: null, hostPath: {path: ` + amdHealthSocket + `, type: DirectoryOrCreate}}]
`
	healthMountPatch = `      containers:
      - name: amd-device-plugin
        volumeMounts: [{name: health-socket, mountPath: ` + amdHealthSocket + `}]
`
)

// keepHealthChecks has AMD's plugin go on asking the exporter which GPUs are faulty, through a socket on the host.
func (im *importer) keepHealthChecks(from *node) {
	if !im.runs(model.AMDPlugin) {
		return
	}
	if im.carry(from, func(s *spec.Stack) {
		if s.Patches = append(s.Patches, patchOf(model.AMDPlugin, healthSocketPatch+healthMountPatch)); im.runs(model.AMDExporter) {
			s.Patches = append(s.Patches, patchOf(model.AMDExporter, healthSocketPatch))
		}
	}) {
		im.assume("AMD's old plugin stopped offering a GPU that the exporter found faulty. Patches keep that, though they have never run on a GPU. " +
			"The exporter no longer sets the node labels metricsexporter.amd.com.gpu.N.state.")
	}
}

// keepTestRunner is for the AMD operator's pod that tests a faulty GPU. It needs only the exporter's socket on the host, so it can outlive the operator.
func (im *importer) keepTestRunner(block *node) {
	if !block.field("enable").isTrue() || !im.runs(model.AMDPlugin) || !im.runs(model.AMDExporter) {
		return
	}
	im.note(block, Kept, "gpuloom has no test runner, but AMD's runs without its operator. The cut-over order says how to keep it. That has never been run.")
	im.firstSteps = append(im.firstSteps, "Save AMD's test runner with `kubectl get daemonsets,serviceaccounts,clusterroles,clusterrolebindings -n NAMESPACE -o name | "+
		"grep -e -test-runner$ | xargs kubectl get -n NAMESPACE -o yaml > test-runner.yaml`, where NAMESPACE is the operator's. In that file, remove each "+
		"ownerReferences, resourceVersion and uid, and any node selector of the DaemonSet that starts with kmm. Keep that namespace and the runner's ConfigMap.")
	im.lastSteps = append(im.lastSteps, "Apply test-runner.yaml, and keep it beside the spec.")
}

const levelZeroPatch = `- {op: add, path: /spec/template/spec/volumes/-, value: {name: level-zero, emptyDir: {}}}
- {op: add, path: /spec/template/spec/containers/0/volumeMounts/-, value: {name: level-zero, mountPath: %[1]s}}
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: level-zero
    image: %[2]q
    securityContext: {privileged: true, readOnlyRootFilesystem: true}
    volumeMounts: [{name: level-zero, mountPath: %[1]s}]
`

var intelHealthFlags = strings.Fields("health-management temp-limit gpu-temp-limit memory-temp-limit")

// keepLevelZero carries the container that Intel's plugin asks for each GPU's health. It returns the flags that the plugin may then have.
func (im *importer) keepLevelZero(p *pod, plugin *container) []string {
	sidecar := lists.First(p.containers, func(c *container) bool { return strings.Contains(c.image, "intel-gpu-levelzero") })
	if plugin.program != model.IntelPlugin || !plugin.flags.field("health-management").isTrue() || sidecar == nil || placeholder().MatchString(sidecar.image) {
		return nil
	}
	patch := patchOf(model.IntelPlugin, fmt.Sprintf(levelZeroPatch, "/var/lib/levelzero", sidecar.image))
	if !im.carryPatch(sidecar.node, patch) {
		return nil
	}
	sidecar.carried = true
	im.assume("Intel's old plugin stopped offering a faulty GPU, with the help of the privileged container " + sidecar.field("name").value + ". " +
		"A patch keeps that container's image, but not its other settings. It has never run on a GPU.")
	return intelHealthFlags
}
