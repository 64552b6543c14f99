package plan

import (
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
)

const digestPattern = `sha256:[0-9a-f]{64}`

func (p planner) images(s spec.Images) spec.Images {
	const field = "spec.images"
	if p.Wrote(field + ".registry") {
		var err error
		if s.Registry, err = imageref.Registry(s.Registry); err != nil {
			p.Errorf(field+".registry", "%v", err)
		}
	}
	named := map[string]bool{}
	for i, name := range s.PullSecrets {
		entry := decode.Entry(field+".pullSecrets", i)
		if p.objectName(entry, name) == "" || named[name] {
			p.Errorf(entry, "empty or repeated; name each Secret once")
		}
		named[name] = true
	}
	overridden := map[string]bool{}
	for i, override := range s.Overrides {
		entry := decode.Entry(field+".overrides", i)
		p.override(entry, override)
		repository := imageref.Parse(override.Name).Repository()
		if overridden[repository] {
			p.Errorf(entry+".name", "%s is overridden twice; merge the two", repository)
		}
		overridden[repository] = true
	}
	for image, digest := range sorted(s.Digests) {
		if !matches(imageref.RepositoryPattern+":"+imageref.TagPattern, image) || !matches(digestPattern, digest) {
			p.Errorf(decode.Entry(field+".digests", image), "not `repository:tag: sha256:<64 hex digits>`; remove it, and run `gpuloom lock`")
		}
	}
	return s
}

func (p planner) override(field string, s spec.ImageOverride) {
	const form = "write it like nvcr.io/nvidia/driver, with no tag"
	// The old name is never rendered, so it may be a placeholder such as REGISTRY/plugin.
	if !matches(imageref.RepositoryPattern, s.Name) {
		p.Errorf(field+".name", "%s; %s", found(s.Name), form)
	}
	if s.NewName != "" && imageref.Check(s.NewName+":tag") != nil {
		p.Errorf(field+".newName", "%s; %s", found(s.NewName), form)
	}
	if s.NewTag != "" && (!matches(imageref.TagPattern, s.NewTag) || imageref.Check("image:"+s.NewTag) != nil) {
		p.Errorf(field+".newTag", "%.80q is not a tag; use up to 128 letters, digits, '.', '-' and '_', and leave digests to `gpuloom lock`", s.NewTag)
	}
	if s.NewName == "" && s.NewTag == "" && !p.RefusedWithin(field) {
		p.Errorf(field, "changes nothing; write newName or newTag")
	}
}

// imageReference checks an image that must name its tag or its digest.
func (p planner) imageReference(field, image string) {
	if imageref.Check(image) != nil || !matches(`.*:`+imageref.TagPattern, image) {
		p.Errorf(field, "%.200q is not an image with a tag or digest; write it like quay.io/team/name@sha256:<64 hex digits>", image)
	}
}

// DriverToolkitStreams are the Driver Toolkit images that drivers take from the cluster's own image stream, and not from a pin.
func (p *Plan) DriverToolkitStreams() map[string]bool {
	streams := map[string]bool{}
	for _, pool := range p.Pools {
		if pool.NVIDIA == nil || pool.NVIDIA.Driver == nil {
			continue
		}
		for _, target := range pool.NVIDIA.Driver.Targets {
			if target.DriverToolkit != "" && target.Build == "" {
				streams[target.DriverToolkit] = true
			}
		}
	}
	return streams
}
