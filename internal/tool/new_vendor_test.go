// Package tool_test shows that the tools take their vendors from the model. It has a process of its own, since it adds one.
package tool_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/gpuloom/gpuloom/internal/cli"
	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/names"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/tool/diff"
	"github.com/gpuloom/gpuloom/internal/tool/finding"
)

var acme = &model.Vendor{
	Name: "acme", Title: "Acme", Present: "acme.example/gpu.present",
	PCIVendor: "abcd", PCIClasses: []string{"0302"}, InstanceTypes: `z9\.\w+`,
	Domain: "acme.example/", Whole: []string{"gpu"}, Parts: []string{"slice-"},
}

func TestMain(m *testing.M) {
	model.Vendors = append(model.Vendors, acme)
	m.Run()
}

// gpusOf names the GPUs of each node in the listing.
var gpusOf = map[string][]string{"label": {"acme"}, "bus": {"acme"}, "instance": {"acme"}, "resource": {"acme"}, "network-card": {}}

// listing has a node for each sign of a GPU, and one with another of the vendor's devices.
func listing(t *testing.T) []byte {
	nodes := corev1.NodeList{}
	nodes.Kind = "NodeList"
	for name, label := range map[string]string{
		"label":        acme.Present + "=true",
		"bus":          names.PCILabel("0302", "abcd") + "=true",
		"instance":     corev1.LabelInstanceTypeStable + "=z9.huge",
		"resource":     "",
		"network-card": names.PCILabel("0200", "abcd") + "=true",
	} {
		node := stacktest.Node(stacktest.OS("ubuntu", "24.04"), label)
		node.Name = name
		node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
		if name == "resource" {
			node.Status.Allocatable = corev1.ResourceList{"acme.example/slice-2g": resource.MustParse("4")}
		}
		nodes.Items = append(nodes.Items, *node)
	}
	text, err := json.Marshal(nodes)
	require.NoError(t, err)
	return text
}

func run(stdin []byte, args ...string) string {
	var stdout, stderr strings.Builder
	cli.Run(args, strings.NewReader(string(stdin)), &stdout, &stderr)
	return stdout.String()
}

func save(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}

func assertNamesTheGPUs(t *testing.T, output, id, message string) {
	var report finding.Report
	require.NoError(t, json.Unmarshal([]byte(output), &report))
	got := map[string][]string{}
	for _, node := range report.Nodes {
		got[node.Name] = node.GPUs
	}
	assert.Equal(t, gpusOf, got)
	var messages []string
	for _, f := range report.Findings {
		if f.ID == id && f.Node == "bus" {
			messages = append(messages, f.Message)
		}
	}
	require.Len(t, messages, 1)
	assert.Contains(t, messages[0], message)
}

func TestCheckNamesANewVendorsGPUs(t *testing.T) {
	output := run(stacktest.Spec("profile: ubuntu, amd: {}"), "check", "-", "--nodes", save(t, listing(t)), "--format", "json")
	assertNamesTheGPUs(t, output, "vendor-off", "acme GPU")
}

func TestDoctorNamesANewVendorsGPUs(t *testing.T) {
	nodes := listing(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := []byte("{}")
		if r.URL.Path == "/api/v1/nodes" {
			answer = nodes
		}
		_, _ = w.Write(answer)
	}))
	defer server.Close()
	output := run(nil, "doctor", "--kubeconfig", save(t, nil), "--server", server.URL, "--format", "json")
	assertNamesTheGPUs(t, output, "no-plugin", "the node has Acme GPUs")
}

func TestInitNamesANewVendor(t *testing.T) {
	assert.Contains(t, run(listing(t), "init", "--nodes", "-"), "\n  acme: {}\n")
}

func TestDiffReportsANewVendorsRenamedResource(t *testing.T) {
	offering := func(name plan.Resource) *plan.Plan {
		return &plan.Plan{Pools: []*plan.Pool{{Offers: []*plan.Offer{{Vendor: acme, Resources: []plan.Resource{name}}}}}}
	}
	assert.Equal(t, []string{"On every node: pods that ask for acme.example/gpu must now ask for acme.example/slice-2g."},
		diff.ComparePlans(offering("acme.example/gpu"), offering("acme.example/slice-2g")))
}
