package importer

import (
	"path"
	"slices"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/imageref"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render"
	"github.com/gpuloom/gpuloom/internal/render/encode"
)

// try keeps a change only if the spec still renders. That way the importer needs no copy of the rules for a valid spec.
func (im *importer) try(change func(*spec.Stack)) error {
	// The draft is read back from the text, so that it shares nothing with the spec so far.
	draft := spec.GPUStack{APIVersion: spec.APIVersion, Kind: spec.Kind, Metadata: spec.Metadata{Name: "gpu"}}
	if err := yaml.Unmarshal([]byte(im.encoded), &draft); err != nil {
		return err
	}
	change(&draft.Spec)
	text := encode.Config(draft)
	p, err := plan.Parse("", []byte(text))
	if err != nil {
		return err
	}
	manifests, err := render.Manifests(p)
	if err == nil {
		im.stack, im.encoded, im.plan, im.manifests = draft.Spec, text, p, manifests
	}
	return err
}

// carry makes the change that a key asks for, or reports why gpuloom refuses it.
func (im *importer) carry(from *node, change func(*spec.Stack)) bool {
	err := im.try(change)
	if err != nil {
		refusal := problem.From(err)[0]
		im.note(from, Lost, "It would become %s in the spec, which gpuloom refuses: %s.", strings.TrimPrefix(refusal.Field, "spec."), refusal.Message)
	}
	return err == nil
}

func (im *importer) carryPatch(from *node, patch spec.Patch) bool {
	return im.carry(from, func(s *spec.Stack) { s.Patches = append(s.Patches, patch) })
}

func (im *importer) carryText(from *node, change func(*spec.Stack, string)) {
	if text, found := im.text(from); found {
		im.carry(from, func(s *spec.Stack) { change(s, text) })
	}
}

// carryImage overrides the repository of one of the release's images with the parts, joined by slashes.
func (im *importer) carryImage(from *node, image string, parts ...string) {
	upstream := imageref.Parse(image).Repository()
	override := spec.ImageOverride{Name: upstream, NewName: strings.Join(parts, "/")}
	switch repository := imageref.Parse(override.NewName).Repository(); {
	case strings.Contains(override.NewName, "@"):
		im.note(from, Lost, "It holds a login or a digest. Write the bare repository in images.overrides, and run `gpuloom lock`.")
	case repository == upstream || slices.Contains(im.stack.Images.Overrides, override):
	case isPublic(repository):
		im.note(from, Needless, "The spec takes this image from %s, which has the version that gpuloom runs.", upstream)
	case isOtherProgram(repository, upstream):
		im.note(from, Lost, "It names another program than %s, so the spec keeps that image. Check that these values are for this chart.", upstream)
	default:
		im.carry(from, func(s *spec.Stack) { s.Images.Overrides = append(s.Images.Overrides, override) })
	}
}

func isOtherProgram(repository, upstream string) bool {
	written, wanted := programOf(repository, ""), programOf(upstream, "")
	return written != nil && wanted != nil && written.Job != wanted.Job
}

// carryRepository is carryImage for a key that holds the repository, or its first part.
func (im *importer) carryRepository(from *node, image string, rest ...string) {
	if repository, found := im.text(from); found {
		im.carryImage(from, image, append([]string{repository}, rest...)...)
	}
}

// carryNamedImage is carryImage for a chart that has one key for the image's own name, and one for all that goes before it.
func (im *importer) carryNamedImage(repositoryKey, nameKey *node, image string) {
	upstream := imageref.Parse(image).Repository()
	repository, hasRepository := im.text(repositoryKey)
	name, hasName := im.text(nameKey)
	switch {
	case hasRepository && hasName:
		im.carryImage(repositoryKey, image, repository, name)
	case hasRepository:
		im.carryImage(repositoryKey, image, repository, path.Base(upstream))
	case hasName && strings.Contains(name, "/"):
		im.note(nameKey, Lost, "It names a whole image, where the chart expects only the last part of the name. Write its repository and tag under images.overrides.")
	case hasName:
		im.carryImage(nameKey, image, path.Dir(upstream), name)
	}
}

// carryTag only reports a tag that differs from the release's. It is not carried over, since
// gpuloom's flags and mounts are written for the release's version.
func (im *importer) carryTag(from *node, image string) {
	ref := imageref.Parse(image)
	if tag, found := im.text(from); found && tag != ref.Tag {
		im.note(from, Lost, "The spec runs %s, the version that gpuloom's pods are written for. To run another, see images.overrides in `gpuloom explain docs/spec.md`.", ref.Tag)
	}
}

// carryPullSecrets takes a list of names, or of references.
func (im *importer) carryPullSecrets(from *node) {
	names := slices.Clone(im.stack.Images.PullSecrets)
	for _, item := range from.items {
		name := item
		if item.shape == mapping {
			name = item.field("name")
		}
		if text, found := im.text(name); found {
			names = append(names, text)
		}
	}
	slices.Sort(names)
	if names = slices.Compact(names); len(names) > len(im.stack.Images.PullSecrets) {
		im.carry(from, func(s *spec.Stack) { s.Images.PullSecrets = names })
	}
}

// ensure returns a block of the spec, and makes it if need be.
func ensure[T any](block **T) *T {
	if *block == nil {
		*block = new(T)
	}
	return *block
}
