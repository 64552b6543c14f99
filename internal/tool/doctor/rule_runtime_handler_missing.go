package doctor

import "github.com/gpuloom/gpuloom/internal/tool/finding"

// runtimeHandlerMissing is a RuntimeClass that names a handler which the node's runtime lacks.
var runtimeHandlerMissing = rule{id: "runtime-handler-missing", link: func(c *chain) *finding.Finding {
	for _, t := range c.troubles() {
		// containerd's words, and CRI-O's.
		if !t.says("no runtime for", "runtime handler") {
			continue
		}
		fix := "Install NVIDIA's container toolkit on the host and add its handler to the runtime; 'gpuloom host' says how."
		if c.runs(toolkit) {
			fix = "The toolkit pod wrote a file that this runtime does not read. Name the right runtime (in a spec: runtime), and delete that pod."
		}
		return report(finding.Error, fix, "the container runtime has no handler for NVIDIA, so %s", t.describe())
	}
	return nil
}}
