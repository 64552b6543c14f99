package check

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/podspec"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// isolatedWorkload gives only a warning if some pool has no isolation, as the pod may run there.
var isolatedWorkload = rule{id: "isolated-workload", whole: func(f *forecast, all *finding.List) {
	some := func(isolated bool) bool {
		return f.Any(func(pool *plan.Pool) bool { return pool.NVIDIA != nil && pool.NVIDIA.Isolation == isolated })
	}
	if !some(true) {
		return
	}
	severity := finding.ErrorIf(!some(false))
	for _, pod := range f.Pods {
		for _, c := range podspec.Containers(&pod.Spec) {
			if takesGPUsByVariable(c) {
				all.Add("", finding.New(severity, "ask for a GPU, or make the container privileged",
					"container %s of %s sets %s and asks for no GPU, so under nvidia.isolation it gets none", c.Name, pod.Source, visibleDevices))
			}
		}
	}
}}

const visibleDevices = "NVIDIA_VISIBLE_DEVICES"

func takesGPUsByVariable(c *corev1.Container) bool {
	privileged := c.SecurityContext != nil && c.SecurityContext.Privileged != nil && *c.SecurityContext.Privileged
	asks := len(c.Resources.Claims) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(c.Resources.Limits)), model.NVIDIA.IsGPU)
	return !privileged && !asks && slices.ContainsFunc(c.Env, func(v corev1.EnvVar) bool {
		return v.Name == visibleDevices && (v.ValueFrom != nil || !slices.Contains([]string{"", "void", "none"}, v.Value))
	})
}
