package importer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file has the flags of Intel's and AMD's programs for which the spec has no setting. They become patches.

// plainFlags are those that the release's programs know, and that need no other pod, mount or permission.
var plainFlags = map[*model.Component][]string{
	model.IntelPlugin: {"enable-monitoring", "monitoring-mode", "bypath"},
	model.AMDPlugin:   {"pulse"},
	model.AMDLabeller: strings.Fields("firmware driver-version driver-src-version compute-memory-partition compute-partitioning-supported memory-partitioning-supported"),
}

// flagAt is a flag that a key stands for.
func flagAt(from *node, name, value string) *node {
	return &node{shape: scalar, key: name, value: value, origin: from.origin}
}

// carryFlags settles and carries those of the flags that are plain. Each node has a flag's name as its key.
func (im *importer) carryFlags(program *model.Component, flags ...*node) {
	flags = lists.Where(flags, func(flag *node) bool {
		return flag.unsettled() && slices.Contains(plainFlags[program], flag.key) && !placeholder().MatchString(flag.value)
	})
	if len(flags) == 0 || !im.renders("ServiceAccount", program.Name) {
		return
	}
	// The flags go in the command, so that the patch still holds when a setting changes the arguments. Intel's pod names no command of its own.
	const command = "- {op: add, path: /spec/template/spec/containers/0/command"
	patch := ""
	if program == model.IntelPlugin {
		patch = command + ", value: [/usr/local/bin/intel_gpu_device_plugin]}\n"
	}
	for _, flag := range flags {
		flag.settled = true
		patch += fmt.Sprintf("%s/-, value: %q}\n", command, strings.TrimSuffix("-"+flag.key+"="+flag.value, "=true"))
	}
	im.carry(flags[0], func(s *spec.Stack) { s.Patches = append(s.Patches, patchOf(program, patch)) })
}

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
	if !im.renders("ServiceAccount", model.AMDPlugin.Name) {
		return
	}
	if im.carry(from, func(s *spec.Stack) {
		if s.Patches = append(s.Patches, patchOf(model.AMDPlugin, healthSocketPatch+healthMountPatch)); im.renders("ServiceAccount", model.AMDExporter.Name) {
			s.Patches = append(s.Patches, patchOf(model.AMDExporter, healthSocketPatch))
		}
	}) {
		im.assume("AMD's old plugin stopped offering a GPU that the exporter found faulty. Patches keep that, though they have never run on a GPU. " +
			"The exporter no longer sets the node labels metricsexporter.amd.com.gpu.N.state.")
	}
}
