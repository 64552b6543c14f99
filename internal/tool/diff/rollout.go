package diff

import (
	"cmp"
	"encoding/json"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/gpuloom/gpuloom/internal/render/rendered"
)

// pace is all of a DaemonSet's spec that decides when its outdated pods are replaced.
type pace struct {
	UpdateStrategy struct {
		Type          appsv1.DaemonSetUpdateStrategyType
		RollingUpdate struct{ MaxUnavailable, MaxSurge intstr.IntOrString }
	}
	MinReadySeconds int
}

// paces holds each DaemonSet's by its identity, with the API server's defaults.
func paces(stack *rendered.Stack) (map[string]pace, error) {
	all := map[string]pace{}
	for _, o := range stack.Objects {
		if o.Kind != "DaemonSet" {
			continue
		}
		var daemonSet struct{ Spec pace }
		daemonSet.Spec.UpdateStrategy.RollingUpdate.MaxUnavailable = intstr.FromInt32(1)
		if err := json.Unmarshal(o.JSON, &daemonSet); err != nil {
			return nil, fmt.Errorf("DaemonSet %s: %w", o.Name, err)
		}
		all[identity(o.Kind, o.Namespace, o.Name)] = daemonSet.Spec
	}
	return all, nil
}

// hastened says how a change makes outdated pods go sooner, or is empty if it does not.
// diff sees no cluster, so any pod may still be waiting for an earlier change.
func hastened(old, current pace) string {
	was, is := old.UpdateStrategy, current.UpdateStrategy
	switch {
	case is.Type == appsv1.OnDeleteDaemonSetStrategyType:
	case was.Type == appsv1.OnDeleteDaemonSetStrategyType:
		return "it now updates by itself, so earlier changes that were waiting roll at once"
	case allowsMore(was.RollingUpdate.MaxUnavailable, is.RollingUpdate.MaxUnavailable) || allowsMore(was.RollingUpdate.MaxSurge, is.RollingUpdate.MaxSurge):
		return "it can update more nodes at once, so an unfinished rollout resumes or speeds up"
	case current.MinReadySeconds < old.MinReadySeconds:
		return "it waits less between nodes, so an unfinished rollout speeds up"
	}
	return ""
}

// allowsMore compares two counts or percentages of nodes, on clusters of every size.
func allowsMore(old, current intstr.IntOrString) bool {
	const largestCluster = 5000
	for nodes := 1; nodes <= largestCluster && old != current; nodes++ {
		was, oldErr := intstr.GetScaledValueFromIntOrPercent(&old, nodes, true)
		is, currentErr := intstr.GetScaledValueFromIntOrPercent(&current, nodes, true)
		if cmp.Or(oldErr, currentErr) != nil || min(is, nodes) > was {
			return true
		}
	}
	return false
}
