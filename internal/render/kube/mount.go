package kube

import (
	"path"

	corev1 "k8s.io/api/core/v1"
)

// Mount is a volume together with its place in a container. A pod's volumes
// are those that its containers mount.
type Mount struct {
	source corev1.VolumeSource
	mount  corev1.VolumeMount
	// files is the content of a ConfigMap that the stack renders.
	files *Files
}

// Files is the part of a ConfigMap that a container needs.
type Files struct {
	Component string
	ConfigMap string
	Data      map[string]string
}

// HostPath mounts a host path at the same path in the container. It sets no hostPath type, because the
// kubelet checks the type in its own view of the file system, and on Talos that view lacks much of the host.
func HostPath(name, path string) Mount {
	return Mount{
		source: corev1.VolumeSource{HostPath: &corev1.HostPathVolumeSource{Path: path}},
		mount:  corev1.VolumeMount{Name: name, MountPath: path},
	}
}

// TypedHostPath is HostPath with a type for the kubelet to check or create.
func TypedHostPath(name, path string, pathType corev1.HostPathType) Mount {
	m := HostPath(name, path)
	m.source.HostPath.Type = &pathType
	return m
}

// HostDir is HostPath for a directory that the kubelet creates if need be.
func HostDir(name, path string) Mount {
	return TypedHostPath(name, path, corev1.HostPathDirectoryOrCreate)
}

// EmptyDir mounts a directory that the pod's containers share.
func EmptyDir(name, path string) Mount {
	return Mount{
		source: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}},
		mount:  corev1.VolumeMount{Name: name, MountPath: path},
	}
}

// ConfigFiles mounts files that the stack ships in a ConfigMap.
func ConfigFiles(name, path string, files Files) Mount {
	m := SuppliedConfigMap(name, path, files.ConfigMap)
	m.files = &files
	return m
}

// SuppliedConfigMap mounts a ConfigMap that the user supplies.
func SuppliedConfigMap(name, path, configMap string) Mount {
	return Mount{
		source: corev1.VolumeSource{ConfigMap: &corev1.ConfigMapVolumeSource{
			LocalObjectReference: corev1.LocalObjectReference{Name: configMap},
		}},
		mount: corev1.VolumeMount{Name: name, MountPath: path, ReadOnly: true},
	}
}

// Path is where the container sees the mount, or a file within it.
func (m Mount) Path(within ...string) string {
	return path.Join(m.mount.MountPath, path.Join(within...))
}

// At moves the mount to another path in the container.
func (m Mount) At(path string) Mount {
	m.mount.MountPath = path
	return m
}

// Only mounts one file of the volume, beside the files that the image has there.
func (m Mount) Only(file string) Mount {
	m.mount.MountPath, m.mount.SubPath = m.Path(file), file
	return m
}

// ReadOnly forbids writing.
func (m Mount) ReadOnly() Mount {
	m.mount.ReadOnly = true
	return m
}

// FromHost shows the container what the host mounts there later.
func (m Mount) FromHost() Mount {
	m.mount.MountPropagation = new(corev1.MountPropagationHostToContainer)
	return m
}

// Bidirectional also shows the host what the container mounts there.
func (m Mount) Bidirectional() Mount {
	m.mount.MountPropagation = new(corev1.MountPropagationBidirectional)
	return m
}

// DevicePlugins is the directory of the sockets through which device plugins and the kubelet talk.
var DevicePlugins = HostPath("device-plugins", "/var/lib/kubelet/device-plugins")

// CDISpecs is where the container runtime looks for generated device descriptions.
var CDISpecs = HostPath("cdi", "/var/run/cdi")
