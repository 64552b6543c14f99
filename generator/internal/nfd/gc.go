package nfd

import "github.com/gpuloom/gpuloom/generator/internal/kube"

const gcName = "nfd-gc"

func gc(image string) kube.Pod {
	return kube.Pod{
		Calls: []kube.Call{
			kube.Anywhere("nodes", "list", "watch"),
			kube.Anywhere(nodeFeatures, "list", "delete"),
			// It tries these whether or not their CRD exists.
			kube.Anywhere("noderesourcetopologies.topology.node.k8s.io", "list", "delete"),
		},
		Containers: []kube.Container{program(gcName, image, kube.Requests("10m", "128Mi"), nil)},
	}
}
