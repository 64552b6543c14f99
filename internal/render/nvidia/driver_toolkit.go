package nvidia

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

const (
	driverToolkitName      = "driver-toolkit"
	driverToolkitCheckName = "check-driver-toolkit"
)

// driverToolkitShare carries the sources to the Driver Toolkit, and the modules back.
var driverToolkitShare = kube.EmptyDir("driver-toolkit-share", "/mnt/shared-nvidia-driver-toolkit")

// driverToolkit is a container that runs OpenShift's Driver Toolkit, an image with the kernel packages of one OpenShift release.
func driverToolkit(target plan.DriverTarget, name, action string, mounts ...kube.Mount) kube.Container {
	pull := corev1.PullIfNotPresent
	if target.Build == "" {
		// The image stream's tag moves when the cluster is upgraded.
		pull = corev1.PullAlways
	}
	return kube.Container{
		Name:       name,
		Image:      target.DriverToolkit,
		PullPolicy: pull,
		Command:    scripts.Command("driver-toolkit.sh", action),
		Env:        []corev1.EnvVar{noGPUs, validator.Limit(validator.Patience)},
		Mounts:     append([]kube.Mount{runNVIDIA.ReadOnly().FromHost(), driverToolkitShare, scripts.Mount("driver-toolkit.sh")}, mounts...),
		// NVIDIA's installer loads the modules to test them.
		Security: kube.PrivilegedSharing(),
		Requests: kube.Requests("100m", "256Mi"),
	}
}

var pullSecretCalls = []kube.Call{kube.InNamespace("serviceaccounts", "get"), kube.InNamespace("pods", "delete")}

// waitForPullSecret deletes its own pod if that was created before its ServiceAccount had a
// pull secret, since such a pod can never pull from the internal registry.
func waitForPullSecret(s kube.Scope) kube.Container {
	return kubectlScript(s, "wait-for-pull-secret", "wait-for-pull-secret.sh",
		kube.FieldEnv("POD_NAME", "metadata.name"), kube.FieldEnv("ACCOUNT", "spec.serviceAccountName"), validator.Limit(validator.Patience))
}
