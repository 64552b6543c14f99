package host

import (
	"cmp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/marks"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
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
		list = append(list, "An amd64 node on which the "+options.IntelModule+" module, with its firmware, drives the GPU. "+
			"Arc cards need kernel 6.2 or later. Battlemage, Lunar Lake and later use xe, and older GPUs use i915; choose with --intel-module.")
	case model.AMD:
		list = append(list, "An amd64 node on which the amdgpu module, with its firmware, drives the GPU and provides /dev/kfd.")
	default:
		list = slices.Concat(list, platformPlugin(pool), nvidiaDriver(pool), nvidiaToolkit(pool), isolation(pool.NVIDIA), computeDomains(pool), mig(pool))
	}
	return append(list, kubernetes(pool, vendor)...)
}

// kubernetes is what DRA and the exporters need of the cluster and of the node's kubelet.
func kubernetes(pool *plan.Pool, vendor *model.Vendor) (list []string) {
	offer := pool.Offer(vendor)
	switch {
	case offer.DeviceClass == "":
	case vendor == model.NVIDIA:
		list = append(list, "For DRA: Kubernetes 1.34.2 and driver 580 at least, and CDI turned on in the runtime.")
	default:
		list = append(list, "For DRA: Kubernetes 1.34 at least, and CDI turned on in the runtime, which must read /var/run/cdi.")
	}
	if offer.ServesResourceByDRA() {
		list = append(list, "For pods that ask for "+string(offer.Resources[0])+": Kubernetes 1.36, or the feature gate DRAExtendedResource "+
			"on the control plane and the kubelet.")
	}
	if root := pool.Runtime.KubeletRoot; root != "" && pool.UsesKubeletRoot(vendor) {
		list = append(list, "A kubelet whose --root-dir is "+root+". For another, describe the runtime under runtimes.")
	}
	return list
}

// platformPlugin says who runs the device plugin, if that can be the platform.
func platformPlugin(pool *plan.Pool) []string {
	plugin, theirs := pool.Profile.NVIDIA.PlatformPlugin, pool.NVIDIA.ByPlatform()
	switch {
	case plugin == nil && theirs:
		return []string{"A device plugin of its own that offers " + plan.GPUResource + ", as the stack brings none."}
	case plugin == nil:
		return nil
	}
	switch turnOff := cmp.Or(plugin.TurnOff, "turn it off"); {
	case !theirs && len(plugin.When) > 0:
		return []string{"No plugin of the platform's, which runs on nodes with " + marks.Text(plugin.When) + ". To avoid it, " + turnOff + "."}
	case !theirs:
		return []string{"No plugin of the platform's: " + turnOff + "."}
	}
	text := "The platform's own device plugin, as the stack brings none."
	if len(plugin.When) > 0 {
		text += " Such a node has the labels " + marks.Text(plugin.When) + "."
	}
	if len(plugin.Unless) > 0 {
		text += " It runs unless the node has " + marks.Text(plugin.Unless) + "."
	}
	if plugin.HasExporter {
		text += " The platform runs the exporter too."
	}
	return []string{text}
}

func computeDomains(pool *plan.Pool) []string {
	if !pool.HasComputeDomains() {
		return nil
	}
	list := []string{"For ComputeDomains: GPUs with multi-node NVLink, Kubernetes 1.34.2 and driver 570.158.01 at least, and CDI turned on in the runtime."}
	if pool.NVIDIA.Driver == nil {
		list = append(list, "The package nvidia-imex of the driver's version, with its service masked, since each domain runs its own daemon: "+
			"`systemctl mask --now nvidia-imex.service`.")
	}
	return list
}

func mig(pool *plan.Pool) (list []string) {
	if mig := pool.NVIDIA.MIG; mig.Partitions() {
		list = append(list, "GPUs that can take the MIG layout, and no workload on them while it changes.")
	} else if mig.FollowsLabel() {
		list = append(list, "For MIG devices: the node label "+names.MIGLayout+", which names a layout that the GPUs can take. No workload may use them while it changes.")
	} else if mig.Strategy != "none" && mig.Layout == "" {
		list = append(list, "For MIG devices: GPUs that you have partitioned yourself, as the spec has no layout.")
	}
	return list
}

func hostDriver(pool *plan.Pool) string {
	facts := pool.Profile.NVIDIA
	// Only the pods that write a CDI spec wait for nvidia-uvm, which an older Jetson lacks.
	modules := "its modules loaded at boot, including nvidia-uvm if it has that one."
	if pool.NVIDIA.InstallToolkit || pool.NVIDIA.DRA || pool.HasComputeDomains() {
		modules = "the modules nvidia and nvidia-uvm loaded at boot."
	}
	text := "NVIDIA's driver, with " + layout.Or(facts.SMIPaths) + ", and with " + modules
	switch plugin := facts.PlatformPlugin; {
	case pool.NVIDIA.NoToolkit:
		return "The driver that the platform installs with its plugin, in " + facts.DriverRoot + ". No toolkit is needed."
	case plugin != nil && plugin.NoToolkit:
		return text + " The platform installs it only with its own plugin, so run its driver installer yourself."
	case facts.ModesReason != "" && !slices.Contains(facts.DriverModes, spec.Container):
		return text + " The stack brings none: " + facts.ModesReason + "."
	}
	return text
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
		if pool.NVIDIA.NoToolkit || pool.NVIDIA.ByPlatform() {
			return []string{hostDriver(pool)}
		}
		return []string{hostDriver(pool), "With Secure Boot on, driver modules that are signed with a key that the host trusts."}
	}

	list := []string{"No NVIDIA driver of its own: the stack brings " + d.Version + ", but leaves alone a node that has an nvidia-smi."}
	for _, id := range pool.Profile.OS.IDs {
		if !slices.ContainsFunc(facts.DriverImages, func(image spec.DriverImage) bool { return image.ID == id }) {
			list[0] += " No driver image is for the OS " + id + ", so such a node does need its own, with " + layout.Or(facts.SMIPaths) + "."
		}
	}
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
	list = append(list, secureBoot(len(kernels) > 0 && kernels[0] != ""),
		"On B200 boards, the modules mlx5_ib and ib_umad loaded at boot, for the fabric manager. On Ubuntu, they need linux-modules-extra.")
	if d.HostMOFED {
		list = append(list, "MOFED, installed on the host.")
	} else if d.RDMA {
		list = append(list, "MOFED, from NVIDIA's Network Operator.")
	}
	return list
}

// secureBoot is what a driver container needs of a kernel that may check the signatures of modules.
func secureBoot(precompiled bool) string {
	if precompiled {
		return "Secure Boot turned off, unless the precompiled modules are signed with a key that the host trusts, as Ubuntu's and SUSE's own are."
	}
	return "Secure Boot turned off. The stack compiles the driver on the node and cannot sign it, so the kernel would refuse it. " +
		"To keep Secure Boot, use your distribution's signed driver, on the host or as precompiled images (nvidia.driver.kernels)."
}
