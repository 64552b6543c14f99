package generator

import (
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/render"
)

// Image is a container image that a stack runs.
type Image struct {
	// Source is where it is published: upstream, or where an override says.
	Source string
	// Name is where the cluster pulls it from. Like Source it is repository:tag,
	// or just the repository for an image that is named by its digest alone.
	Name string
	// Digest is empty unless the image is pinned.
	Digest string
	// Fixed means that the image's own reference holds the digest, so images.digests does not apply to it.
	Fixed bool
}

// String is the image as a pod names it.
func (i Image) String() string { return render.Image(i).String() }

// Images lists a stack's images by name, without OpenShift's own Driver Toolkit
// stream. Unlike Render, it permits an image that images.digests lacks.
func Images(stack *Stack) ([]Image, error) {
	found, err := render.Images(stack.plan)
	return lists.Map(found, func(i render.Image) Image { return Image(i) }), err
}
