package doctor

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// runtimeHandlerMissing is a RuntimeClass that names a handler which the node's runtime lacks.
var runtimeHandlerMissing = rule{id: "runtime-handler-missing", link: func(c *chain) *finding.Finding {
	for _, t := range c.troublesAfterDriver() {
		// The first phrase is containerd's, and the second is CRI-O's.
		if !t.says("no runtime for", "runtime handler") {
			continue
		}
		fix := "Install " + c.Vendor.Title + "'s container toolkit on the host and add its handler to the runtime; 'gpuloom host' says how."
		if c.gets(model.InstallsToolkit) {
			fix = "The toolkit pod wrote a file that this runtime does not read. Name the right runtime (in a spec: runtime), and delete that pod."
		}
		return finding.New(finding.Error, fix, "the container runtime has no handler for %s, so %s", c.Vendor.Title, t.describe())
	}
	return nil
}}
