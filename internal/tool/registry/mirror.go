package registry

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/gpuloom/gpuloom/internal/input/imageref"
)

// Copy is where an image comes from, and where it goes in a mirror. To always has a tag.
type Copy struct{ From, To imageref.Ref }

// Copies plans how images get into a registry, each under its own path and tag.
func Copies(images []imageref.Ref, registry string) ([]Copy, error) {
	var copies []Copy
	var clashes []error
	holders := map[imageref.Ref]imageref.Ref{}
	// Images with no digest choose first, since a tag is their only name. The others can take any tag.
	for _, pinned := range []bool{false, true} {
		for _, from := range images {
			if pinned != (from.Digest != "") || slices.ContainsFunc(copies, func(c Copy) bool { return c.From == from }) {
				continue
			}
			to := from.In(registry)
			to.Digest = ""
			switch holder, taken := holders[to]; {
			case taken && !pinned:
				clashes = append(clashes, fmt.Errorf("%s and %s would both be %s; use one of them, or name one by its digest", holder, from, to))
			case taken || to.Tag == "":
				// A registry may delete an image that has no tag. Tags of the form sha256-HEX are taken to hold signatures.
				_, hex, _ := strings.Cut(from.Digest, ":")
				to.Tag = fmt.Sprintf("pinned-%.64s", hex)
			}
			holders[to] = from
			copies = append(copies, Copy{from, to})
		}
	}
	return copies, errors.Join(clashes...)
}

// Progress is told how the copying goes, from several goroutines.
type Progress interface {
	// Received counts bytes that were downloaded.
	Received(bytes int)
	// Finished says that an image is in the mirror, and whether it had to be copied.
	Finished(from imageref.Ref, copied bool)
}

// Mirror copies images unchanged, with every architecture, and skips what is
// there. It returns those that are now in the mirror, with their digests, and
// an error with a line for each of the others.
func (c Client) Mirror(ctx context.Context, copies []Copy, progress Progress) ([]imageref.Ref, error) {
	s := c.open()
	defer s.close()
	s.received = progress.Received
	mirrored := make([]imageref.Ref, len(copies))
	err := each(ctx, len(copies), func(i int) error {
		digest, copied, err := s.copy(ctx, copies[i])
		if err == nil {
			mirrored[i] = copies[i].To
			mirrored[i].Digest = digest
			progress.Finished(copies[i].From, copied)
		}
		return err
	})
	return slices.DeleteFunc(mirrored, func(image imageref.Ref) bool { return image.Digest == "" }), err
}

func (s *connections) copy(ctx context.Context, c Copy) (digest string, copied bool, err error) {
	from, badSource := s.parse(c.From.String())
	to, badTarget := s.parse(c.To.String())
	if err := errors.Join(badSource, badTarget); err != nil {
		return "", false, err
	}
	err = s.retry(ctx, c.From.String(), func(options []remote.Option) error {
		// If the mirror cannot answer, the push will say why.
		var present string
		if there, err := remote.Head(to, options...); err == nil {
			present = there.Digest.String()
		}
		if digest = c.From.Digest; digest != "" && digest == present {
			return nil // The mirror has it, so upstream need not be reachable.
		}
		manifest, err := remote.Get(from, options...)
		if err != nil {
			return err
		}
		if digest = manifest.Digest.String(); digest == present {
			return nil
		}
		copied = true
		return remote.Push(to, manifest, options...)
	})
	return digest, copied, err
}
