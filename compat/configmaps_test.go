package compat_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

// A pod cannot start if a key that it mounts has gone.
func TestConfigMapsKeepTheirKeys(t *testing.T) {
	var today []string
	for _, spec := range storedSpecs(t) {
		for _, configMap := range stacktest.All[corev1.ConfigMap](spec.render(t), "ConfigMap") {
			for key := range configMap.Data {
				today = append(today, spec.name+" "+configMap.Name+" "+key)
			}
		}
	}
	assertKept(t, releasedFile("configmaps.txt"), today)
}

var loadsScript = regexp.MustCompile(`(?m)^\. /gpuloom/([\w.-]+)`)

// An old pod gets today's text of the keys that its own volume lists, and no other key.
func TestOldPodsCanLoadTodaysScripts(t *testing.T) {
	stacks := map[string]*stacktest.Stack{}
	var today []string
	for _, spec := range storedSpecs(t) {
		stacks[spec.name] = spec.render(t)
		for _, mount := range scriptMounts(stacks[spec.name]) {
			today = append(today, spec.name+" "+mount)
		}
	}
	loads := 0
	for _, line := range released(t, releasedFile("mounts.txt"), today) {
		words := strings.Fields(line)
		spec, pod, configMap, mounted := words[0], words[1], words[2], words[3:]
		if !assert.Contains(t, stacks, spec, "a stored spec is gone") {
			continue
		}
		scripts := stacks[spec].Data(configMap)
		for _, key := range mounted {
			if _, kept := scripts[key]; !kept {
				t.Errorf("%s: a released %s pod mounts %s, which %s no longer has", spec, pod, key, configMap)
			}
			for _, loaded := range loadsScript.FindAllStringSubmatch(scripts[key], -1) {
				loads++
				if !slices.Contains(mounted, loaded[1]) {
					t.Errorf("%s: %s loads %s, which a released %s pod does not mount; put the new behaviour under a new key", spec, key, loaded[1], pod)
				}
			}
		}
	}
	assert.NotZero(t, loads, "no line matches %s, so nothing was checked", loadsScript)
}

// scriptMounts has a line for each workload that runs scripts: its name, their ConfigMap and their keys.
func scriptMounts(stack *stacktest.Stack) (lines []string) {
	for name, template := range stack.Templates() {
		for _, volume := range template.Spec.Volumes {
			if volume.Name == "scripts" {
				words := []string{name, volume.ConfigMap.Name}
				for _, item := range volume.ConfigMap.Items {
					words = append(words, item.Key)
				}
				lines = append(lines, strings.Join(words, " "))
			}
		}
	}
	return lines
}
