package nvidia

import (
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/kube"
	"github.com/gpuloom/gpuloom/internal/render/validator"
)

const gdsName, gdrcopyName = "nvidia-gds", "nvidia-gdrcopy"

// extraModule is a kernel module that a sidecar of the driver builds and loads.
type extraModule struct {
	container, module, image string
	// switches are the variables that turn the module on in the driver container and in the device plugin.
	switches []string
	// installer is the program that builds the module. With OpenShift's Driver Toolkit, toolkitAction is run instead.
	installer, toolkitAction string
}

func extraModules(s kube.Scope) []extraModule {
	var modules []extraModule
	if d := s.NVIDIA.Driver; d != nil && d.GDS {
		modules = append(modules, extraModule{
			container: gdsName, module: "nvidia_fs", image: s.Images().NVIDIAGDS,
			switches:  []string{"GDS_ENABLED", "MOFED_ENABLED"},
			installer: "nvidia-gds-driver", toolkitAction: "nv-fs-ctr-run-with-dtk",
		})
	}
	if d := s.NVIDIA.Driver; d != nil && d.GDRCopy {
		modules = append(modules, extraModule{
			container: gdrcopyName, module: "gdrdrv", image: s.Images().NVIDIAGDRCopy,
			switches:  []string{"GDRCOPY_ENABLED"},
			installer: "nvidia-gdrcopy-driver", toolkitAction: "gdrcopy-ctr-run-with-dtk",
		})
	}
	return modules
}

// extraModuleNames is a variable that lists the modules for a script, if there are any.
func extraModuleNames(s kube.Scope) []corev1.EnvVar {
	names := lists.Map(extraModules(s), func(e extraModule) string { return e.module })
	if names == nil {
		return nil
	}
	return []corev1.EnvVar{kube.Env("EXTRA_MODULES", strings.Join(names, " "))}
}

func extraModuleSwitches(s kube.Scope) []corev1.EnvVar {
	switches := slices.Concat(lists.Map(extraModules(s), func(e extraModule) []string { return e.switches })...)
	return lists.Map(switches, func(name string) corev1.EnvVar { return kube.Env(name, "true") })
}

func (e extraModule) sidecar(s kube.Scope, target plan.DriverTarget) kube.Container {
	c := kube.Container{
		Name:     e.container,
		Image:    e.image + "-" + target.OS.GPUDirectTag,
		Env:      []corev1.EnvVar{noGPUs},
		Mounts:   []kube.Mount{runNVIDIA.FromHost(), hostLogs, hostSyslog.ReadOnly()},
		Security: kube.PrivilegedSharing(),
		Requests: kube.Requests("10m", "64Mi"),
		Startup:  compileProbe([]string{"test", "-d", "/sys/module/" + e.module}),
	}
	if target.DriverToolkit != "" {
		c.Command = []string{"ocp_dtk_entrypoint", e.toolkitAction}
		c.Mounts = append(c.Mounts, driverToolkitShare)
		return c
	}
	env, mounts := packageAccess(s)
	c.Command = scripts.Command("start-sidecar.sh", e.installer, "install")
	c.Env = slices.Concat(c.Env, env, []corev1.EnvVar{validator.Limit(compilePatience)})
	c.Mounts = slices.Concat(c.Mounts, mounts, []kube.Mount{scripts.Mount("start-sidecar.sh")})
	return c
}

// mofed is what the driver's containers need of Mellanox's network driver (MOFED) to build and load nvidia-peermem.
func mofed(s kube.Scope) ([]corev1.EnvVar, []kube.Mount) {
	d := s.NVIDIA.Driver
	if !d.RDMA {
		return nil, nil
	}
	drivers := kube.HostDir("mofed", "/run/mellanox/drivers").FromHost()
	sources := kube.HostDir("mofed-sources", drivers.Path("usr/src"))
	if d.HostMOFED {
		sources = kube.HostPath("mofed-sources", "/usr/src").At(sources.Path())
	}
	return []corev1.EnvVar{kube.Env("GPU_DIRECT_RDMA_ENABLED", "true"), kube.Env("USE_HOST_MOFED", strconv.FormatBool(d.HostMOFED))},
		[]kube.Mount{drivers, sources.FromHost()}
}

func waitForMOFED(s kube.Scope) kube.Container {
	env, _ := mofed(s)
	return kube.Container{
		Name:     "wait-for-mofed",
		Image:    s.Images().BusyBox,
		Command:  scripts.Command("wait-for-mofed.sh"),
		Env:      append(env, validator.Limit(compilePatience)),
		Mounts:   []kube.Mount{hostRoot, scripts.Mount("wait-for-mofed.sh")},
		Security: kube.Privileged(),
	}
}

// peermem loads nvidia-peermem, and loads it again whenever an update of MOFED has unloaded it.
func peermem(s kube.Scope, target plan.DriverTarget) kube.Container {
	env, mounts := mofed(s)
	probe := []string{"nvidia-driver", "probe_nvidia_peermem"}
	return kube.Container{
		Name:     "nvidia-peermem",
		Image:    driverImage(s, target),
		Command:  []string{"nvidia-driver", "reload_nvidia_peermem"},
		Env:      append(env, noGPUs),
		Mounts:   slices.Concat([]kube.Mount{runNVIDIA.Bidirectional(), hostLogs, hostSyslog.ReadOnly()}, mounts, moduleParameters(s)),
		Security: kube.PrivilegedSharing(),
		Startup:  compileProbe(probe),
		Liveness: &corev1.Probe{ProbeHandler: kube.Exec(probe), PeriodSeconds: 30, TimeoutSeconds: 10, FailureThreshold: 1},
	}
}
