package imageref

import (
	"errors"
	"regexp"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/name"
)

// The kubelet's grammar. go-containerregistry checks the lengths and the characters, but not their
// order, so it passes such names as a//b and a:-1. The kubelet's own library, distribution/reference,
// compiles its patterns as the program starts, which would add about a millisecond to every command.
const (
	hostPattern       = `([a-zA-Z0-9]+((\.|-+)[a-zA-Z0-9]+)*|\[[0-9a-fA-F:]+\])(:[0-9]+)?`
	RepositoryPattern = `(` + hostPattern + `/)?[a-z0-9]+(([._/]|__|-+)[a-z0-9]+)*`
	TagPattern        = `\w[\w.-]*`
)

var grammar = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^` + RepositoryPattern + `(:` + TagPattern + `)?(@.*)?$`)
})

// Check refuses a name that go-containerregistry or the kubelet would. The name may hold a password, so the error does not repeat it.
func Check(image string) error {
	if _, err := name.ParseReference(image); err != nil || !grammar().MatchString(image) {
		return errors.New("not a valid image name; write it like registry.example.com/team/name:v1, " +
			"with a lower-case path of up to 255 characters, a tag of up to 128, and any digest in full")
	}
	return nil
}

// Registry checks a registry's address, which may have a path, and drops a last slash.
func Registry(address string) (string, error) {
	address = strings.TrimSuffix(strings.TrimSpace(address), "/")
	host, _, _ := strings.Cut(address, "/")
	if !isHost(host) || Check(address+"/image") != nil {
		return "", errors.New("not a registry; write it like registry.example.com:5000/mirror, with no https:// and no login")
	}
	return address, nil
}
