package nvidia

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

// packageAccess is what a container that compiles a module needs to download
// the kernel's headers. start-driver.sh copies the ConfigMaps' files into place,
// because a mount there would hide the image's own.
func packageAccess(s kube.Scope) ([]corev1.EnvVar, []kube.Mount) {
	d, facts := s.NVIDIA.Driver, s.Profile.NVIDIA
	var env []corev1.EnvVar
	var mounts []kube.Mount
	for _, proxy := range []corev1.EnvVar{
		kube.Env("HTTP_PROXY", d.Proxy.HTTP),
		kube.Env("HTTPS_PROXY", d.Proxy.HTTPS),
		kube.Env("NO_PROXY", d.Proxy.NoProxy),
	} {
		if proxy.Value != "" {
			env = append(env, proxy, kube.Env(strings.ToLower(proxy.Name), proxy.Value))
		}
	}
	if d.CAConfigMap != "" {
		env = append(env, kube.Env("CA_DIR", facts.CADir), kube.Env("CA_COMMAND", facts.CACommand))
		mounts = append(mounts, kube.SuppliedConfigMap("ca", "/build/ca", d.CAConfigMap))
	}
	if d.RepoConfigMap != "" {
		env = append(env, kube.Env("REPO_DIR", facts.RepoDir))
		mounts = append(mounts, kube.SuppliedConfigMap("repos", "/build/repos", d.RepoConfigMap))
	}
	return env, append(mounts, hostFiles("subscription", d.Subscription)...)
}

// hostFiles mounts the files that a profile lists, in volumes that are numbered after a prefix.
func hostFiles(prefix string, files []spec.HostFile) (mounts []kube.Mount) {
	for i, file := range files {
		name := prefix + "-" + strconv.Itoa(i)
		mounts = append(mounts, kube.TypedHostPath(name, file.HostPath, corev1.HostPathType(file.Type)).At(file.MountPath).ReadOnly())
	}
	return mounts
}

// isPackageAccess reports whether packageAccess sets a variable.
func isPackageAccess(variable string) bool {
	return slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "CA_DIR", "CA_COMMAND", "REPO_DIR"}, strings.ToUpper(variable))
}
