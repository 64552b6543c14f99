// Package catalog reads the built-in profiles, runtimes and releases.
package catalog

import (
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/problem"
	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/profiles"
)

// DefaultRelease is for specs that name none. It never changes, so that
// updating gpuloom moves no image.
const DefaultRelease = "2026-12"

// These hold the built-in data. Each file is decoded only when it is asked for.
var (
	Profiles = Shelf[spec.Profile]{"distributions"}
	Runtimes = Shelf[Runtime]{"runtimes"}
	Releases = Shelf[Release]{"releases"}
)

// NewestRelease is the one that init and import write into a new spec.
func NewestRelease() *Release { return Releases.Get(slices.Max(Releases.Names())) }

// FindProfile returns a built-in profile, or an error that suggests another name.
func FindProfile(name string) (*spec.Profile, error) {
	if profile := Profiles.Get(name); profile != nil {
		return profile, nil
	}
	return nil, fmt.Errorf("unknown profile %q; %s", name, problem.Suggest(name, Profiles.Names()))
}

var patterns sync.Map

// Pattern compiles a valid regular expression, such as a profile's, to match only a whole text.
// It keeps the result, as every pool and every node asks for the same few.
func Pattern(pattern string) *regexp.Regexp {
	compiled, known := patterns.Load(pattern)
	if !known {
		compiled, _ = patterns.LoadOrStore(pattern, regexp.MustCompile(`^(?:`+pattern+`)$`))
	}
	return compiled.(*regexp.Regexp)
}

// Runtime says how NVIDIA's toolkit wires itself into a container runtime.
type Runtime struct {
	Name string `json:"name"`
	// Engine is the toolkit's name for the runtime.
	Engine string `json:"engine"`
	// Config and DropIn are the runtime's configuration files. They are empty for a runtime that finds the toolkit by itself.
	Config string `json:"config"`
	DropIn string `json:"dropIn"`
	// Socket is empty for a runtime that is restarted through systemd.
	Socket string `json:"socket"`
	// MountsSubscription means that every container gets the host's Red Hat subscription.
	MountsSubscription bool `json:"mountsSubscription"`
	// OwnsRuntimeClass means that the distribution creates the RuntimeClass nvidia.
	OwnsRuntimeClass bool `json:"ownsRuntimeClass"`
}

// Release is a set of upstream versions that belong together.
type Release struct {
	Name         string       `json:"name"`
	Images       Images       `json:"images"`
	NVIDIADriver NVIDIADriver `json:"nvidiaDriver"`
	MIGProfiles  string       `json:"migProfiles"`
}

// Images are a release's images, except the driver's, whose tag depends on the OS.
type Images struct {
	BusyBox             string `json:"busybox"`
	Kubectl             string `json:"kubectl"`
	NFD                 string `json:"nfd"`
	NVIDIADriverManager string `json:"nvidiaDriverManager"`
	NVIDIAToolkit       string `json:"nvidiaToolkit"`
	NVIDIADevicePlugin  string `json:"nvidiaDevicePlugin"`
	NVIDIAMIGManager    string `json:"nvidiaMIGManager"`
	NVIDIADCGMExporter  string `json:"nvidiaDCGMExporter"`
	NVIDIADRA           string `json:"nvidiaDRA"`
	NVIDIAGDS           string `json:"nvidiaGDS"`
	NVIDIAGDRCopy       string `json:"nvidiaGDRCopy"`
	CUDASample          string `json:"cudaSample"`
	IntelDevicePlugin   string `json:"intelDevicePlugin"`
	IntelExporter       string `json:"intelExporter"`
	AMDDevicePlugin     string `json:"amdDevicePlugin"`
	AMDLabeller         string `json:"amdLabeller"`
	AMDExporter         string `json:"amdExporter"`
}

// NVIDIADriver is the default driver, and the OS tags that it is published for.
type NVIDIADriver struct {
	Repository string   `json:"repository"`
	Version    string   `json:"version"`
	Tags       []string `json:"tags"`
}

// Shelf is a directory of built-in files of one type.
type Shelf[T any] struct{ dir string }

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
	if entry, known := decoded.Load(file); known {
		return entry.(*T)
	}
	entry := new(T)
	data, _ := profiles.FS.ReadFile(file) // Names has just listed it.
	report, err := decode.Into(file, data, entry)
	if err == nil {
		err = report.Err()
	}
	if err != nil {
		panic(fmt.Sprintf("built-in data is broken: %v", err))
	}
	decoded.Store(file, entry)
	return entry
}
