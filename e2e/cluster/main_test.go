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
	mps            = "nvidia-mps"
	migManager     = "nvidia-mig-manager"
	exporter       = "nvidia-dcgm-exporter"
	dra            = "nvidia-dra"
	intelPlugin    = "intel-device-plugin"
	intelValidator = "intel-validator"
	intelExporter  = "intel-metrics-exporter"
	amdPlugin      = "amd-device-plugin"
	amdLabeller    = "amd-labeller"
	amdValidator   = "amd-validator"
	amdExporter    = "amd-metrics-exporter"
)

const (
	nvidiaPresent = "nvidia.com/gpu.present"
	intelPresent  = "intel.feature.node.kubernetes.io/gpu"
	amdPresent    = "feature.node.kubernetes.io/amd-gpu"
	poolLabel     = "gpuloom.dev/pool"
	osID          = "feature.node.kubernetes.io/system-os_release.ID"
	osVersion     = "feature.node.kubernetes.io/system-os_release.VERSION_ID"
	osBuild       = "feature.node.kubernetes.io/system-os_release.OSTREE_VERSION"
)

// intelMonitoring is the resource that Intel's plugin offers to its exporter.
const intelMonitoring = "gpu.intel.com/monitoring"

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
	provideCRDs(t, c, s)
	c.Apply(s)
	return c
}
