package amd

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// The labeller sets amd.com/gpu.<flag> on its node for each flag.
var labeller = kube.Component{
	Is:    model.AMDLabeller,
	Reads: kube.Settings("amd.detect"),
	Pod: func(s kube.Scope) kube.Pod {
		return kube.Pod{
			Calls: []kube.Call{kube.Anywhere("nodes", "list", "watch", "update")},
			Init:  []kube.Container{driverCheck(s).Wait()},
			Containers: []kube.Container{{
				Image:    s.Images().AMDLabeller,
				Command:  []string{"/root/k8s-node-labeller"},
				Args:     []string{"-vram", "-cu-count", "-simd-count", "-device-id", "-family", "-product-name"},
				Env:      []corev1.EnvVar{kube.FieldEnv("DS_NODE_NAME", "spec.nodeName")},
				Mounts:   []kube.Mount{hostSys, hostDev},
				Security: kube.Privileged(),
				Requests: kube.Requests("10m", "64Mi"),
			}},
		}
	},
}
