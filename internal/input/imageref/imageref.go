// Package imageref takes image references apart, as a container runtime reads them.
package imageref

import (
	"errors"
	"regexp"
	"strings"
)

// Ref is an image reference, with Docker Hub's defaults written out.
type Ref struct{ Host, Path, Tag, Digest string }

// Parse splits a reference. It does not check it.
func Parse(image string) Ref {
	var r Ref
	image, r.Digest, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		image, r.Tag = image[:colon], image[colon+1:]
	} else if r.Digest == "" {
		r.Tag = "latest"
	}
	host, path, nested := strings.Cut(image, "/")
	if !nested || !isHost(host) {
		host, path = "docker.io", image
	}
	if host == "docker.io" && !strings.Contains(path, "/") {
		path = "library/" + path
	}
	r.Host, r.Path = host, path
	return r
}

func isHost(word string) bool { return strings.ContainsAny(word, ".:") || word == "localhost" }

// Repository is the host and path.
func (r Ref) Repository() string { return r.Host + "/" + r.Path }

// Tagged is the reference without its digest.
func (r Ref) Tagged() string {
	r.Digest = ""
	return r.String()
}

func (r Ref) String() string {
	text := r.Repository()
	if r.Tag != "" {
		text += ":" + r.Tag
	}
	if r.Digest != "" {
		text += "@" + r.Digest
	}
	return text
}

// In moves the image to a registry and keeps its path, unless it is there already.
func (r Ref) In(registry string) Ref {
	if !strings.HasPrefix(r.Repository(), registry+"/") {
		r.Host, r.Path, _ = strings.Cut(registry+"/"+r.Path, "/")
	}
	return r
}

// Registry checks a registry's address, which may have a path, and drops a last slash.
func Registry(address string) (string, error) {
	address = strings.TrimSuffix(strings.TrimSpace(address), "/")
	host, _, _ := strings.Cut(address, "/")
	valid, _ := regexp.MatchString(`^[a-zA-Z0-9][a-zA-Z0-9.-]*(:[0-9]+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*$`, address)
	if !valid || !isHost(host) {
		// It may hold a password, so it is not repeated.
		return "", errors.New("not a registry; write it like registry.example.com:5000/mirror, with no https:// and no login")
	}
	return address, nil
}
