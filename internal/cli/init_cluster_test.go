package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/internal/dev/stacktest"
)

func TestInitPinsTheDriverToolkitOfTheNodesBuild(t *testing.T) {
	image := "registry.example.com/toolkit@sha256:" + strings.Repeat("a", 64)
	listing, err := os.ReadFile(stacktest.Path("e2e/testdata/nodes/openshift-4.19.yaml"))
	require.NoError(t, err)
	listing, err = yaml.YAMLToJSON(listing)
	require.NoError(t, err)
	answers := map[string]string{
		"/version":                 `{"gitVersion": "v1.32.6"}`,
		"/api/v1/nodes":            string(listing),
		"/apis/apps/v1/daemonsets": `{"items": []}`,
		"/apis/image.openshift.io/v1/namespaces/openshift/imagestreams/driver-toolkit": `{"spec": {"tags": [
			{"name": "latest", "from": {"kind": "DockerImage", "name": "registry.example.com/other"}},
			{"name": "9.6.20250715-0", "from": {"kind": "DockerImage", "name": "` + image + `"}}]}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, answers[r.URL.Path])
	}))
	defer server.Close()
	kubeconfig := filepath.Join(t.TempDir(), "config")
	write(t, kubeconfig, fmt.Sprintf("{clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}], current-context: a}", server.URL))

	got := run("", "init", "--cluster", "--kubeconfig", kubeconfig)

	require.Zero(t, got.status, got.stderr)
	rendered := run(got.stdout, "render", "-")
	assert.Contains(t, rendered.stdout, "image: "+image, rendered.stderr)
	assert.NotContains(t, rendered.stdout, "registry.example.com/other")
}
