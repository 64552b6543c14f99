package cluster

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

func connect(t testing.TB, server string) (*Client, error) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(kubeconfig, fmt.Appendf(nil,
		"{clusters: [{name: a, cluster: {server: %q}}], contexts: [{name: a, context: {cluster: a}}], current-context: a}", server), 0o600))
	set := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags := AddFlags(set)
	require.NoError(t, set.Parse([]string{"--kubeconfig", kubeconfig}))
	return flags.Connect(t.Context())
}

func TestListsArePagedAndRefusalsNamed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		assert.Equal(t, http.MethodGet, r.Method)
		switch r.URL.Path + r.URL.Query().Get("limit") + r.URL.Query().Get("continue") {
		case "/version":
			fmt.Fprint(w, `{"gitVersion": "v1.34.3"}`)
		case "/api/v1/nodes500":
			fmt.Fprint(w, `{"metadata": {"continue": "next"}, "items": [{"metadata": {"name": "a"}}]}`)
		case "/api/v1/nodes500next":
			fmt.Fprint(w, `{"items": [{"metadata": {"name": "b"}}]}`)
		case "/apis/apps/v1/namespaces/gpu/daemonsets500":
			w.WriteHeader(http.StatusForbidden)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	c, err := connect(t, server.URL)
	require.NoError(t, err)
	assert.Equal(t, "v1.34.3", c.Version.GitVersion)

	var nodes []*corev1.Node
	survey := &Survey{Context: t.Context(), Client: c}
	require.Equal(t, Read, Visit(survey, Nodes, "", func(n *corev1.Node) { nodes = append(nodes, n) }))
	require.Len(t, nodes, 2)
	assert.Equal(t, "b", nodes[1].Name)

	assert.Equal(t, Unread, Visit(survey, Resource{"apps/v1", "daemonsets", "gpu"}, "", func(*struct{}) {}))
	assert.Equal(t, []string{"list daemonsets.apps in namespace gpu"}, survey.Forbidden)
	assert.NoError(t, survey.Err)
	_, err = Get[struct{}](t.Context(), c, Resource{APIVersion: "v1", Plural: "namespaces"}, "gpu")
	assert.ErrorIs(t, err, ErrNotFound)
}

func TestAServerThatHidesItsNodesIsNoEmptyCluster(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			w.WriteHeader(http.StatusNotFound)
		}
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	c, err := connect(t, server.URL)
	require.NoError(t, err)
	survey, ignore := &Survey{Context: t.Context(), Client: c}, func(*struct{}) {}
	assert.Equal(t, NotServed, Visit(survey, ClusterPolicies, "", ignore))
	require.NoError(t, survey.Err)
	assert.Equal(t, Unread, Visit(survey, Nodes, "", ignore))
	assert.ErrorContains(t, survey.Err, "404 Not Found to /api/v1/nodes")
}

func TestUnreachableServerIsNamed(t *testing.T) {
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	_, err := connect(t, silent.URL)
	assert.ErrorContains(t, err, "cannot reach "+silent.URL+": no answer in 8s")

	silent.Close()
	_, err = connect(t, silent.URL)
	assert.ErrorContains(t, err, "cannot reach "+silent.URL)
}
