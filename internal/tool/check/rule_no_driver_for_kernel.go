package check

import (
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var noDriverForKernel = rule{id: "no-driver-for-kernel", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	why := g.noDriver.On(names.KernelRelease)
	if len(why) == 0 || len(why) < len(g.noDriver) {
		return nil
	}
	return finding.New(finding.Error, "add the node's kernel to nvidia.driver.kernels, or remove that key to compile on the node",
		"no precompiled driver serves the node's kernel; the closest match is kept off because %s", why)
}}
