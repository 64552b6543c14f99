package host

import (
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
)

func isOS(profile *spec.Profile, id, builtIn string) bool {
	return slices.Contains(profile.OS.IDs, id) || strings.EqualFold(profile.Extends, builtIn)
}

func isTalos(profile *spec.Profile) bool { return isOS(profile, "talos", "talos") }

func needs(pool *plan.Pool, vendor *model.Vendor, options Options) []string {
	var list []string
	if isTalos(pool.Profile) {
		list = append(list, "An image with the extensions in the schematic below. Post the schematic to factory.talos.dev/schematics, "+
			"and install or upgrade to factory.talos.dev/metal-installer/ID:VERSION, or your platform's installer. "+
			"Keep the extensions that the node has now.",
			"The patch below: `talosctl patch machineconfig --nodes NODE --patch @FILE`.")
	}
	switch vendor {
	case model.Intel:
		return append(list, "An amd64 node on which the "+options.IntelModule+" module, with its firmware, drives the GPU. "+
			"Arc cards need kernel 6.2 or later. Battlemage, Lunar Lake and later use xe, and older GPUs use i915; choose with --intel-module.")
	case model.AMD:
		return append(list, "An amd64 node on which the amdgpu module, with its firmware, drives the GPU and provides /dev/kfd.")
	}
	list = append(list, nvidiaDriver(pool)...)
	list = append(list, nvidiaToolkit(pool)...)
	if pool.NVIDIA.DRA {
		list = append(list, "For DRA: Kubernetes 1.34.2 and driver 580 at least, and CDI turned on in the runtime.")
	}
	if mig := pool.NVIDIA.MIG; mig.Partitions() {
		list = append(list, "GPUs that can take the MIG layout, and no workload on them while it changes.")
	} else if mig.Strategy != "none" && mig.Layout == "" {
		list = append(list, "For MIG devices: GPUs that you have partitioned yourself, as the spec has no layout.")
	}
	return list
}

func nvidiaDriver(pool *plan.Pool) []string {
	d, facts := pool.NVIDIA.Driver, pool.Profile.NVIDIA
	switch {
	case isTalos(pool.Profile):
		return []string{"A GPU. Without one, NVIDIA's extensions never start, and Talos reboots every 70 minutes.",
			"With NVSwitches, the nvidia-fabricmanager extension of the same branch too; on B200 boards, also the module ib_umad."}
	case d == nil && isOS(pool.Profile, "amzn", "eks-al2023"):
		return []string{"The AL2023 NVIDIA AMI. The standard one looks the same to Kubernetes, but has no driver.",
			"No other device plugin: give eksctl --install-nvidia-plugin=false, or delete kube-system/nvidia-device-plugin-daemonset."}
	case d == nil:
		return []string{"NVIDIA's driver, with " + strings.Join(facts.SMIPaths, " or ") + ". Load the modules nvidia and nvidia-uvm at boot."}
	}

	list := []string{"No NVIDIA driver of its own: the stack brings " + d.Version + ", but leaves alone a node that has an nvidia-smi."}
	kernels := lists.Map(d.Targets, func(t plan.DriverTarget) string { return t.Kernel })
	switch {
	case len(kernels) > 0 && kernels[0] != "":
		list = append(list, "One of these kernels, as any other gets no driver: "+strings.Join(slices.Compact(kernels), ", ")+".")
	case facts.DriverToolkit != "":
		list = append(list, "The cluster's internal image registry, for the Driver Toolkit, unless nvidia.driver.toolkitImages lists the node's build.")
	case d.RepoConfigMap != "":
		list = append(list, "Headers for its kernel, in the repositories of the ConfigMap "+d.RepoConfigMap+".")
	case len(facts.Subscription) > 0:
		list = append(list, "An active subscription, with which the driver container downloads headers for its kernel.")
	default:
		list = append(list, "Access to the distribution's package repositories, which must still have headers for its kernel.")
	}
	if d.HostMOFED {
		list = append(list, "MOFED, installed on the host.")
	} else if d.RDMA {
		list = append(list, "MOFED, from NVIDIA's Network Operator.")
	}
	return list
}

func nvidiaToolkit(pool *plan.Pool) []string {
	runtime := pool.Runtime
	switch {
	case isTalos(pool.Profile):
		return nil
	case pool.NVIDIA.InstallToolkit && runtime.OwnsRuntimeClass:
		return []string{"A version of " + runtime.Name + " with containerd 2. The toolkit container restarts the whole service once, when it first installs."}
	case pool.NVIDIA.InstallToolkit && runtime.Engine == "crio":
		return []string{"CRI-O 1.30 or later, and a writable /usr/local. The toolkit container restarts CRI-O."}
	case pool.NVIDIA.InstallToolkit:
		return []string{"containerd 1.7.16 or later, and a writable /usr/local. The toolkit container restarts containerd."}
	case pool.Profile.NVIDIA.DefaultRuntime:
		return []string{"The NVIDIA Container Toolkit as the default runtime."}
	case runtime.OwnsRuntimeClass:
		return []string{"The NVIDIA Container Toolkit. Restart " + runtime.Name + " once after you install it."}
	}
	return []string{"The NVIDIA Container Toolkit, with the runtime handler nvidia: run `nvidia-ctk runtime configure --runtime=" +
		runtime.Engine + "`, and restart " + runtime.Engine + "."}
}
