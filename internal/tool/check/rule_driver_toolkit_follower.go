package check

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var driverToolkitFollower = rule{id: "driver-toolkit-follower", gpu: func(f *forecast, g *gpu) *finding.Finding {
	if !f.followsDriverToolkit(g) {
		return nil
	}
	return finding.New(finding.Info, "to avoid both risks, pin build "+cmp.Or(g.OS.Build, "OSTREE_VERSION")+" in nvidia.driver.toolkitImages, as `gpuloom init --cluster` does",
		"the driver follows the cluster's Driver Toolkit: it needs the internal registry and its account's own pull secret, "+
			"and the node gets no driver if it restarts after the cluster is upgraded but before it is upgraded itself")
}}

func (f *forecast) followsDriverToolkit(g *gpu) bool {
	w, streams := g.gets(model.NVIDIADriver), f.DriverToolkitStreams()
	return g.vendor == model.NVIDIA && w != nil && slices.ContainsFunc(w.Pod().Containers, func(c corev1.Container) bool { return streams[c.Image] })
}
