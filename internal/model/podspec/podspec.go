// Package podspec reads the optional parts of a pod, for both the renderer and the tools.
package podspec

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// Containers returns a pod's init containers and containers in order. They can be changed in place.
func Containers(pod *corev1.PodSpec) (all []*corev1.Container) {
	for _, list := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// Container returns the container of that name, or nil. It is never an init container.
func Container(pod *corev1.PodSpec, name string) *corev1.Container {
	if i := slices.IndexFunc(pod.Containers, func(c corev1.Container) bool { return c.Name == name }); i >= 0 {
		return &pod.Containers[i]
	}
	return nil
}

// NodeTerms returns the alternatives of a pod's required node affinity. It returns nil for a pod that has none.
func NodeTerms(pod *corev1.PodSpec) []corev1.NodeSelectorTerm {
	if a := pod.Affinity; a != nil && a.NodeAffinity != nil && a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution != nil {
		return a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms
	}
	return nil
}

// AntiAffinity returns the terms of a pod's required anti-affinity.
func AntiAffinity(pod *corev1.PodSpec) []corev1.PodAffinityTerm {
	if pod.Affinity == nil || pod.Affinity.PodAntiAffinity == nil {
		return nil
	}
	return pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
}

// Shows reports whether a volume shows one of its ConfigMap's keys. One that lists no items shows them all.
func Shows(volume *corev1.ConfigMapVolumeSource, key string) bool {
	return len(volume.Items) == 0 || slices.ContainsFunc(volume.Items, func(item corev1.KeyToPath) bool { return item.Key == key })
}

// Tolerating returns a toleration for each key, whatever its value.
func Tolerating(effect corev1.TaintEffect, keys ...string) []corev1.Toleration {
	return lists.Map(keys, func(key string) corev1.Toleration {
		return corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists, Effect: effect}
	})
}
