package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
)

func TestInitPassesCheckOnEveryListing(t *testing.T) {
	listings, err := filepath.Glob(stacktest.Path("e2e", "testdata", "nodes", "*.yaml"))
	require.NoError(t, err)
	require.NotEmpty(t, listings)
	for _, listing := range listings {
		written := run("", "init", "--nodes", listing)
		if strings.Contains(listing, "eks-special") {
			// An NFD has labelled all of its GPU nodes but one, and a second NFD is no cure.
			assert.Equal(t, 1, written.status)
			assert.Regexp(t, `(?s)on:  karpenter\n.*make the cluster's NFD run.*\n1 error`, written.stderr)
			continue
		}
		require.Zero(t, written.status, written.stderr)
		assert.Equal(t, strings.Contains(listing, "mixed-os"), strings.Contains(written.stdout, `values: ["8.10"]`))
		checked := run(written.stdout, "check", "-", "--nodes", listing)
		assert.Zero(t, checked.status, checked.stdout)
		assert.Contains(t, checked.stdout, "-device-plugin")
		assert.NotRegexp(t, ".{81}", written.stdout+checked.stdout)
	}
}

func TestInitForEveryProfileIsValid(t *testing.T) {
	for _, profile := range catalog.Profiles.Names() {
		checked := run(run("", "init", "--profile", profile, "--vendor", "NVIDIA,intel").stdout, "check", "-")
		assert.Zero(t, checked.status, checked.stderr)
	}
}

func TestCheckReadsWorkloadsWithoutNodes(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.yml"), "kind: Pod\r\nspec: {containers: [{resources: {limits: {nvidia.com/gpu: 1}}}]}\r\n")
	got := run(specText("profile: ubuntu, nvidia: {sharing: {replicas: 2, rename: true}}"), "check", "-", "--workloads", dir)
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stdout, "ask for nvidia.com/gpu.shared")
}

func TestCheckAndInitRefuseWrongUsage(t *testing.T) {
	for _, line := range []string{"check - --nodes -", "check --nodes=", "check --context a", "init", "init --profile talos", "init --profile x --vendor amd"} {
		assert.Equal(t, 2, run("", strings.Fields(line)...).status, line)
	}
}

// BenchmarkCheck has nodes of 10 kB, with NFD's labels and their images. The last size is refused.
func BenchmarkCheck(b *testing.B) {
	node := stacktest.Node(stacktest.NVIDIA, stacktest.OS("rhel", "9.6"), "kubernetes.io/hostname=NAME")
	node.Name = "NAME"
	for i := range 70 {
		node.Labels[fmt.Sprint("feature.node.kubernetes.io/cpu-cpuid.F", i)] = "true"
	}
	node.Status.Images = make([]corev1.ContainerImage, 35)
	for i := range node.Status.Images {
		node.Status.Images[i].Names = []string{fmt.Sprintf("registry.example.com/team/image-%d@sha256:%064d", i, i), "registry.example.com/team/image:v1"}
	}
	item, err := yaml.Marshal([]any{node})
	require.NoError(b, err)
	for _, count := range []int{500, 5000, 10_001} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			var listing strings.Builder
			listing.WriteString("items:\n")
			for i := range count {
				listing.WriteString(strings.ReplaceAll(string(item), "NAME", fmt.Sprint("n", i)))
			}
			b.ReportAllocs()
			for b.Loop() {
				got := run(listing.String(), "check", stacktest.Path("examples", "rhel"), "--nodes", "-")
				require.Equal(b, count/10_001, got.status, got.stderr)
			}
		})
	}
}
