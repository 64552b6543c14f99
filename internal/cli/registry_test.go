package cli

import (
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	memory "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/random"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/tool/registry"
)

const (
	mirrorHost     = "registry.example.com"
	mirrorAddress  = mirrorHost + "/gpu"
	mirrorPassword = "made-up-password"
	mirroredAMD    = "profile: talos, amd: {}, images: {registry: " + mirrorAddress + "}"
)

// gate may answer a request in a registry's place.
type gate func(http.ResponseWriter, *http.Request) (answered bool)

// fakeRegistry is a registry in memory, served on loopback.
type fakeRegistry struct {
	*httptest.Server
	store    http.Handler
	mutex    sync.Mutex
	gate     gate
	requests []string
}

func newFakeRegistry(t *testing.T, start func(*httptest.Server)) *fakeRegistry {
	quiet := log.New(io.Discard, "", 0)
	r := &fakeRegistry{store: memory.New(memory.Logger(quiet))}
	r.Server = httptest.NewUnstartedServer(r)
	r.Config.ErrorLog = quiet
	start(r.Server)
	t.Cleanup(r.Close)
	return r
}

func (r *fakeRegistry) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mutex.Lock()
	r.requests = append(r.requests, request.Method+" "+request.URL.Path)
	gate := r.gate
	r.mutex.Unlock()
	if gate == nil || !gate(w, request) {
		r.store.ServeHTTP(w, request)
	}
}

// setGate also forgets the requests so far.
func (r *fakeRegistry) setGate(g gate) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.gate, r.requests = g, nil
}

func (r *fakeRegistry) asked() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return strings.Join(r.requests, "\n")
}

// RoundTrip is the tests' own way to the store, past the gate.
func (r *fakeRegistry) RoundTrip(request *http.Request) (*http.Response, error) {
	served := request.Clone(request.Context())
	if served.Body == nil {
		served.Body = http.NoBody
	}
	recorder := httptest.NewRecorder()
	r.store.ServeHTTP(recorder, served)
	response := recorder.Result()
	response.Request = request
	return response, nil
}

// publish stores a new index of two images, and returns its digest.
func (r *fakeRegistry) publish(t *testing.T, image string) string {
	t.Helper()
	index, err := random.Index(256, 1, 2)
	require.NoError(t, err)
	require.NoError(t, remote.WriteIndex(parseImage(t, image), index, remote.WithTransport(r)))
	digest, err := index.Digest()
	require.NoError(t, err)
	return digest.String()
}

func (r *fakeRegistry) index(t *testing.T, image string) v1.ImageIndex {
	t.Helper()
	index, err := remote.Index(parseImage(t, image), remote.WithTransport(r))
	require.NoError(t, err)
	return index
}

func parseImage(t *testing.T, image string) name.Reference {
	t.Helper()
	ref, err := name.ParseReference(image)
	require.NoError(t, err)
	return ref
}

// registries are a mirror and an upstream that stands in for every other host.
type registries struct {
	upstream, mirror *fakeRegistry
	transport        *http.Transport
	home             string
}

func newRegistries(t *testing.T) *registries {
	r := &registries{
		upstream: newFakeRegistry(t, (*httptest.Server).StartTLS),
		mirror:   newFakeRegistry(t, (*httptest.Server).StartTLS),
		home:     t.TempDir(),
	}
	// The user's own logins must stay unread.
	for _, variable := range []string{"HOME", "USERPROFILE", "DOCKER_CONFIG", "REGISTRY_AUTH_FILE", "XDG_CONFIG_HOME", "XDG_RUNTIME_DIR"} {
		t.Setenv(variable, r.home)
	}
	t.Setenv("DOCKER_AUTH_CONFIG", "")
	r.transport = r.upstream.Client().Transport.(*http.Transport).Clone()
	r.transport.TLSClientConfig.ServerName = "example.com"
	r.transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		server := r.upstream
		if strings.HasPrefix(address, mirrorHost+":") {
			server = r.mirror
		}
		return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
	}
	return r
}

func (r *registries) run(stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	root := &cobra.Command{SilenceErrors: true, SilenceUsage: true}
	root.AddCommand(registryCommands(registry.Client{Transport: r.transport, Pause: time.Millisecond})...)
	root.SetArgs(args)
	root.SetIn(strings.NewReader(stdin))
	root.SetOut(&stdout)
	root.SetErr(&stderr)
	if err := root.Execute(); err != nil {
		return outcome{1, stdout.String(), stderr.String() + err.Error() + "\n"}
	}
	return outcome{0, stdout.String(), stderr.String()}
}

func (r *registries) mustRun(t *testing.T, stdin string, args ...string) outcome {
	t.Helper()
	got := r.run(stdin, args...)
	require.Equal(t, 0, got.status, got.stderr)
	return got
}

// publish fills upstream with a spec's images, and returns their digests by their names in the mirror.
func (r *registries) publish(t *testing.T, spec string) map[string]string {
	t.Helper()
	digests := map[string]string{}
	for _, image := range strings.Fields(r.mustRun(t, spec, "images", "-").stdout) {
		source := imageref.Parse(strings.Replace(image, mirrorAddress, "upstream.example.com", 1))
		if source.Digest == "" {
			digests[source.In(mirrorAddress).String()] = r.upstream.publish(t, source.String())
		}
	}
	return digests
}

func (r *registries) logIn(t *testing.T, password string) {
	write(t, filepath.Join(r.home, "config.json"), fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, mirrorHost, basicLogin(password)))
}

func basicLogin(password string) string {
	return base64.StdEncoding.EncodeToString([]byte("user:" + password))
}

// demandLogin repeats what it refuses, as a careless registry might.
func demandLogin(scheme string) gate {
	return func(w http.ResponseWriter, request *http.Request) bool {
		sent := request.Header.Get("Authorization")
		switch valid := sent == "Basic "+basicLogin(mirrorPassword); {
		case valid && request.URL.Path == "/token":
			fmt.Fprint(w, `{"token": "made-up-token"}`)
			return true
		case valid && scheme == "Basic", sent == "Bearer made-up-token":
			return false
		}
		_, password, _ := request.BasicAuth()
		w.Header().Set("WWW-Authenticate", scheme+` realm="https://`+mirrorHost+`/token"`)
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprintf(w, `{"errors": [{"code": "UNAUTHORIZED", "message": %q}]}`, sent+" "+password)
		return true
	}
}

func saveSpec(t *testing.T, text string) (path string, read func() string) {
	path = filepath.Join(t.TempDir(), defaultSpec)
	write(t, path, text)
	return path, func() string {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(content)
	}
}

func TestRegistryCommandsRefuseBadAddressesWithoutRepeatingThem(t *testing.T) {
	for _, line := range []string{
		"mirror", "mirror --to https://" + mirrorHost, "mirror --to user:secret@" + mirrorHost, "mirror --to gpu",
		"push", "push gpuloom.yaml", "push oci://" + mirrorHost, "push oci://gpu/stack", "push oci://user:secret@" + mirrorAddress,
		"push oci://" + mirrorAddress + "@sha256:" + strings.Repeat("0", 64), "push oci://" + mirrorHost + "/Stack", "lock a b", "images a b",
	} {
		got := run("", strings.Fields(line)...)
		assert.Equal(t, 2, got.status, line)
		assert.NotContains(t, got.stderr, "secret")
	}
}

func TestStatusStaysBelowTheLinesAndOnlyOnATerminal(t *testing.T) {
	const blank = "\r                    \r"
	for terminal, want := range map[bool]string{
		false: "copied  docker.io/a/b:1\n",
		true:  "0 of 2 images, 3 MiB" + blank + "copied  docker.io/a/b:1\n0 of 2 images, 3 MiB" + blank + "1 of 2 images, 3 MiB" + blank,
	} {
		var out strings.Builder
		progress := mirrorProgress{log: &statusLog{out: &out, terminal: terminal}, total: 2}
		progress.Received(3 << 20)
		progress.Received(1)
		progress.Finished(imageref.Parse("a/b:1"), true)
		progress.log.setStatus("")
		assert.Equal(t, want, out.String())
	}
}
