// Package importer turns the settings of a GPU chart into a GPUStack, and
// accounts for every key that it leaves behind.
package importer

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/model"
	"github.com/gpuloom/gpuloom/internal/model/catalog"
	"github.com/gpuloom/gpuloom/internal/plan"
	"github.com/gpuloom/gpuloom/internal/render/rendered"
	"github.com/gpuloom/gpuloom/internal/tool/layout"
)

// File is one input, with the name to report it by.
type File struct {
	Name string
	Data []byte
}

// Options hold what the files cannot say.
type Options struct {
	Profile *spec.Profile
	// Chart, one of Charts, is for values that do not name theirs. If it is empty, their keys decide.
	Chart string
	// Kernels are the nodes' kernel releases, for a precompiled driver.
	Kernels []string
	// Nodes are the cluster's, if CheckNodes is set.
	Nodes      []*corev1.Node
	CheckNodes bool
}

// Result is a spec that renders, and what its reader must know.
type Result struct {
	Spec []byte
	// Cautions can leave the cluster without GPUs unless the user sees to them. Warnings matter less.
	Cautions []string
	Notes    []Note
	Warnings []string
	// Steps are the cut-over order.
	Steps []string
	// Coverage is the check of the nodes. Uncovered means that one of them would stop offering its GPUs.
	Coverage  []string
	Uncovered bool
}

// importer holds one run.
type importer struct {
	Options
	release *catalog.Release
	inputs
	// old are the charts of the old stack.
	old []install
	// placed has an entry for each of their vendors.
	placed []placed
	// stack is the spec so far. It is always valid, because try checks each change.
	stack     spec.Stack
	encoded   string
	plan      *plan.Plan
	manifests []rendered.Manifest
	notes     []Note
	// assumptions are guesses about which file is which, and choices made for the sake of running jobs.
	assumptions []string
	cautions    []string
	spent       int
	nfd         nfdFacts
	// vanishing are node labels that go with the old stack.
	vanishing []string
	// labelRules are the vendors whose Present label the spec needs, although its rule goes with the old stack.
	labelRules []*model.Vendor
	// narrowings are what the old pods required of their nodes, and no setting can say.
	narrowings []narrowing
	// keptCDI means that a patch has the plugin use CDI on the host's toolkit.
	keptCDI bool
	// spareClaims means that the DRA driver's pool has no nodes until the user labels some.
	spareClaims bool
	// hadContainer means that the old stack ran a driver or toolkit container, whether or not the spec does.
	hadContainer bool
	// hadSplitSeries means that the old DCGM exporter gave each pod on a shared GPU its own series.
	hadSplitSeries bool
	// setsListStrategy means that an operator overrides how the plugin's config files pass a container's GPUs on.
	setsListStrategy bool
	// rivals are the installs that were left out because an earlier one does the same job.
	rivals []install
	// These are further steps of the cut-over: before the old stack goes, once it has gone, and once the new one is applied.
	firstSteps, hostSteps, lastSteps []string
	// hadMIGManager means that the old stack would have applied one of NVIDIA's stock MIG layouts to a node that asked for it.
	hadMIGManager bool
	// defaulted are Flux's variables whose defaults were taken. assigned are the names to which a file may give another value.
	defaulted []string
	assigned  map[string]bool
	// mirrored means that some image of the old stack came from a private registry.
	mirrored bool
	// runtimeShown means that a setting says where the container runtime is, even if that is the usual place.
	runtimeShown bool
	// later are the reports on blocks that belong to no single install.
	later []func()
	// componentEdits counts the settings that were tried under components.
	componentEdits int
	// severalVendors means that a chart's node selector must not narrow the whole stack.
	severalVendors bool
}

// Import reads the files as one installation.
func Import(files []File, options Options) (*Result, error) {
	im := &importer{Options: options, release: catalog.NewestRelease()}
	if err := im.read(files); err != nil {
		return nil, err
	}
	installs := im.installs()
	if im.exhausted() {
		return nil, errTooMuch
	}
	if len(installs) == 0 {
		im.reportBareConfigs()
		return nil, im.nothingFound()
	}
	im.old = installs
	im.severalVendors = slices.ContainsFunc(installs, func(in install) bool { return in.chart.vendor != installs[0].chart.vendor })
	for _, in := range installs {
		in.values.dated = in.isBefore(in.chart.checkedFrom)
	}
	im.learnNFD()
	im.placed = im.placements()
	if err := im.begin(installs, im.chooseNFD(im.placed)); err != nil {
		return nil, err
	}
	for _, p := range im.placed {
		im.carryPlacement(p)
	}
	for _, in := range installs {
		in.chart.convert(im, in.values)
	}
	im.implyRuntime()
	for _, in := range installs {
		if in.chart.pods != nil {
			in.chart.pods(im, in.values)
		}
		im.reportChart(in)
	}
	im.adoptMonitors()
	for _, report := range im.later {
		report()
	}
	im.explainNFD(im.placed)
	im.explainDrivers()
	im.warnOfOS()
	im.keepSeriesWhole()
	im.explainScraping()
	im.warnOfMissingPlugin()
	if err := im.explainMirror(); err != nil {
		return nil, err
	}
	im.reportUnused()
	im.warnOfAddedToolkit()
	im.warnOfDefaults()
	if n := im.stack.NVIDIA; len(im.Kernels) > 0 && (n == nil || n.Driver.Kernels == nil) {
		im.assume("--kernel was not used, since the spec has no precompiled driver.")
	}
	steps := im.steps(installs)
	for _, p := range im.placed {
		if p.oneOf != nil {
			im.serveOnly(p.vendor, *p.oneOf)
		}
	}
	if err := im.patchAffinities(); err != nil {
		return nil, err
	}
	if im.exhausted() {
		return nil, errTooMuch
	}

	result := &Result{Spec: []byte(im.encoded), Cautions: im.cautions, Notes: im.sortedNotes(files), Warnings: im.assumptions, Steps: steps}
	for _, p := range im.plan.Report.Warnings() {
		result.Warnings = append(result.Warnings, p.Field+": "+p.Message)
	}
	var err error
	if im.CheckNodes {
		result.Coverage, result.Uncovered, err = im.coverage()
	}
	return result, err
}

// begin makes the smallest spec that has the charts' vendors.
func (im *importer) begin(installs []install, nfd spec.NFDMode) error {
	return im.try(func(s *spec.Stack) {
		s.Profile, s.Release, s.NFD.Mode = im.Profile.Name, im.release.Name, nfd
		for _, in := range installs {
			switch in.chart.vendor {
			case model.NVIDIA:
				s.NVIDIA = &spec.NVIDIA{Driver: &spec.Driver{Mode: spec.Preinstalled}, Toolkit: im.hostToolkit()}
			case model.Intel:
				s.Intel = &spec.Intel{}
			case model.AMD:
				s.AMD = &spec.AMD{}
			}
		}
	})
}

func (im *importer) assume(text string) {
	if !slices.Contains(im.assumptions, text) {
		im.assumptions = append(im.assumptions, text)
	}
}

func (im *importer) nothingFound() error {
	if err := im.setAside.Err(); err != nil {
		return err
	}
	lines := []string{"found nothing to import. Give the values or the release of one of the charts that `gpuloom import --help` lists, " +
		"a device plugin's DaemonSet, or an operator's ClusterPolicy or DeviceConfig."}
	if im.Chart == "" && slices.ContainsFunc(im.sources, func(s *source) bool { return len(s.documents) == 0 }) {
		lines[0] += " If an empty file stands for a chart's defaults, add --chart."
	}
	for _, note := range im.notes[:min(len(im.notes), 10)] {
		lines = append(lines, strings.TrimSpace(layout.Wrap("", fmt.Sprintf("%s:%d: %s: %s", note.File, note.Line, note.Key, note.Why))))
	}
	return errors.New(strings.Join(lines, "\n"))
}

func (im *importer) sortedNotes(files []File) []Note {
	position := map[string]int{}
	for i, file := range files {
		position[file.Name] = i
	}
	slices.SortStableFunc(im.notes, func(a, b Note) int {
		return cmp.Or(cmp.Compare(position[a.File], position[b.File]), cmp.Compare(a.Line, b.Line))
	})
	return slices.Compact(im.notes)
}
