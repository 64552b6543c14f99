package doctor

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// podsRefused is admission turning a workload's pods away. An apply succeeds all the same.
var podsRefused = rule{
	id: "pods-refused",
	stack: func(e *exam) (found []finding.Finding) {
		for _, w := range e.workloads {
			for _, c := range w.Status.Conditions {
				if string(c.Type) == string(appsv1.DeploymentReplicaFailure) && c.Status == corev1.ConditionTrue {
					found = append(found, *refusal(w, c.Message))
				}
			}
		}
		return found
	},
	link: func(c *chain) *finding.Finding {
		for _, w := range c.meant(c.workloads) {
			if c.podOf(w) != nil {
				continue
			}
			if message := c.latest(w.UID, "FailedCreate"); message != "" {
				return refusal(w, message)
			}
		}
		return nil
	},
}

func refusal(w *workload, message string) *finding.Finding {
	fix := "Create what the message says is missing, or exempt the namespace from the policy or quota that it names."
	switch {
	case strings.Contains(message, "violates PodSecurity"):
		fix = "Run: kubectl label --overwrite namespace " + w.Namespace + " pod-security.kubernetes.io/enforce=privileged"
	case strings.Contains(message, "security context constraint"):
		fix = "Let the ServiceAccount " + w.Spec.Template.Spec.ServiceAccountName + " use the privileged SCC, as profile openshift does."
	}
	return report(finding.Error, fix, "the API server refuses the pods of %s: %s", w, quote(message))
}
