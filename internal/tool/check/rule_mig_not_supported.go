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
	if !g.getsNVIDIAPlugin() {
		return nil
	}
	mig := g.pool.NVIDIA.MIG
	layout, fix, outcome := mig.Layout, "move nvidia.mig into a pool that holds only the nodes whose GPUs support MIG", "will fail and the plugin will not start"
	if label := g.Labels[names.MIGLayout]; label != plan.NoMIG && slices.Contains(mig.Choices(), label) {
		layout, fix, outcome = label, "remove the node's label "+names.MIGLayout, "makes no MIG device"
	} else if !mig.Partitions() || g.gets(model.NVIDIAMIGManager) == nil {
		return nil
	}
	sign := "its label " + names.MIGCapable + " is false"
	if capable := g.Labels[names.MIGCapable]; capable != "false" {
		family, _, _ := strings.Cut(g.Labels[corev1.LabelInstanceTypeStable], ".")
		// AWS's families with K80, V100, M60, T4, A10G, L4 and L40S GPUs.
		if capable == "true" || !slices.Contains(strings.Fields("p2 p3 p3dn g3 g3s g4dn g5 g5g g6 g6e g6f gr6 gr6f"), family) {
			return nil
		}
		sign = "it is a " + family + " instance"
	}
	return finding.New(finding.Error, fix, "the node's GPUs cannot be partitioned with MIG (%s), so the layout %s %s", sign, layout, outcome)
}}
