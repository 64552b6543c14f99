package nfd

import (
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

func gc(image string) kube.Pod {
	return kube.Pod{
		Calls: []kube.Call{
			kube.Anywhere("nodes", "list", "watch"),
			kube.Anywhere(nodeFeatures, "list", "delete"),
			// nfd-gc makes these calls even if their CRD does not exist.
			kube.Anywhere("noderesourcetopologies.topology.node.k8s.io", "list", "delete"),
		},
		Containers: []kube.Container{program(model.NFDCollector.Name, image, kube.Requests("10m", "128Mi"), nil)},
	}
}
