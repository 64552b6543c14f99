package plan

import (
	"strings"

	"k8s.io/utils/ptr"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
)

var (
	// GPUResource is what NVIDIA's device plugin calls a whole GPU.
	GPUResource = string(model.NVIDIA.WholeGPUs()[0])
	// migPrefix starts the plugin's names for MIG devices, under the strategy mixed.
	migPrefix = string(model.NVIDIA.Resource(model.NVIDIA.Parts[0]))
)

// maxReplicas keeps a full node's list of devices within one message to the kubelet.
const maxReplicas = 1000

// Sharing is the plan for sharing NVIDIA GPUs.
type Sharing struct {
	MPS                        bool
	Replicas                   int
	Rename                     bool
	FailRequestsGreaterThanOne bool
}

// MPS reports whether GPUs are shared through MPS.
func (n *NVIDIA) MPS() bool { return n.Sharing != nil && n.Sharing.MPS }

// Findable lists every resource that the plugin may find on a node, before sharing renames any.
func (n *NVIDIA) Findable() []string {
	resources := []string{GPUResource}
	if n.MIG.Strategy == "mixed" {
		for _, profile := range n.MIG.Profiles {
			resources = append(resources, migPrefix+strings.ReplaceAll(profile, "+", "."))
		}
	}
	return resources
}

// Offered is the name under which the plugin offers one of its resources.
func (n *NVIDIA) Offered(resource string) string {
	if n.Sharing != nil && n.Sharing.Rename {
		return resource + ".shared"
	}
	return resource
}

func (p poolPlanner) sharing(s spec.Sharing, mig MIG) *Sharing {
	if s == (spec.Sharing{}) {
		return nil
	}
	mps := s.Strategy == "mps"
	sharing := &Sharing{MPS: mps, Replicas: ptr.Deref(s.Replicas, 0), Rename: s.Rename, FailRequestsGreaterThanOne: ptr.Deref(s.FailRequestsGreaterThanOne, mps)}

	const mpsClients, mpsClientsBeforeTuring = 48, 16
	switch field := p.at("nvidia.sharing.replicas"); {
	case s.Replicas == nil:
		p.Errorf(field, "missing; write how many containers may share a GPU")
	case sharing.Replicas < 2 || sharing.Replicas > maxReplicas:
		p.Errorf(field, "found %d; write from 2 to %d, or `sharing: {}` for no sharing", sharing.Replicas, maxReplicas)
	case mps && sharing.Replicas > mpsClients:
		p.Errorf(field, "MPS serves at most %d containers; write fewer, or `strategy: timeSlicing`", mpsClients)
	case mps && sharing.Replicas > mpsClientsBeforeTuring:
		p.Warnf(field, "on GPUs older than Turing, MPS serves at most %d containers", mpsClientsBeforeTuring)
	}
	if mps && (mig.Strategy == "mixed" || mig.Partitions()) {
		p.Errorf(p.at("nvidia.sharing.strategy"), "MPS does not work with MIG; write `timeSlicing`, or `mig: {}`")
	} else if mps && mig.Strategy == "single" && (mig.Layout == "" || mig.FollowsLabel()) {
		p.Warnf(p.at("nvidia.sharing.strategy"), "MPS fails on a node where MIG is on; if no node uses MIG, remove nvidia.mig")
	}
	return sharing
}
