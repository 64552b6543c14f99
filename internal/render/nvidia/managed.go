package nvidia

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// ManagedPods lists the pod labels that the plan's driver managers and MIG managers look for. Each
// maps to the node label by which a manager pauses those pods, or to "" if it pauses none of ours.
func ManagedPods(p *plan.Plan) map[kube.Label]string {
	managed := map[kube.Label]string{}
	add := func(by kube.Component, paused []*model.Component, otherApps ...string) {
		if !p.Any(func(pool *plan.Pool) bool { return by.RunsIn(p, pool) }) {
			return
		}
		for _, app := range otherApps {
			managed[kube.Label{Key: names.AppLabel, Value: app}] = ""
		}
		for _, o := range paused {
			managed[kube.Label{Key: names.AppLabel, Value: o.App}] = o.SwitchLabel()
		}
	}
	// The driver manager comes last so that its entry for the validator wins: it pauses that pod, while the MIG manager only deletes it.
	add(migManager, []*model.Component{model.NVIDIAPlugin, model.NVIDIAGFD, model.NVIDIAExporter},
		model.NVIDIAMIGManager.App, model.NVIDIAValidator.App, "nvidia-dcgm", "nvidia-cuda-validator", "nvidia-device-plugin-validator")
	add(driver, operands, model.NVIDIADriver.App, "nvidia-dcgm", "nvidia-dcgm-dra", "nvidia-dcgm-exporter-dra")
	return managed
}
