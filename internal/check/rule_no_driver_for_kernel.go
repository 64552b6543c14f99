package check

import (
	"github.com/gpuloom/gpuloom/internal/finding"
	"github.com/gpuloom/gpuloom/internal/names"
)

var noDriverForKernel = rule{id: "no-driver-for-kernel", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	why := g.noDriver.on(names.KernelRelease)
	if len(why) == 0 || len(why) < len(g.noDriver) {
		return nil
	}
	return found(finding.Error, "add the node's kernel to nvidia.driver.kernels, or remove that key to compile on the node",
		"no precompiled driver serves the node's kernel; the closest is kept off because %s", why)
}}
