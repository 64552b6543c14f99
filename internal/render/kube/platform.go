package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// platformVendor is the one vendor whose pods also run beside a platform's own plugin.
var platformVendor = model.NVIDIA

// partName goes in the names of the DaemonSets for the nodes of a pool that run the platform's plugin.
func partName(pool *plan.Pool) string {
	if pool.Whole == nil {
		return ""
	}
	return "host-plugin"
}

// part narrows a pool to the nodes that run the platform's plugin for the component's vendor, or to all the others.
func (s Scope) part() Nodes {
	if other := s.OtherPlugin(s.Component.Vendor); other != nil {
		return allBut(marked(other.When, other.Unless))
	}
	if s.Component.Vendor != platformVendor || s.Whole == nil && s.Platform == nil {
		return EveryNode
	}
	theirs := marked(s.Profile.NVIDIA.PlatformPlugin.When, s.Profile.NVIDIA.PlatformPlugin.Unless)
	if s.Whole != nil {
		return Nodes{theirs}
	}
	return allBut(theirs)
}

func marked(when, unless map[string]string) []Requirement {
	return slices.Concat(Having(when), lists.Map(Having(unless), opposite))
}

func allBut(term []Requirement) Nodes {
	return lists.Map(term, func(r Requirement) []Requirement { return []Requirement{opposite(r)} })
}

// plugsInLike reports whether two pools agree on who runs the plugin. If they do not, they share no DaemonSet.
func (s Scope) plugsInLike(other Scope) bool {
	return s.Offer(s.Component.Vendor).ByPlatform() == other.Offer(s.Component.Vendor).ByPlatform()
}

// criticalPodQuota lets the namespace have pods of the DaemonSets' priority class. It need only exist, so its limit is out of reach.
func criticalPodQuota(p *plan.Plan) *corev1.ResourceQuota {
	return &corev1.ResourceQuota{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"},
		ObjectMeta: Meta(p, names.Product, names.Product+"-critical-pods"),
		Spec: corev1.ResourceQuotaSpec{
			Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("1G")},
			ScopeSelector: &corev1.ScopeSelector{MatchExpressions: []corev1.ScopedResourceSelectorRequirement{{
				ScopeName: corev1.ResourceQuotaScopePriorityClass, Operator: corev1.ScopeSelectorOpIn, Values: []string{priorityClass, "system-cluster-critical"},
			}}},
		},
	}
}
