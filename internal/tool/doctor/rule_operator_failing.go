package doctor

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

// clusterPolicy is the status of the GPU Operator's resource.
type clusterPolicy struct {
	Metadata struct {
		Name string `json:"name"`
	} `json:"metadata"`
	Status struct {
		State      string             `json:"state"`
		Conditions []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

const forbiddenPhrase = "is forbidden: user"

// operatorFailing is NVIDIA's GPU Operator not making its DaemonSets.
var operatorFailing = rule{id: "operator-failing", stack: func(e *exam) (found []finding.Finding) {
	for _, w := range e.all(operator) {
		if w.Spec.Replicas != nil && *w.Spec.Replicas == 0 {
			continue
		}
		if f := e.operatorFault(w); f != nil {
			found = append(found, *f)
		}
	}
	return found
}}

func (e *exam) operatorFault(w *workload) *finding.Finding {
	const grant = "Give the operator's ServiceAccount the permission that the message names, or use a version whose RBAC has it."
	const fix = "Correct what the message names, or use another version of the operator."
	if t := e.deploymentTrouble(w); t.says(forbiddenPhrase) {
		return report(finding.Error, grant, "%s", t.describe(forbiddenPhrase))
	} else if t != nil {
		return t.finding(fix)
	}
	// It stays Ready while it retries a forbidden request.
	p := w.pods[slices.IndexFunc(w.pods, (*pod).ready)]
	if line := lineWith(e.log(p, p.Spec.Containers[0].Name), forbiddenPhrase); line != "" {
		return report(finding.Error, grant, "the GPU Operator is refused by the API server: %s", quote(line))
	}
	e.policies = nil
	each(e, cluster.Resource{APIVersion: "nvidia.com/v1", Plural: "clusterpolicies"}, "", func(p *clusterPolicy) { e.policies = append(e.policies, p) })
	for _, policy := range e.policies {
		for _, c := range policy.Status.Conditions {
			// OperandNotReady is an effect, whose cause the nodes show.
			if c.Type == "Error" && c.Status == metav1.ConditionTrue && c.Reason != "OperandNotReady" {
				return report(finding.Error, fix, "ClusterPolicy %s reports %s: %s", policy.Metadata.Name, c.Reason, quote(c.Message))
			}
		}
	}
	return nil
}
