package registry

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

// fault is a failure in our own words. A registry's words may repeat the login
// that it was sent, and a URL may be signed, so neither is ever shown.
type fault struct {
	image, cause, cure string
	// temporary means that another try can help.
	temporary bool
}

func (f fault) Error() string { return f.image + ": " + f.cause + "; " + f.cure }

func explain(image string, err error) fault {
	var (
		answer  *transport.Error
		login   loginError
		request *url.Error
		lookup  *net.DNSError
		tooMuch *limit.Error
	)
	// The library tries a private registry by both HTTPS and HTTP, and err may hold both
	// results. Only the one from the scheme that the registry speaks tells the cause.
	plain := errors.Is(err, http.ErrSchemeMismatch)
	switch {
	case errors.As(err, &tooMuch):
		return fault{image, tooMuch.Cause, tooMuch.Cure, false}
	case errors.As(err, &login):
		return fault{image, "cannot read your registry credentials: " + string(login), "mend the file or its credential helper", false}
	case errors.As(err, &answer) && (plain || !errors.As(err, &request)):
		return explainAnswer(image, answer)
	}
	host := "the registry"
	if errors.As(err, &request) {
		if address, err := url.Parse(request.URL); err == nil {
			host = address.Host
		}
	}
	const network = "check the address, the network and HTTPS_PROXY, and run it again"
	switch {
	case errors.As(err, new(*tls.CertificateVerificationError)):
		return fault{image, "the certificate of " + host + " is not trusted", "add its CA to this machine's, or pass --insecure if the registry is your own", false}
	case plain && !errors.As(err, new(*net.OpError)) && !cut(err):
		return fault{image, host + " speaks plain HTTP", "pass --insecure if the registry is your own", false}
	case errors.As(err, &lookup):
		return fault{image, "cannot look up " + lookup.Name + ": " + lookup.Err, network, !lookup.IsNotFound}
	case cut(err):
		return fault{image, "the connection to " + host + " was cut", network, true}
	case request != nil:
		return fault{image, "the connection to " + host + " failed: " + firstLine(request.Err), network, true}
	}
	// This may be a download that HTTP/2 broke off, or one with a wrong checksum.
	return fault{image, firstLine(err), "run it again, and check that the address is a registry's", true}
}

func cut(err error) bool {
	var operation *net.OpError
	return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) ||
		errors.As(err, &operation) && (operation.Op == "read" || operation.Op == "write")
}

// firstLine drops the response that the library appends to some errors.
func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return strings.TrimSuffix(line, ":")
}

func explainAnswer(image string, answer *transport.Error) fault {
	host, status, reading := "the registry", answer.StatusCode, true
	if request := answer.Request; request != nil {
		host, reading = request.URL.Host, request.Method == http.MethodGet || request.Method == http.MethodHead
	}
	cause := strings.TrimSpace(fmt.Sprintf("%s answered %d %s", host, status, http.StatusText(status)))
	known := []transport.ErrorCode{
		transport.BlobUnknownErrorCode, transport.BlobUploadInvalidErrorCode, transport.BlobUploadUnknownErrorCode,
		transport.DigestInvalidErrorCode, transport.ManifestBlobUnknownErrorCode, transport.ManifestInvalidErrorCode,
		transport.NameInvalidErrorCode, transport.NameUnknownErrorCode, transport.SizeInvalidErrorCode,
		transport.TagInvalidErrorCode, transport.UnsupportedErrorCode,
	}
	if len(answer.Errors) > 0 && slices.Contains(known, answer.Errors[0].Code) {
		cause += fmt.Sprintf(" (%s)", answer.Errors[0].Code)
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return fault{image, "access refused: " + cause, "log in with `docker login` or `podman login`, and check that the repository exists and the account may use it", false}
	case status == http.StatusNotFound && reading:
		return fault{image, "not found: " + cause, "check the name and tag; `gpuloom mirror` fills a mirror", false}
	case status == http.StatusNotFound:
		return fault{image, cause, "create the repository there first", false}
	case status == http.StatusTooManyRequests:
		return fault{image, cause, "run it again later, or log in for a higher limit", true}
	case status >= http.StatusInternalServerError || answer.Temporary():
		return fault{image, cause, "run it again later", true}
	}
	return fault{image, cause, "see the registry's log; it may forbid moving a tag, or this kind of manifest", false}
}

// keychain is the default keychain, with errors that are safe to show.
type keychain struct{}

type loginError string

func (e loginError) Error() string { return string(e) }

func (keychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	authenticator, err := authn.DefaultKeychain.Resolve(target)
	if err != nil {
		// The rest is whatever a credential helper printed, which may be a password.
		cause, _, _ := strings.Cut(firstLine(err), ", out:")
		return nil, loginError(cause)
	}
	return authenticator, nil
}
