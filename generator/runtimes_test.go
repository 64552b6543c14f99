package generator_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

const toolkitPod = "nvidia-toolkit"

func TestTheToolkitSeesEachRuntimesFiles(t *testing.T) {
	for example, tc := range map[string]struct{ env, hostPaths map[string]string }{
		"k0s": {
			map[string]string{
				"RUNTIME_CONFIG":         "/runtime/config-dir/containerd.toml",
				"RUNTIME_CONFIG_INCLUDE": "/runtime/config-dir/containerd.d/nvidia-gpuloom.toml",
				"RUNTIME_CTR_PROGRAM":    "k0s",
			},
			map[string]string{"/runtime/config-dir": "/etc/k0s", "/runtime/sock-dir": "/run/k0s"},
		},
		"microk8s": {
			map[string]string{
				"RUNTIME_CONFIG":          "/runtime/config-dir/containerd.toml",
				"RUNTIME_CONFIG_TEMPLATE": "/runtime/config-dir/containerd-template.toml",
			},
			map[string]string{"/runtime/config-dir": "/var/snap/microk8s/current/args", "/runtime/sock-dir": "/var/snap/microk8s/common/run"},
		},
		"own-runtime": {
			map[string]string{"RUNTIME_CONFIG": "/runtime/config-dir/config.toml", "RUNTIME_DROP_IN_CONFIG_HOST_PATH": "/opt/site/containerd/conf.d/99-nvidia.toml"},
			map[string]string{"/runtime/config-dir": "/opt/site/containerd", "/runtime/sock-dir": "/run/site"},
		},
	} {
		stack := Example(t, example)
		assert.Subset(t, stack.Env(toolkitPod, toolkitPod), tc.env, example)
		assert.Subset(t, stack.HostPaths(toolkitPod, toolkitPod), tc.hostPaths, example)
	}
}

func TestTheKubeletsRootMovesAllButTheDevicePlugins(t *testing.T) {
	const plugins = "/var/lib/kubelet/device-plugins"
	stack := Example(t, "own-runtime")
	assert.Equal(t, "/data/kubelet/pod-resources", stack.HostPaths("nvidia-dcgm-exporter", "nvidia-dcgm-exporter")["/var/lib/kubelet/pod-resources"])
	assert.Equal(t, plugins, stack.HostPaths("nvidia-device-plugin", "nvidia-device-plugin")[plugins])
}

// So a runtime is data: the built-in ones pass the same checks, and no code knows their names.
func TestACopyOfABuiltInRuntimeRendersTheSame(t *testing.T) {
	for _, name := range catalog.Runtimes.Names() {
		own := *catalog.Runtimes.Get(name)
		own.Name = "copy"
		flow, err := json.Marshal(own)
		assert.NoError(t, err)
		const rest = `profile: rhel, osVersions: ["9"], nvidia: {metrics: {enabled: true}}, runtime: `
		assert.Equal(t, string(Render(t, rest+name).YAML()), string(Render(t, rest+"copy, runtimes: ["+string(flow)+"]").YAML()), name)
	}
}

func TestRefusedRuntimes(t *testing.T) {
	const (
		at         = "spec.runtimes[0]."
		containerd = "name: a, engine: containerd, socket: /run/a/c.sock"
		files      = containerd + ", config: /etc/a/c.toml, dropIn: /etc/a/d/n.toml"
	)
	own := func(runtime string) string { return "profile: ubuntu, nvidia: {}, runtimes: [{" + runtime + "}]" }
	assertRefusals(t, map[string]string{
		own("engine: containerd, socket: /run/a/c.sock"):            at + "name: missing",
		own("name: k0s, engine: containerd, socket: /run/a/c.sock"): at + "name: there is a runtime k0s already",
		own("name: a b, engine: containerd, socket: /run/a/c.sock"): at + `name: "a b" is not a valid name`,
		own(containerd + "}, {" + containerd):                       "spec.runtimes[1].name: there is a runtime a already",
		own("name: a") + ", runtime: a":                             at + "engine: missing; write containerd or crio",
		own("name: a, engine: docker"):                              at + `engine: found "docker"`,
		own("name: a, engine: containerd"):                          at + "socket: missing",
		own("name: a, engine: containerd, socket: c.sock"):          at + `socket: "c.sock" is not a plain absolute path`,
		own("name: a, engine: containerd, socket: /c.sock"):         at + `socket: "/c.sock" would have a pod mount the host's root`,
		own(containerd + ", kubeletRoot: /a/../b"):                  at + `kubeletRoot: "/a/../b" is not a plain absolute path`,
		own(containerd + `, ctrProgram: "k0s; reboot"`):             at + "ctrProgram: not the name of one program",
		own(containerd + ", kubeletVersion: '(a'"):                  at + "kubeletVersion: error parsing regexp",
		own(containerd + `, nodeLabels: {a: "b c"}`):                at + `nodeLabels[a]: "b c" is not a label value`,

		own(containerd + ", config: /etc/a/c.toml"):                                at + "dropIn: missing",
		own(containerd + ", dropIn: /etc/a/d/n.toml"):                              at + "config: missing",
		own(containerd + ", config: /etc/a/c.toml, dropIn: /etc/b/d/n.toml"):       at + "dropIn: the toolkit's pod can replace it safely only in a directory beside config; write it like /etc/a/conf.d/99-nvidia.toml",
		own(containerd + ", config: /etc/a/c.toml, dropIn: /etc/a/d/n.conf"):       at + "dropIn: containerd would not import this file",
		own(files + ", configTemplate: /etc/b/t.toml"):                             at + "configTemplate: the toolkit's pod sees only the directory of config",
		own(files + ", configTemplate: /etc/a/c.toml"):                             at + "configTemplate: the toolkit's pod sees only the directory of config",
		own(files + ", configInclude: /etc/a/d/i.toml"):                            at + "configInclude: name a file in a directory that is in /etc/a",
		own(files + ", configInclude: /etc/a/e/i.toml, configTemplate: /etc/a/t"):  at + "configInclude: the toolkit imports its drop-in in one file",
		own("name: a, engine: crio, config: /a/c, dropIn: /a/d/n, socket: /run/s"): at + "socket: only containerd takes this",

		own("name: a, engine: containerd, socket: /run/k3s/containerd/containerd.sock, config: /a/c, dropIn: /a/d/n.toml"): at + "socket: this is the socket of k3s",

		"profile: talos, nvidia: {}, runtime: b, runtimes: [{" + containerd + "}]": `spec.runtime: profile talos has no runtime "b"; write containerd or a`,
	})
}

func TestToolkitDir(t *testing.T) {
	in := func(dir, rest string) string {
		return "profile: own, profiles: [{name: own, extends: ubuntu, nvidia: {toolkitDir: " + dir + "}}], " + rest
	}
	stack := Render(t, in("/opt/nvidia", "nvidia: {mig: {strategy: single, layout: all-1g.5gb}}"))
	assert.Equal(t, "/opt/nvidia", stack.Env(toolkitPod, toolkitPod)["ROOT"])
	assert.Equal(t, "/opt/nvidia", stack.HostPaths(toolkitPod, toolkitPod)["/opt/nvidia"])
	for _, pod := range []string{"nvidia-device-plugin", "nvidia-mig-manager"} {
		assert.Equal(t, "/opt/nvidia/toolkit/nvidia-cdi-hook", stack.Env(pod, pod)["NVIDIA_CDI_HOOK_PATH"], pod)
	}
	assert.Equal(t, "/opt/nvidia", stack.Env("nvidia-mig-manager", "nvidia-mig-manager")["HOST_NVIDIA_DIR"])
	assert.NotContains(t, string(stack.YAML()), "/usr/local/nvidia")

	assert.Empty(t, Render(t, in("/opt/nvidia", "runtime: k3s, nvidia: {driver: {mode: preinstalled}}")).Warnings)
	assertRefusals(t, map[string]string{
		in("/opt/nvidia", "runtime: rke2, nvidia: {}"): "spec.runtime: rke2 finds the toolkit only in /usr/local/nvidia, and profile own installs it in /opt/nvidia",
		in("/run/nvidia", "nvidia: {}"):                "spec.profile: the toolkitDir of profile own, /run/nvidia, does not outlast a reboot",
		in("/usr", "nvidia: {}"):                       "spec.profile: the toolkitDir of profile own, /usr, ",
	})
}
