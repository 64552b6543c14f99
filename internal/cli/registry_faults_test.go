package cli

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/validate"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func answerWith(status int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "<html>", status) }
}

func cutMidway(w http.ResponseWriter, request *http.Request) {
	if request.Method == http.MethodGet {
		fmt.Fprint(w, "{")
		w.(http.Flusher).Flush()
	}
	panic(http.ErrAbortHandler)
}

// failing fails the first requests for BusyBox whose method and path hold the given words.
func failing(times int32, words string, fail http.HandlerFunc) gate {
	var failed atomic.Int32
	return func(w http.ResponseWriter, request *http.Request) bool {
		method, part, _ := strings.Cut(words, " ")
		if request.Method != method || !strings.Contains(request.URL.Path, "busybox/"+part) || failed.Add(1) > times {
			return false
		}
		fail(w, request)
		return true
	}
}

func TestFaultsAreRetriedAndThenNamed(t *testing.T) {
	const always = 1000
	for cause, fail := range map[string]http.HandlerFunc{
		"answered 429 Too Many Requests":     answerWith(http.StatusTooManyRequests),
		"answered 503 Service Unavailable":   answerWith(http.StatusServiceUnavailable),
		"answered 500 Internal Server Error": answerWith(http.StatusInternalServerError),
		"was cut":                            cutMidway,
	} {
		for _, request := range []string{"GET manifests", "GET blobs", "PATCH blobs", "PUT manifests"} {
			t.Run(cause+"/"+request, func(t *testing.T) {
				r, spec := newRegistries(t), specText(mirroredAMD)
				published, faulty := r.publish(t, spec), r.mirror
				if strings.HasPrefix(request, "GET") {
					faulty = r.upstream
				}
				faulty.setGate(failing(always, request, fail))
				got := r.run(spec, "mirror", "-", "--to", mirrorAddress)
				assert.Equal(t, 1, got.status)
				assert.Regexp(t, `\ndocker.io/library/busybox:\S+: .*`+cause+`; .*run it again.*\n$`, got.stderr)
				assert.Len(t, strings.Fields(got.stdout), len(published)-1, "the others are copied")

				faulty.setGate(failing(3, request, fail))
				r.mustRun(t, spec, "mirror", "-", "--to", mirrorAddress)
				for image, digest := range published {
					require.NoError(t, validate.Index(r.mirror.index(t, image+"@"+digest)))
				}

				path, read := saveSpec(t, spec)
				r.mirror.setGate(failing(always, "GET manifests", fail))
				assert.Regexp(t, `\n`+mirrorAddress+`/library/busybox:\S+: .*`+cause+`; .*run it again.*\n$`, r.run("", "lock", path).stderr)
				assert.Equal(t, spec, read())
				r.mirror.setGate(failing(3, "GET manifests", fail))
				assert.Contains(t, r.mustRun(t, "", "lock", path).stderr, "trying again in")
			})
		}
	}
}

func TestRetryAfterIsHeededUpToAMinute(t *testing.T) {
	r, spec := newRegistries(t), specText("profile: talos, amd: {}")
	r.publish(t, spec)
	for seconds, want := range map[string]string{"1": "trying again in 1s", "3600": "log in for a higher limit"} {
		r.upstream.setGate(failing(1, "GET manifests", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", seconds)
			w.WriteHeader(http.StatusTooManyRequests)
		}))
		assert.Contains(t, r.run(spec, "lock", "-").stderr, want)
	}
}

func TestNoCredentialIsPrinted(t *testing.T) {
	const wrong = "made-up-mistake"
	r, spec := newRegistries(t), specText(mirroredAMD)
	r.publish(t, spec)
	expect := func(want string) {
		t.Helper()
		for _, line := range []string{"mirror - --to " + mirrorAddress, "lock -", "push - oci://" + mirrorAddress} {
			got := r.run(spec, strings.Fields(line)...)
			assert.Equal(t, 1, got.status, line)
			assert.Empty(t, got.stdout, line)
			assert.Contains(t, got.stderr, want, line)
			assert.NotContains(t, got.stderr, "made-up", line)
			assert.NotContains(t, got.stderr, basicLogin(wrong), line)
		}
	}
	for _, scheme := range []string{"Basic", "Bearer"} {
		r.mirror.setGate(demandLogin(scheme))
		expect("access refused: " + mirrorHost + " answered 401 Unauthorized; log in")
		r.logIn(t, wrong)
		expect("access refused: " + mirrorHost + " answered 401 Unauthorized; log in")
	}

	r.mirror.setGate(func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path != "/token" {
			return demandLogin("Bearer")(w, request)
		}
		fmt.Fprint(w, `{"refresh_token": "made-up-token"}`)
		return true
	})
	expect("no token")

	r.mirror.setGate(func(w http.ResponseWriter, request *http.Request) bool {
		if request.URL.Path == "/storage" {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, request, "/storage?signature=made-up", http.StatusTemporaryRedirect)
		return true
	})
	expect("was cut")

	write(t, filepath.Join(r.home, "config.json"), `{"auths": {"`+mirrorHost+`": {"auth": "made-up!"}}}`)
	expect("cannot read your registry credentials")
}

func TestInsecureIsNeededAndCoversOnlyYourRegistry(t *testing.T) {
	for refusal, weaken := range map[string]func(*testing.T, *registries){
		mirrorHost + " speaks plain HTTP": func(t *testing.T, r *registries) {
			r.mirror = newFakeRegistry(t, (*httptest.Server).Start)
		},
		"the certificate of " + mirrorHost + " is not trusted": func(_ *testing.T, r *registries) {
			r.transport.TLSClientConfig.ServerName = "another.invalid"
		},
	} {
		r, spec := newRegistries(t), specText(mirroredAMD)
		r.publish(t, spec)
		weaken(t, r)
		push := []string{"push", "-", "oci://" + mirrorAddress}
		assert.Contains(t, r.run(spec, push...).stderr, refusal)
		r.mustRun(t, spec, append(push, "--insecure")...)
		assert.Contains(t, r.run(spec, "lock", "-").stderr, refusal)
		assert.Contains(t, r.run(spec, "lock", "-", "--insecure").stderr, "not found")

		mirrored := r.run(spec, "mirror", "-", "--to", mirrorAddress, "--insecure")
		if r.mirror.TLS == nil {
			assert.Equal(t, 0, mirrored.status, mirrored.stderr)
		} else {
			assert.Contains(t, mirrored.stderr, "the certificate of index.docker.io is not trusted")
			assert.Contains(t, r.run(specText("profile: talos, amd: {}"), "lock", "-", "--insecure").stderr, "is not trusted")
		}
	}
}
