package nfd

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

func master(image string) kube.Pod {
	return kube.Pod{
		Calls: []kube.Call{
			kube.Anywhere("nodes", "get", "list", "patch"),
			// This is for the extended resources that a user's NodeFeatureRule may declare.
			kube.Anywhere("nodes/status", "patch"),
			kube.Anywhere(nodeFeatures, "get", "list", "watch"),
			kube.Anywhere("nodefeaturerules.nfd.k8s-sigs.io", "get", "list", "watch"),
		},
		Containers: []kube.Container{program(model.NFDMaster.Name, image, kube.Requests("100m", "128Mi"), []corev1.EnvVar{kube.NodeName})},
	}
}
