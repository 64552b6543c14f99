package nvidia

import (
	"github.com/gpuloom/gpuloom/generator/internal/kube"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// ManagedPods lists the pod labels that mean something to the plan's driver
// managers and MIG managers. With each is the node label by which a manager
// pauses those pods, or "" if it pauses none of ours.
func ManagedPods(p *plan.Plan) map[kube.Label]string {
	managed := map[kube.Label]string{}
	add := func(by kube.Component, paused []operand, otherApps ...string) {
		if !p.Any(func(pool *plan.Pool) bool { return by.Runs(kube.Scope{Pool: pool, Plan: p}) }) {
			return
		}
		for _, app := range otherApps {
			managed[kube.Label{Key: "app", Value: app}] = ""
		}
		for _, o := range paused {
			managed[kube.Label{Key: "app", Value: o.app}] = deployPrefix + o.deploy
		}
	}
	// The driver manager comes last, since it pauses the validator, which the MIG manager only deletes.
	add(migManager, []operand{devicePluginOperand, gfdOperand, exporterOperand},
		migManagerOperand.app, validatorOperand.app, "nvidia-dcgm", "nvidia-cuda-validator", "nvidia-device-plugin-validator")
	add(driver, operands, "nvidia-driver-daemonset", "nvidia-dcgm", "nvidia-dcgm-dra", "nvidia-dcgm-exporter-dra")
	return managed
}
