// Package imageref judges the names of images, and takes them apart as a container runtime does.
package imageref

import "strings"

// Ref is an image reference, with Docker Hub's defaults written out.
type Ref struct{ Host, Path, Tag, Digest string }

// Parse splits a reference, and leaves judging it to Check.
//
// go-containerregistry cannot do the splitting without changing what is rendered. It turns docker.io into
// index.docker.io, drops the tag beside a digest, and refuses a placeholder that an override will replace.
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

// In moves the image into a registry, under its own path. An image that is there already stays as it is.
func (r Ref) In(registry string) Ref {
	if !strings.HasPrefix(r.Repository(), registry+"/") {
		r.Host, r.Path, _ = strings.Cut(registry+"/"+r.Path, "/")
	}
	return r
}
