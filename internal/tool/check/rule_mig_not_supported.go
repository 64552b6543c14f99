package check

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var migNotSupported = rule{id: "mig-not-supported", gpu: func(_ *forecast, g *gpu) *finding.Finding {
	if !g.getsNVIDIAPlugin() || g.gets(model.NVIDIAMIGManager) == nil {
		return nil
	}
	layout, fix := g.pool.NVIDIA.MIG.Layout, "move nvidia.mig into a pool that holds only the nodes whose GPUs support MIG"
	outcome := "fail and the plugin will not start"
	if mig := g.pool.NVIDIA.MIG; mig.FollowsLabel() {
		layout, fix, outcome = g.Labels[names.MIGLayout], "remove the node's label "+names.MIGLayout, "fail"
		if layout == plan.NoMIG {
			return nil
		}
	} else if !mig.Partitions() {
		return nil
	}
	sign := "its label nvidia.com/mig.capable is false"
	if capable := g.Labels["nvidia.com/mig.capable"]; capable != "false" {
		family, _, _ := strings.Cut(g.Labels[corev1.LabelInstanceTypeStable], ".")
		// AWS's families with K80, V100, M60, T4, A10G, L4 and L40S GPUs.
		if capable == "true" || !slices.Contains(strings.Fields("p2 p3 p3dn g3 g3s g4dn g5 g5g g6 g6e g6f gr6 gr6f"), family) {
			return nil
		}
		sign = "it is a " + family + " instance"
	}
	return finding.New(finding.Error, fix, "the node's GPUs cannot be partitioned with MIG (%s), so the layout %s will %s", sign, layout, outcome)
}}
