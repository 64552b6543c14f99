package doctor

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
)

const redacted = "REDACTED"

// An image such as busybox:1@sha256:... looks like user:password@host, so its @ is hidden while logins are searched for.
const digest, hiddenDigest = "@sha256:", "\x00sha256:"

const secretWord = `(?:passw(?:or)?d|passphrase|pwd|[_-]pass\b|secret|token|credentials?|[_-]key\b|(?:api|access|private)key|\bauth\b|[_-]auth\b|signature|\bsig\b)`

// secretForms are the shapes that a credential takes in text.
type secretForms struct{ name, login, bareLogin, pem, scheme, jwt, pair, flag *regexp.Regexp }

var forms = sync.OnceValue(func() secretForms {
	const value = `(\\?"[^"]*"|'[^']*'|[^\s"',&]+)`
	return secretForms{
		name: regexp.MustCompile(`(?i)` + secretWord),
		// A login runs to the last @, since people leave that character unescaped in passwords.
		login:     regexp.MustCompile(`(://)([^\s/@:"]*:[^\s"]*|[^\s/@"]+)@([\w\[])`),
		bareLogin: regexp.MustCompile(`(^|[\s="'])([\w.%\\-]+:[^\s/"]+)@(\w)`),
		pem:       regexp.MustCompile(`(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----.*?(?:-----END [A-Z ]*-----|$)|^[\w+/=\s]*-----END [A-Z ]*PRIVATE KEY-----`),
		scheme:    regexp.MustCompile(`\b((?i:authorization)\\?"?[:=] *\\?"?(?:\w+ +)?|Bearer +|Basic +)[\w.~+/=-]{8,}`),
		jwt:       regexp.MustCompile(`\beyJ[\w-]+\.[\w-]+\.[\w-]*|\b(?:nvapi-|sha256~|AKIA|ghp_|hf_)[\w-]{16,}`),
		pair:      regexp.MustCompile(`(?i)(` + secretWord + `[\w-]*\\?["']? *[=:] *)` + value),
		flag:      regexp.MustCompile(`(?i)((?:^|\s)--?[\w-]*(?:` + secretWord + `|-user\b) +)` + value),
	}
})

func isSecretName(name string) bool { return forms().name.MatchString(name) }

// secrets are the credentials in the stack's pod specs, which a log may repeat with nothing to mark them.
type secrets struct {
	values []string
	// seen holds the texts that have been searched, which every pod of one template repeats.
	seen map[string]bool
}

func (s *secrets) learn(spec *corev1.PodSpec) {
	for _, c := range slices.Concat(spec.InitContainers, spec.Containers) {
		for _, variable := range c.Env {
			if s.learnFrom(variable.Name+"="+variable.Value) && isSecretName(variable.Name) {
				s.add(variable.Value)
			}
		}
		s.learnFrom(strings.Join(slices.Concat(c.Command, c.Args), " "))
	}
}

// learnFrom notes the credentials in a text. It returns false if it has seen that text before.
func (s *secrets) learnFrom(text string) bool {
	if s.seen[text] {
		return false
	}
	if s.seen == nil {
		s.seen = map[string]bool{}
	}
	s.seen[text] = true
	for _, form := range []*regexp.Regexp{forms().login, forms().bareLogin} {
		for _, match := range form.FindAllStringSubmatch(strings.ReplaceAll(text, digest, hiddenDigest), -1) {
			login, err := url.PathUnescape(match[2])
			if err != nil {
				login = match[2]
			}
			s.add(match[2][strings.Index(match[2], ":")+1:])
			s.add(login[strings.Index(login, ":")+1:])
		}
	}
	for _, form := range []*regexp.Regexp{forms().pair, forms().flag} {
		for _, match := range form.FindAllStringSubmatch(text, -1) {
			s.add(strings.Trim(match[2], `"'\`))
		}
	}
	return true
}

func (s *secrets) add(value string) {
	// A shorter value, such as "false", would blot out ordinary words.
	const shortest = 6
	if len(value) >= shortest && !slices.Contains(s.values, value) {
		s.values = append(s.values, value)
		slices.SortFunc(s.values, func(a, b string) int { return len(b) - len(a) })
	}
}

// scrub removes the known credentials from a text, and whatever has the form of one.
func (s *secrets) scrub(text string) string {
	for _, value := range s.values {
		text = strings.ReplaceAll(text, value, redacted)
	}
	f := forms()
	text = f.pem.ReplaceAllString(text, redacted)
	text = f.jwt.ReplaceAllString(text, redacted)
	text = strings.ReplaceAll(text, digest, hiddenDigest)
	for _, form := range []*regexp.Regexp{f.login, f.bareLogin} {
		text = form.ReplaceAllString(text, "${1}"+redacted+"@${3}")
	}
	text = strings.ReplaceAll(text, hiddenDigest, digest)
	for _, form := range []*regexp.Regexp{f.scheme, f.pair, f.flag} {
		text = form.ReplaceAllString(text, "${1}"+redacted)
	}
	return text
}
