package check

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var tooOldForDRA = rule{id: "too-old-for-dra", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if !g.getsNVIDIAPlugin() || g.plugin.component != model.NVIDIADRA {
		return nil
	}
	const fix = "upgrade the node, or write `allocation: devicePlugin`"
	kubelet := g.Status.NodeInfo.KubeletVersion
	if g.kubeletBefore("1.34") {
		return finding.New(finding.Error, fix, "DRA needs Kubernetes 1.34, and the kubelet is %s", kubelet)
	}
	if g.OS.VersionID != "" && !g.pool.DRAWorksOn(g.OS.VersionID) {
		return finding.New(finding.Error, fix, "DRA cannot find the driver on %s", g.OS)
	}
	if g.kubeletBefore("1.34.2") {
		return finding.New(finding.Warning, fix, "NVIDIA supports DRA from Kubernetes 1.34.2, and the kubelet is %s", kubelet)
	}
	return nil
}}
