package check

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// wrongRuntime ignores a difference that changes nothing, such as that between k3s and RKE2.
var wrongRuntime = rule{id: "wrong-runtime", gpu: func(f *forecast, g *gpu) *finding.Finding {
	name, planned := g.Runtime(), g.pool.Runtime
	if !g.getsNVIDIAPlugin() || name == "" || name == planned.Name {
		return nil
	}
	actual, fix := catalog.Runtimes.Get(name), "write `runtime: "+name+"`, in a pool if other nodes differ"
	if actual == nil {
		actual, fix = &spec.Runtime{}, "move the node to containerd or CRI-O, or install the toolkit on the host"
	}
	switch {
	case g.gets(model.NVIDIAToolkit) != nil && (actual.Engine != planned.Engine || actual.Socket != planned.Socket):
		return finding.New(finding.Error, fix, "the node runs %s, and the toolkit will configure %s", name, planned.Name)
	case planned.OwnsRuntimeClass && !actual.OwnsRuntimeClass:
		return finding.New(finding.Error, fix, "the node runs %s, and the spec counts on %s for the RuntimeClass nvidia", name, planned.Name)
	case actual.OwnsRuntimeClass && f.Has("RuntimeClass", names.RuntimeClass):
		return finding.New(finding.Warning, fix, "the node runs %s, which owns the RuntimeClass nvidia that the stack also renders", name)
	}
	return nil
}}
