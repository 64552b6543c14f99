package catalog

import (
	"fmt"
	"io/fs"
	"path"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/profiles"
)

// Shelf is a directory of built-in files of one type.
type Shelf[T any] struct {
	dir  string
	read func(file string) *T
}

// Names lists what is on the shelf, in alphabetical order.
func (s Shelf[T]) Names() []string {
	files, _ := fs.Glob(profiles.FS, s.dir+"/*.yaml") // The pattern is valid.
	return lists.Map(files, func(file string) string { return strings.TrimSuffix(path.Base(file), ".yaml") })
}

// All returns every entry, in the order of their names.
func (s Shelf[T]) All() []*T { return lists.Map(s.Names(), s.Get) }

// decoded holds each file's entry, by its path.
var decoded sync.Map

// Get returns the entry of that name, in any letter case, or nil. Every caller gets the same one, so none may change it.
func (s Shelf[T]) Get(name string) *T {
	name, found := decode.Choose(name, s.Names())
	if !found {
		return nil
	}
	file := path.Join(s.dir, name+".yaml")
	entry, known := decoded.Load(file)
	if !known {
		entry, _ = decoded.LoadOrStore(file, s.read(file))
	}
	return entry.(*T)
}

func readAlone[T any](file string) *T { return readOver(new(T), file) }

// readProfile starts from the profile that the file extends, or else from the facts that hold everywhere.
func readProfile(file string) *spec.Profile {
	if parent := readAlone[spec.Profile](file).Extends; parent != "" {
		return readOver(readProfile(path.Join(path.Dir(file), parent+".yaml")), file)
	}
	return readOver(readAlone[spec.Profile]("base.yaml"), file)
}

// readOver sets the fields that a file writes. A list or map is replaced, not merged.
func readOver[T any](entry *T, file string) *T {
	data, _ := profiles.FS.ReadFile(file) // A missing file is refused below, as an empty one.
	report, err := decode.Into(file, data, entry)
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		panic(fmt.Sprintf("built-in data is broken: %v", err))
	}
	return entry
}
