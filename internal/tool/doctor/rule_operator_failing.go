package doctor

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/gpuloom/gpuloom/internal/cluster"
	"github.com/gpuloom/gpuloom/internal/model"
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

// operatorFailing is NVIDIA's GPU Operator not making its DaemonSets. One that is scaled to zero is not meant to.
var operatorFailing = rule{id: "operator-failing", whole: func(e *exam, found *finding.List) {
	for _, w := range e.workloads.of(model.NVIDIA).doing(model.Operates) {
		if w.Spec.Replicas == nil || *w.Spec.Replicas > 0 {
			found.Add("", e.operatorFault(w))
		}
	}
}}

func (e *exam) operatorFault(w *workload) *finding.Finding {
	const (
		refused = "is forbidden: user"
		grant   = "Give the operator's ServiceAccount the permission that the message names, or use a version whose RBAC has it."
		fix     = "Correct what the message names, or use another version of the operator."
	)
	if t := e.deploymentTrouble(w); t.says(refused) {
		return finding.New(finding.Error, grant, "%s", t.describe(refused))
	} else if t != nil {
		return t.finding(fix)
	}
	// The operator stays Ready while it retries a forbidden request.
	p := w.pods[slices.IndexFunc(w.pods, (*pod).ready)]
	if line := e.log(p, p.mainContainer(&p.Spec).Name).lineWith(refused); line != "" {
		return finding.New(finding.Error, grant, "the GPU Operator is refused by the API server: %s", quote(line))
	}
	e.policies = nil
	cluster.Visit(e.Survey, cluster.ClusterPolicies, "", func(p *clusterPolicy) { e.policies = append(e.policies, p) })
	for _, policy := range e.policies {
		for _, c := range policy.Status.Conditions {
			// OperandNotReady says only that some pod is not Ready, and the other rules say why.
			if c.Type == "Error" && c.Status == metav1.ConditionTrue && c.Reason != "OperandNotReady" {
				return finding.New(finding.Error, fix, "ClusterPolicy %s reports %s: %s", policy.Metadata.Name, c.Reason, quote(c.Message))
			}
		}
	}
	return nil
}
