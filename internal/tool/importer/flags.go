package importer

import (
	"fmt"
	"slices"
	"strings"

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
	im.carryKnownFlags(program, plainFlags[program], flags)
}

func (im *importer) carryKnownFlags(program *model.Component, known []string, flags []*node) {
	flags = lists.Where(flags, func(flag *node) bool {
		return flag.unsettled() && slices.Contains(known, flag.key) && !placeholder().MatchString(flag.value)
	})
	if len(flags) == 0 || !im.runs(program) {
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
	im.carryPatch(flags[0], patchOf(program, patch))
}
