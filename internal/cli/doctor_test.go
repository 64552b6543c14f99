package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// doctorFlags lead to an API server that forbids everything, or to a port where it no longer is.
func doctorFlags(t *testing.T) (*httptest.Server, []string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) }))
	t.Cleanup(server.Close)
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("config", nil, 0o600))
	return server, []string{"doctor", "--kubeconfig", "config", "--server", server.URL}
}

func TestDoctorNamesAnUnreachableServer(t *testing.T) {
	server, args := doctorFlags(t)
	server.Close()
	got := run("", args...)
	assert.Equal(t, exitFailed, got.status)
	assert.Empty(t, got.stdout)
	assert.Contains(t, got.stderr, "cannot reach "+server.URL)
}

func TestDoctorReadsTheDefaultSpecOnlyIfItExists(t *testing.T) {
	_, args := doctorFlags(t)
	got := run("", args...)
	assert.Equal(t, exitFailed, got.status)
	assert.Contains(t, got.stdout, "error: could-not-check")
	assert.Contains(t, run("", append(args, defaultSpec)...).stderr, "no such file")

	require.NoError(t, os.WriteFile(defaultSpec, []byte(specText("profile: tallos, nvidia: {}")), 0o600))
	assert.Contains(t, run("", args...).stderr, "tallos")
}

func TestDoctorBundleReplacesOnlyABundle(t *testing.T) {
	_, args := doctorFlags(t)
	bundle := func(name string) outcome { return run("", append(args, "--bundle", name)...) }
	require.NoError(t, os.WriteFile("notes", []byte("mine"), 0o600))
	assert.Contains(t, bundle("notes").stderr, "notes exists and is not a bundle")
	assert.Equal(t, "mine", readDir(t, ".")["notes"])

	for range 2 {
		assert.Contains(t, bundle("evidence.json").stderr, "saved evidence.json")
	}
	assert.Contains(t, readDir(t, ".")["evidence.json"], "list nodes")
	assert.Equal(t, exitWrongUsage, bundle("-").status)

	got := bundle("absent/evidence.json")
	assert.Contains(t, got.stderr, "cannot save the bundle")
	assert.Contains(t, got.stdout, "could-not-check")
}
