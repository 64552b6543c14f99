package nvidia

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/encode"
	"github.com/gpuloom/gpuloom/internal/render/kube"
)

var migManager = kube.Component{
	Is:    model.NVIDIAMIGManager,
	Runs:  func(s kube.Scope) bool { return s.NVIDIA.MIG.Layout != "" },
	Reads: reads("nvidia.mig"),
	// Until the manager has started, the node's state label still describes the previous layout, so the pod may be Ready too early.
	MinReadySeconds: 60,
	Needs: func(s kube.Scope) []kube.Requirement {
		// A node whose label names another layout gets no manager, so a take-over sees that nothing would partition it.
		needs := []kube.Requirement{kube.In(names.MIGLayout, s.NVIDIA.MIG.Choices()...)}
		if s.NVIDIA.MIG.FollowsLabel() && s.NVIDIA.MIG.Defined == nil {
			// People also give the label all-disabled to GPUs without MIG, from which the manager cannot work out the stock layouts.
			needs = append(needs, kube.NotIn(names.MIGCapable, "false"))
		}
		return needs
	},
	Pod: migManagerPod,
}

func migManagerPod(s kube.Scope) kube.Pod {
	mig := s.NVIDIA.MIG
	files := map[string]string{"clients.yaml": encode.Config(hostClients)}
	env := []corev1.EnvVar{
		allGPUs,
		kube.Env("NVIDIA_MIG_CONFIG_DEVICES", "all"),
		kube.NodeName,
		kube.FieldEnv("DEFAULT_GPU_CLIENTS_NAMESPACE", "metadata.namespace"),
		kube.Env("GPU_CLIENTS_FILE", "/config/clients.yaml"),
	}
	// Without CONFIG_FILE, the manager works out the stock layouts from the hardware.
	if mig.Defined != nil {
		files["layouts.yaml"] = encode.Config(newLayouts(mig.Defined...))
		env = append(env, kube.Env("CONFIG_FILE", "/config/layouts.yaml"))
	} else if mig.FollowsLabel() {
		// The manager falls back on this file if the host's driver is too old to list its profiles. Otherwise it would exit.
		files["layouts.yaml"] = encode.Config(newLayouts(plan.WholeGPUs()))
		env = append(env, kube.Env("DEFAULT_CONFIG_FILE", "/config/layouts.yaml"))
	}
	mounts := []kube.Mount{
		s.Config("/config", files),
		// The host's root is writable here: if the host has its own driver, the manager copies itself there to stop the host's services.
		writableHostRoot,
		kube.HostPath("host-sys", "/sys"),
	}
	if s.NVIDIA.InstallToolkit {
		env = append(env, kube.Env("CDI_ENABLED", "true"), cdiHook(s))
		mounts = append(mounts, kube.CDISpecs)
	}
	if dir := s.Profile.NVIDIA.ToolkitDir; dir != "" {
		// The manager's copy of itself goes beside the toolkit, since the usual place may be read-only.
		env = append(env, kube.Env("HOST_NVIDIA_DIR", dir))
	}
	setUp := []kube.Container{stackCheck(s).Wait(), copyShell(s)}
	command := []string{"nvidia-mig-manager"}
	if mig.FollowsLabel() {
		command, mounts = scripts.Command("renew-mig-manager.sh", command...), append(mounts, scripts.Mount("renew-mig-manager.sh"))
	} else {
		setUp = append(setUp, kube.Container{
			Name:     names.ChooseLayout,
			Image:    s.Images().Kubectl,
			Command:  []string{"kubectl", "label", "node", "$(NODE_NAME)", "--overwrite", names.MIGLayout + "=" + mig.Layout},
			Env:      []corev1.EnvVar{kube.NodeName},
			Security: kube.Nobody(),
			Requests: kube.Requests("10m", "64Mi"),
		})
	}
	return kube.Pod{
		RuntimeClass: runtimeClass(s.Pool),
		HostPID:      true,
		HostIPC:      true,
		Calls: []kube.Call{
			kube.Anywhere("nodes", "get", "list", "watch", "patch"),
			// The manager waits for the pods that it paused, and restarts the validator.
			kube.Anywhere("pods", "list"),
			kube.InNamespace("pods", "delete"),
		},
		Init: setUp,
		Containers: []kube.Container{withDriverRoot(s, kube.Container{
			Image:    s.Images().NVIDIAMIGManager,
			Command:  command,
			Env:      env,
			Mounts:   mounts,
			Security: kube.Privileged(),
			Requests: kube.Requests("10m", "64Mi"),
		}), layoutState(s)},
	}
}

// layoutState keeps the pod unready until the layout is applied, which stops a rollout at a failure.
func layoutState(s kube.Scope) kube.Container {
	c := kubectlScript(s, "layout-state", "layout-state.sh", kube.NodeName)
	c.Readiness = &corev1.Probe{ProbeHandler: kube.Exec(append(slices.Clone(c.Command), "ready")), PeriodSeconds: 20, TimeoutSeconds: 70, FailureThreshold: 1}
	c.Command = append(c.Command, "idle")
	return c
}

// hostClients are the host's services that hold a GPU open. The manager stops them while it changes the layout.
var hostClients = struct {
	Version  string   `json:"version"`
	Services []string `json:"systemd-services"`
}{"v1", []string{
	"dcgm.service", "dcgm-exporter.service", "nv_peer_mem.service", "nvidia-dcgm.service",
	"nvsm.service", "nvsm-api-gateway.service", "nvsm-core.service", "nvsm-mqtt.service", "nvsm-notifier.service",
}}

// layouts is the configuration file of mig-parted, which the manager runs to partition the GPUs.
type layouts struct {
	Version string                   `json:"version"`
	Layouts map[string][]layoutEntry `json:"mig-configs"`
}

type layoutEntry struct {
	// Models are PCI IDs, each a device's followed by its vendor's.
	Models []string `json:"device-filter,omitempty"`
	// Devices is "all" or a list of indexes.
	Devices  any            `json:"devices"`
	Enabled  bool           `json:"mig-enabled"`
	Profiles map[string]int `json:"mig-devices,omitempty"`
}

func newLayouts(defined ...spec.MIGLayout) layouts {
	file := layouts{Version: "v1", Layouts: map[string][]layoutEntry{}}
	for _, layout := range defined {
		models := lists.Map(layout.DeviceIDs, func(id string) string { return "0x" + strings.ToUpper(id+model.NVIDIA.PCIVendor) })
		for _, devices := range layout.Devices {
			entry := layoutEntry{Models: models, Devices: "all", Enabled: len(devices.Profiles) > 0, Profiles: devices.Profiles}
			if devices.GPUs != nil {
				entry.Devices = devices.GPUs
			}
			file.Layouts[layout.Name] = append(file.Layouts[layout.Name], entry)
		}
	}
	return file
}
