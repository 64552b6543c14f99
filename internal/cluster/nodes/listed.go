package nodes

import (
	"cmp"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// listed is the part of a Node that the tools read. A corev1.Node would also hold the images and
// conditions, which are most of a real one, and it has no tags for the YAML parser.
type listed struct {
	Kind     string
	Metadata struct {
		Name        string
		Labels      map[string]string
		Annotations map[string]string
	}
	Spec struct {
		Unschedulable bool
		Taints        []struct{ Key, Value, Effect string }
	}
	Status struct {
		Capacity, Allocatable map[corev1.ResourceName]string
		NodeInfo              struct {
			OSImage                 string `yaml:"osImage"`
			KernelVersion           string `yaml:"kernelVersion"`
			KubeletVersion          string `yaml:"kubeletVersion"`
			ContainerRuntimeVersion string `yaml:"containerRuntimeVersion"`
		} `yaml:"nodeInfo"`
	}
}

func (l *listed) node() (*corev1.Node, error) {
	node := &corev1.Node{}
	node.Name, node.Labels, node.Annotations = l.Metadata.Name, l.Metadata.Labels, l.Metadata.Annotations
	for key := range node.Annotations {
		node.Annotations[key] = "" // The tools read only the keys, and NFD's values are long.
	}
	node.Spec.Unschedulable = l.Spec.Unschedulable
	for _, taint := range l.Spec.Taints {
		node.Spec.Taints = append(node.Spec.Taints, corev1.Taint{Key: taint.Key, Value: taint.Value, Effect: corev1.TaintEffect(taint.Effect)})
	}
	info := l.Status.NodeInfo
	node.Status.NodeInfo = corev1.NodeSystemInfo{
		OSImage: info.OSImage, KernelVersion: info.KernelVersion,
		KubeletVersion: info.KubeletVersion, ContainerRuntimeVersion: info.ContainerRuntimeVersion,
	}
	var capacityErr, allocatableErr error
	node.Status.Capacity, capacityErr = quantities(l.Status.Capacity)
	node.Status.Allocatable, allocatableErr = quantities(l.Status.Allocatable)
	if err := cmp.Or(allocatableErr, capacityErr); err != nil {
		return nil, fmt.Errorf("node %.80q: %w", node.Name, err)
	}
	return node, nil
}

func quantities(written map[corev1.ResourceName]string) (corev1.ResourceList, error) {
	list := corev1.ResourceList{}
	for name, text := range written {
		amount, err := resource.ParseQuantity(text)
		if err != nil {
			return nil, fmt.Errorf("its amount of %.80q is not a quantity", name)
		}
		list[name] = amount
	}
	return list, nil
}
