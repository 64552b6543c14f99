package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

const (
	certFile   = "tls.crt"
	keyFile    = "tls.key"
	tokensFile = "tokens.csv"

	admin             = "admin"
	controllerManager = "kube-controller-manager"
	scheduler         = "kube-scheduler"
)

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: e2e
contexts: [{name: e2e, context: {cluster: e2e, user: e2e}}]
clusters: [{name: e2e, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: e2e, user: {token: %q}}]
`

func (s *servers) kubeconfig(user string) string { return s.path(user + ".kubeconfig") }

func (s *servers) writeCredentials(t testing.TB) {
	var tokens []byte
	addUser := func(user, group string) string {
		token := rand.Text()
		tokens = fmt.Appendf(tokens, "%s,system:%s,%s,%s\n", token, user, user, group)
		config := fmt.Appendf(nil, kubeconfigFormat, s.apiAddress, s.path(certFile), token)
		require.NoError(t, os.WriteFile(s.kubeconfig(user), config, 0o600))
		return token
	}
	s.adminToken = addUser(admin, "system:masters")
	addUser(controllerManager, "control-plane")
	addUser(scheduler, "control-plane")
	require.NoError(t, os.WriteFile(s.path(tokensFile), tokens, 0o600))
}

// writeCertificate makes one certificate that is its own authority. Its key also signs ServiceAccount tokens.
func (s *servers) writeCertificate(t testing.TB) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	require.NoError(t, err)
	template := &x509.Certificate{
		Subject:               pkix.Name{CommonName: "gpuloom-e2e"},
		IPAddresses:           []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:             time.Now().Add(-time.Hour),
		NotAfter:              time.Now().Add(24 * time.Hour),
		IsCA:                  true,
		BasicConstraintsValid: true,
	}
	certDER, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	require.NoError(t, err)
	keyDER, err := x509.MarshalECPrivateKey(key)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(s.path(certFile), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certDER}), 0o600))
	require.NoError(t, os.WriteFile(s.path(keyFile), pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}), 0o600))
}
