package kube

import "path"

// Kubelet mounts a directory below the kubelet's root, at the same path. The directory of device plugins is not one of these: it never moves.
func (s Scope) Kubelet(volume, dir string) Mount {
	return HostPath(volume, path.Join(s.KubeletRoot(), dir))
}

// PodResources is where the kubelet says which pod has which device. The exporters look for it in the usual place.
func (s Scope) PodResources() Mount {
	return s.Kubelet("pod-resources", "pod-resources").At("/var/lib/kubelet/pod-resources").ReadOnly()
}

// AndKubelet is a Reads for a component that mounts a directory of the kubelet's. With the usual root, the runtime does not concern it.
func AndKubelet(reads func(Scope) []string) func(Scope) []string {
	return func(s Scope) []string {
		if s.Runtime.KubeletRoot == "" {
			return reads(s)
		}
		return append([]string{"runtime"}, reads(s)...)
	}
}
