package nvidia

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

// compilePatience covers pulling the driver's image and compiling its modules.
const compilePatience = 30 * time.Minute

var (
	// hostRoot also shows what the host mounts after the pod has started, such as a driver container's root or EKS's overlay on /usr/bin.
	hostRoot         = writableHostRoot.ReadOnly()
	writableHostRoot = kube.HostPath("host-root", "/").At("/host").FromHost()
	// driverRoot is where the driver container mounts its own root.
	driverRoot = kube.HostDir("driver-root", "/run/nvidia/driver").At("/driver-root").FromHost()
	// state is where wait-for-driver notes which driver it found.
	state = kube.EmptyDir("state", "/run/gpuloom")
)

// reads returns a component's own settings, together with those that affect every pod that waits for the driver.
func reads(own ...string) func(kube.Scope) []string {
	return kube.Settings(append([]string{
		"nvidia.detect", "nvidia.driver.mode", "nvidia.driver.gds", "nvidia.driver.gdrcopy", "nvidia.toolkit",
	}, own...)...)
}

func hostSMIPaths(s kube.Scope) corev1.EnvVar {
	return kube.Env("HOST_SMI_PATHS", strings.Join(s.Profile.NVIDIA.SMIPaths, " "))
}

// hostDriverRoot tells a script of a host's driver that has a directory of its own.
func hostDriverRoot(s kube.Scope) []corev1.EnvVar {
	if root := s.Profile.NVIDIA.DriverRoot; root != "" && root != "/" {
		return []corev1.EnvVar{kube.Env("HOST_DRIVER_ROOT", root)}
	}
	return nil
}

// driverCheck tests the driver by running nvidia-smi, and does not rely on what another pod reports.
func driverCheck(s kube.Scope) validator.DriverCheck {
	mode, patience := spec.Preinstalled, validator.Patience
	if s.NVIDIA.Driver != nil {
		mode, patience = spec.Container, compilePatience
	}
	env := append([]corev1.EnvVar{noGPUs, kube.Env("DRIVER_MODE", string(mode)), hostSMIPaths(s)}, slices.Concat(hostDriverRoot(s), extraModuleNames(s))...)
	return validator.DriverCheck{
		Scripts:  scripts,
		Image:    s.Images().BusyBox,
		Env:      env,
		Mounts:   []kube.Mount{hostRoot, state},
		Security: kube.Privileged(),
		Patience: patience,
	}
}

// cdiWriterCheck is driverCheck for a pod that writes a CDI spec once, at its start. The devices of nvidia-uvm must exist by then.
func cdiWriterCheck(s kube.Scope) validator.DriverCheck {
	check := driverCheck(s)
	check.Env = append(check.Env, kube.Env("NEEDS_UVM", "true"))
	return check
}

// stackCheck is driverCheck for a pod that needs the toolkit too.
func stackCheck(s kube.Scope) validator.DriverCheck {
	check := driverCheck(s)
	if s.NVIDIA.InstallToolkit {
		check.Env = append(check.Env, kube.Env("NEEDS_TOOLKIT_POD", "true"))
	}
	return check
}

// withDriverRoot makes a container's command see the driver that its pod waited for.
func withDriverRoot(s kube.Scope, c kube.Container) kube.Container {
	c.Command = scripts.Command("with-driver-root.sh", c.Command...)
	c.Env = append(c.Env, hostDriverRoot(s)...)
	c.Mounts = append(c.Mounts, hostRoot, state.ReadOnly())
	if s.NVIDIA.Driver != nil {
		c.Mounts = append(c.Mounts, driverRoot)
	}
	c.Mounts = append(c.Mounts, scripts.Mount("with-driver-root.sh"))
	return c
}

// withoutToolkit gives a privileged container the driver's libraries on a node that has no toolkit to add them.
func withoutToolkit(s kube.Scope, c kube.Container) kube.Container {
	if s.NVIDIA.NoToolkit {
		files := kube.HostPath("driver-files", s.Profile.NVIDIA.DriverRoot).At("/usr/local/nvidia").ReadOnly().FromHost()
		c.Mounts = append(c.Mounts, files)
		c.Env = append(c.Env, kube.Env("LD_LIBRARY_PATH", files.Path("lib64")))
	}
	return c
}
