package kube

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Container is like corev1.Container, but each of its mounts includes the volume, so that a pod need not list its volumes.
type Container struct {
	// Name is left out for the main container, which has the name of its component.
	Name       string
	Image      string
	PullPolicy corev1.PullPolicy
	Command    []string
	Args       []string
	Env        []corev1.EnvVar
	Mounts     []Mount
	Security   *corev1.SecurityContext
	// Requests default to what a script needs.
	Requests  corev1.ResourceList
	Limits    corev1.ResourceList
	Ports     []corev1.ContainerPort
	Startup   *corev1.Probe
	Liveness  *corev1.Probe
	Readiness *corev1.Probe
	PreStop   []string
}

func (c Container) build() corev1.Container {
	built := corev1.Container{
		Name:                     c.Name,
		Image:                    c.Image,
		ImagePullPolicy:          c.PullPolicy,
		Command:                  c.Command,
		Args:                     c.Args,
		Env:                      c.Env,
		SecurityContext:          c.Security,
		Resources:                corev1.ResourceRequirements{Requests: c.Requests, Limits: c.Limits},
		Ports:                    c.Ports,
		StartupProbe:             c.Startup,
		LivenessProbe:            c.Liveness,
		ReadinessProbe:           c.Readiness,
		TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
	}
	if c.Requests == nil {
		built.Resources.Requests = Requests("5m", "16Mi")
	}
	if c.PreStop != nil {
		built.Lifecycle = &corev1.Lifecycle{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: c.PreStop}}}
	}
	for _, m := range c.Mounts {
		// Only the first mount of a path is kept, since several sets of scripts may be mounted at the same one.
		if !slices.ContainsFunc(built.VolumeMounts, func(v corev1.VolumeMount) bool { return v.MountPath == m.Path() }) {
			built.VolumeMounts = append(built.VolumeMounts, m.mount)
		}
	}
	return built
}

// Env is a variable with a fixed value.
func Env(name, value string) corev1.EnvVar { return corev1.EnvVar{Name: name, Value: value} }

// FieldEnv is a variable that holds a field of the pod.
func FieldEnv(name, fieldPath string) corev1.EnvVar {
	return corev1.EnvVar{Name: name, ValueFrom: &corev1.EnvVarSource{FieldRef: &corev1.ObjectFieldSelector{FieldPath: fieldPath}}}
}

// NodeName is the variable from which most of the programs learn their node's name.
var NodeName = FieldEnv("NODE_NAME", "spec.nodeName")

// Requests is a request for CPU and memory.
func Requests(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceCPU: resource.MustParse(cpu), corev1.ResourceMemory: resource.MustParse(memory)}
}

// Exec is a probe's action that runs a command.
func Exec(command []string) corev1.ProbeHandler {
	return corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: command}}
}

// HTTPGet is a probe's action that requests a path from a named port.
func HTTPGet(port, path string) corev1.ProbeHandler {
	return corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Port: intstr.FromString(port), Path: path}}
}

// Privileged is full access to the host, as root.
func Privileged() *corev1.SecurityContext {
	return &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))}
}

// PrivilegedSharing is Privileged for a container whose files other pods use. At SELinux level
// s0 those files get no category labels, which would keep the other pods from reading them.
func PrivilegedSharing() *corev1.SecurityContext {
	security := Privileged()
	security.SELinuxOptions = &corev1.SELinuxOptions{Level: "s0"}
	return security
}

// Confined runs as the image's own user, with no capabilities and a read-only root file system.
func Confined() *corev1.SecurityContext {
	return &corev1.SecurityContext{
		AllowPrivilegeEscalation: new(false),
		Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		ReadOnlyRootFilesystem:   new(true),
		SeccompProfile:           &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
}

// NonRoot is Confined for an image whose user is not root. It leaves the user
// ID open, because OpenShift assigns one.
func NonRoot() *corev1.SecurityContext {
	security := Confined()
	security.RunAsNonRoot = new(true)
	return security
}

// Nobody is NonRoot for an image whose user is root.
func Nobody() *corev1.SecurityContext {
	security := NonRoot()
	security.RunAsUser = new(int64(65534))
	return security
}
