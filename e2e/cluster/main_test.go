// Package cluster tests gpuloom's output on a real control plane.
package cluster

import (
	"testing"

	"github.com/gpuloom/gpuloom/e2e/internal/controlplane"
	"github.com/gpuloom/gpuloom/e2e/internal/stack"
)

func TestMain(m *testing.M) { controlplane.Main(m) }

type (
	labels    = controlplane.Labels
	placement = controlplane.Placement
)

const (
	worker         = "nfd-worker"
	driver         = "nvidia-driver"
	toolkit        = "nvidia-toolkit"
	plugin         = "nvidia-device-plugin"
	gfd            = "nvidia-gfd"
	validator      = "nvidia-validator"
	intelPlugin    = "intel-device-plugin"
	intelValidator = "intel-validator"
)

const (
	nvidiaPresent = "nvidia.com/gpu.present"
	intelPresent  = "intel.feature.node.kubernetes.io/gpu"
	osID          = "feature.node.kubernetes.io/system-os_release.ID"
	osVersion     = "feature.node.kubernetes.io/system-os_release.VERSION_ID"
	osBuild       = "feature.node.kubernetes.io/system-os_release.OSTREE_VERSION"
)

// The nodes of the listing eks-al2023-mixed.
const (
	eksCPU1          = "ip-10-0-1-10.us-west-2.compute.internal"
	eksCPU2          = "ip-10-0-2-11.us-west-2.compute.internal"
	eksLabelledGPU   = "ip-10-0-1-20.us-west-2.compute.internal"
	eksUnlabelledGPU = "ip-10-0-2-21.us-west-2.compute.internal"
)

// install returns a cluster that has the listings' nodes and has had the stack applied once.
func install(t *testing.T, s stack.Stack, listings ...string) *controlplane.Cluster {
	t.Helper()
	c := controlplane.New(t)
	c.AddNodes(listings...)
	c.Apply(s)
	return c
}
