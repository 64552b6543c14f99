// Command image builds gpuloom's container image, with no daemon and no base image. Run it in the root of the checkout.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

const layoutDir = "dist/image"

func main() {
	log.SetFlags(0)
	var destination name.Reference
	flag.Func("push", "also push the image to `REGISTRY/REPOSITORY:TAG`", func(text string) (err error) {
		// Validation is strict, so that a forgotten host does not mean Docker Hub.
		destination, err = name.NewTag(text, name.StrictValidation)
		return err
	})
	flag.Parse()
	if err := run(destination); err != nil {
		log.Fatal(err)
	}
}

func run(destination name.Reference) error {
	index, err := buildIndex("amd64", "arm64")
	if err != nil {
		return err
	}
	if err := save(index); err != nil {
		return err
	}
	if destination != nil {
		if err := remote.WriteIndex(destination, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
			return fmt.Errorf("pushing %s: %w", destination, err)
		}
	}
	digest, err := index.Digest()
	if err != nil {
		return err
	}
	_, err = fmt.Println(digest)
	return err
}

// save writes an OCI layout with one entry, which is what tools that copy from a layout expect.
func save(index v1.ImageIndex) error {
	if err := os.RemoveAll(layoutDir); err != nil {
		return err
	}
	dir, err := layout.Write(layoutDir, empty.Index)
	if err != nil {
		return err
	}
	return dir.AppendIndex(index)
}
