// Package registry looks up, copies and pushes images, with the user's usual credentials.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net/http"
	"path"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"golang.org/x/sync/errgroup"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/input/limit"
)

const (
	attempts       = 4
	parallelImages = 4
	longestPause   = time.Minute
	// A registry may check a layer of some gigabytes before it answers.
	answerTimeout = 5 * time.Minute
)

// Client talks to registries. Its zero value is ready for use.
type Client struct {
	// Transport, if set, replaces the default one.
	Transport *http.Transport
	// Insecure lists the hosts that may use plain HTTP or an untrusted certificate.
	Insecure []string
	// Pause is the wait before the first retry, and doubles. The default is a second.
	Pause time.Duration
	// Retrying, if set, is called with each fault that will be retried, from any goroutine.
	Retrying func(fault error, pause time.Duration)
}

// Digests looks up the digest of each tag, which for an image with several architectures
// is that of its index. The error has a line for each image that failed.
func (c Client) Digests(ctx context.Context, images []string) (map[string]string, error) {
	found, s := make([]string, len(images)), c.open()
	defer s.close()
	err := each(ctx, len(images), func(i int) error {
		ref, err := s.parse(images[i])
		if err != nil {
			return err
		}
		return s.retry(ctx, images[i], func(options []remote.Option) error {
			manifest, err := remote.Get(ref, options...)
			if err == nil {
				found[i] = manifest.Digest.String()
			}
			return err
		})
	})
	if err != nil {
		return nil, err
	}
	digests := map[string]string{}
	for i, image := range images {
		digests[image] = found[i]
	}
	return digests, nil
}

// each runs n jobs, a few at a time, and goes on past those that fail.
func each(ctx context.Context, n int, job func(i int) error) error {
	faults := make([]error, n)
	var group errgroup.Group
	group.SetLimit(parallelImages)
	for i := 0; i < n && ctx.Err() == nil; i++ {
		group.Go(func() error {
			faults[i] = job(i)
			return nil
		})
	}
	return cmp.Or(group.Wait(), ctx.Err(), errors.Join(faults...))
}

// connections are what the requests of one command share.
type connections struct {
	Client
	verified, unverified *http.Transport
	received             func(bytes int)
}

func (c Client) open() *connections {
	verified := cmp.Or(c.Transport, remote.DefaultTransport.(*http.Transport)).Clone()
	verified.ResponseHeaderTimeout = cmp.Or(verified.ResponseHeaderTimeout, answerTimeout)
	unverified := verified.Clone()
	unverified.TLSClientConfig = &tls.Config{InsecureSkipVerify: true}
	return &connections{c, verified, unverified, func(int) {}}
}

func (s *connections) close() {
	s.verified.CloseIdleConnections()
	s.unverified.CloseIdleConnections()
}

func (s *connections) parse(image string) (name.Reference, error) {
	if slices.Contains(s.Insecure, imageref.Parse(image).Host) {
		return name.ParseReference(image, name.Insecure)
	}
	return name.ParseReference(image)
}

// retry runs work until it succeeds, or another try cannot help. The library's own waits cannot
// be interrupted and ignore Retry-After, so it is allowed only one quick retry.
func (s *connections) retry(ctx context.Context, image string, work func([]remote.Option) error) error {
	first := cmp.Or(s.Pause, time.Second)
	for n := 1; ; n++ {
		try := &attempt{connections: s}
		err := work([]remote.Option{
			remote.WithContext(ctx),
			remote.WithTransport(try),
			remote.WithAuthFromKeychain(keychain{}),
			remote.WithUserAgent("gpuloom"),
			remote.WithRetryStatusCodes(),
			remote.WithRetryBackoff(remote.Backoff{Duration: first / 5, Steps: 2}),
		})
		if err == nil || ctx.Err() != nil {
			return ctx.Err()
		}
		fault := explain(image, err)
		pause := max(first<<(n-1), time.Duration(try.retryAfter.Load())*time.Second)
		if !fault.temporary || n == attempts || pause > longestPause {
			return fault
		}
		if s.Retrying != nil {
			s.Retrying(errors.New(image+": "+fault.cause), pause)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pause):
		}
	}
}

// attempt is the transport of one try at one image. It does what the library has no option for: it trusts
// some hosts only, notes Retry-After, limits a manifest's size and counts the bytes received.
type attempt struct {
	*connections
	retryAfter atomic.Int64
}

func (a *attempt) RoundTrip(request *http.Request) (*http.Response, error) {
	transport := a.verified
	if slices.Contains(a.Insecure, request.URL.Host) {
		transport = a.unverified
	}
	response, err := transport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if seconds, err := strconv.ParseInt(response.Header.Get("Retry-After"), 10, 32); err == nil {
		a.retryAfter.Store(seconds)
	}
	body := countedBody{response.Body, response.Body, a.received}
	if path.Base(path.Dir(request.URL.Path)) == "manifests" { // Layers are only passed on, and may be of any size.
		body.Reader = limit.Manifest.Budget().Reader(response.Body)
	}
	response.Body = body
	return response, nil
}

type countedBody struct {
	io.Reader
	io.Closer
	count func(bytes int)
}

func (b countedBody) Read(buffer []byte) (int, error) {
	n, err := b.Reader.Read(buffer)
	b.count(n)
	return n, err
}
