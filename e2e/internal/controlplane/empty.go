package controlplane

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/e2e/internal/await"
)

// systemKey matches the namespaces that the controllers are still filling when a cluster is first lent.
var systemKey = regexp.MustCompile(`/kube-(system|public|node-lease)/`)

// empty removes whatever earlier tests created. It deletes in etcd, which reaches every kind and waits for no
// finalizer; through the API, a Namespace alone takes five seconds. Watchers see ordinary deletions.
func (s *servers) empty(t testing.TB) {
	t.Helper()
	// A controller may create an object after a pass has listed the keys, so the last pass must find nothing.
	await.Until(t, "the cluster to be empty", func() error {
		var deleted []string
		for _, key := range s.keys(t) {
			if !s.builtIn[key] && !systemKey.MatchString(key) {
				s.etcd(t, "deleterange", etcdRequest{Key: []byte(key)})
				deleted = append(deleted, key)
			}
		}
		if len(deleted) > 0 {
			return fmt.Errorf("these keep coming back: %v", deleted)
		}
		return nil
	})
}

func (s *servers) recordBuiltIn(t testing.TB) {
	s.builtIn = map[string]bool{}
	for _, key := range s.keys(t) {
		s.builtIn[key] = true
	}
}

// keys lists the API server's objects in the order of their creation, which puts owners before what they own.
func (s *servers) keys(t testing.TB) []string {
	response := s.etcd(t, "range", etcdRequest{
		Key:        []byte("/registry/"),
		RangeEnd:   []byte("/registry0"),
		KeysOnly:   true,
		SortTarget: "CREATE",
	})
	keys := make([]string, len(response.KVs))
	for i, kv := range response.KVs {
		keys[i] = string(kv.Key)
	}
	return keys
}

type etcdRequest struct {
	Key        []byte `json:"key"`
	RangeEnd   []byte `json:"range_end,omitempty"`
	KeysOnly   bool   `json:"keys_only,omitempty"`
	SortTarget string `json:"sort_target,omitempty"`
}

type etcdResponse struct {
	KVs []struct {
		Key []byte `json:"key"`
	} `json:"kvs"`
}

// etcd calls etcd's JSON gateway.
func (s *servers) etcd(t testing.TB, method string, request etcdRequest) etcdResponse {
	body, err := json.Marshal(request)
	require.NoError(t, err)
	reply, err := http.Post(s.etcdURL+"/v3/kv/"+method, "application/json", bytes.NewReader(body))
	require.NoError(t, err)
	defer reply.Body.Close() //nolint:errcheck // It is only read.
	require.Equal(t, http.StatusOK, reply.StatusCode, "etcd %s", method)
	var response etcdResponse
	require.NoError(t, json.NewDecoder(reply.Body).Decode(&response))
	return response
}
