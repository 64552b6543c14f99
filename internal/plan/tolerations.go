package plan

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
)

func (p planner) tolerations(written []spec.Toleration) []corev1.Toleration {
	if written == nil {
		return []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	}
	var tolerations []corev1.Toleration
	for i, t := range written {
		toleration := corev1.Toleration{
			Key:               t.Key,
			Operator:          corev1.TolerationOperator(t.Operator),
			Value:             t.Value,
			Effect:            corev1.TaintEffect(t.Effect),
			TolerationSeconds: t.TolerationSeconds,
		}
		p.checkToleration(decode.Entry("spec.tolerations", i), toleration)
		tolerations = append(tolerations, toleration)
	}
	return tolerations
}

// checkToleration refuses what the API server would.
func (p planner) checkToleration(field string, t corev1.Toleration) {
	anyValue := t.Operator == corev1.TolerationOpExists
	if t.Key != "" {
		p.labelKey(field+".key", t.Key)
	} else if !anyValue {
		p.Errorf(field+".key", "missing; name the taint's key, or write `operator: Exists` to tolerate every key")
	}
	if anyValue && t.Value != "" {
		p.Errorf(field+".value", "operator Exists takes no value; remove it, or write `operator: Equal`")
	}
	p.labelValue(field+".value", t.Value)
	if t.TolerationSeconds != nil && t.Effect != corev1.TaintEffectNoExecute {
		p.Errorf(field+".tolerationSeconds", "only effect NoExecute takes it; remove it, or write `effect: NoExecute`")
	}
}
