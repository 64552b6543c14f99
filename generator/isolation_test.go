package generator_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	. "github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/lists"
)

const pluginPod = "nvidia-device-plugin"

func TestIsolationWithOurToolkitChangesOnlyThatPod(t *testing.T) {
	stack := Example(t, "isolation")
	env := stack.Env(toolkitPod, toolkitPod)
	assert.Equal(t, "false", env["ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED"])
	assert.NotContains(t, env, "ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "that would be another way in")
	assert.Equal(t, "toolkit", rolled(t, nil, map[string]string{"nvidia.isolation": "true"}))
	assert.Empty(t, stack.Warnings)
}

func TestIsolationWithTheHostsToolkitIsProvedBeforeThePluginStarts(t *testing.T) {
	stack := Render(t, "profile: eks-al2023, nvidia: {isolation: true}")
	assert.Equal(t, "volume-mounts", stack.Env(pluginPod, pluginPod)["DEVICE_LIST_STRATEGY"])
	assert.Equal(t, []string{"wait-for-driver", "check-isolation", "check-mounts"},
		lists.Map(stack.Pod(pluginPod).InitContainers, func(c corev1.Container) string { return c.Name }))
	assert.Equal(t, "all", stack.Env(pluginPod, "check-isolation")["NVIDIA_VISIBLE_DEVICES"])
	assert.Equal(t, "/dev/null", stack.HostPaths(pluginPod, "check-mounts")["/var/run/nvidia-container-devices/all"])
	for _, name := range []string{"check-isolation", "check-mounts"} {
		assert.Equal(t, []corev1.Capability{"ALL"}, stack.Container(pluginPod, name).SecurityContext.Capabilities.Drop, name)
	}
}

func TestAPoolsIsolationGetsItsOwnDaemonSet(t *testing.T) {
	for profile, want := range map[string]string{"ubuntu": "nvidia-toolkit-p", "generic": "nvidia-device-plugin-p"} {
		names := Render(t, "profile: "+profile+", nvidia: {}, pools: [{name: p, nvidia: {isolation: true}}]").Names("DaemonSet")
		assert.Equal(t, []string{want}, lists.Where(names, func(name string) bool { return strings.HasSuffix(name, "-p") }), profile)
	}
}

func TestOurOwnPodsKeepTheirGPUsUnderIsolation(t *testing.T) {
	EachExample(t, func(t *testing.T, _ string, stack *Stack) {
		for name, template := range stack.Templates() {
			for _, c := range Containers(template.Spec) {
				if slices.Contains(c.Env, corev1.EnvVar{Name: "NVIDIA_VISIBLE_DEVICES", Value: "all"}) && c.Name != "check-isolation" {
					assert.Equal(t, new(true), c.SecurityContext.Privileged, "%s of %s", c.Name, name)
				}
			}
		}
	})
}

func TestIsolationSaysWhatRestsOnTheHost(t *testing.T) {
	const own = "profile: own, profiles: [{name: own, extends: ubuntu, nvidia: {defaultRuntime: true}}], "
	for body, want := range map[string]string{
		"profile: talos, nvidia: {isolation: true}":                     "`accept-nvidia-visible-devices-as-volume-mounts = true`, or the plugin does not start",
		"profile: generic, nvidia: {isolation: true, allocation: dra}":  "can neither set nor check this in a preinstalled toolkit",
		"profile: eks-bottlerocket, nvidia: {isolation: true}":          "does this by default, and the stack does not check",
		own + "nvidia: {isolation: true}":                               "configures only the toolkit that the stack installs",
		"profile: ubuntu, nvidia: {isolation: true, allocation: dra}":   "",
		"profile: gke, nvidia: {isolation: true, allocation: platform}": "",
	} {
		if warnings := Render(t, body).Warnings; want == "" {
			assert.Empty(t, warnings, body)
		} else {
			assert.Contains(t, fmt.Sprint(warnings), want, body)
		}
	}
	assertRefusals(t, map[string]string{
		"profile: generic, nvidia: {isolation: true, allocation: platform}": "spec.nvidia.isolation: the platform runs both plugin and toolkit here",
	})
}
