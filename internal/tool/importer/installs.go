package importer

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// install is one chart with all its values merged.
type install struct {
	chart  *chart
	values *node
	// from is the node at which to report a note about the whole install.
	from *node
	// version is the chart's, if the files name it.
	version string
	// copied means that the chart is the user's own copy, which may read keys that upstream's does not.
	copied bool
	// unlisted means that no kustomization names its file.
	unlisted bool
	// twins are further installs of its kind. They were left out, but the spec must serve their nodes too.
	twins []install
}

// installs joins each release with its values files.
func (im *importer) installs() []install {
	var releases []*release
	for _, object := range im.releases {
		for _, r := range im.unwrap(object) {
			r.unlisted, releases = im.unlisted(object), append(releases, r)
		}
	}
	im.adoptGenerated()
	all := slices.Concat(lists.Map(im.adoptPlainValues(releases), im.resolve)...)
	installs := im.withoutRivals(im.withDriversOwner(all))
	slices.SortStableFunc(installs, func(a, b install) int { return cmp.Compare(a.chart.role, b.chart.role) })
	return installs
}

// withoutRivals reports and leaves out each install that is not deployed, or that does the same job as an earlier one.
func (im *importer) withoutRivals(all []install) (kept []install) {
	for _, in := range all {
		listed := func(other install) bool { return !other.unlisted && other.chart.vendor == in.chart.vendor }
		i := slices.IndexFunc(kept, func(other install) bool {
			return other.chart.vendor == in.chart.vendor && other.chart.role == in.chart.role && (in.chart.role != companionRole || other.chart.name == in.chart.name)
		})
		switch {
		case in.unlisted && slices.ContainsFunc(all, listed):
			im.note(in.from, Unknown, "The kustomization beside this file does not list it, so it was not imported. If it is in use, import again without that kustomization.")
		case i < 0:
			kept = append(kept, in)
		case kept[i].makesNoPolicy() && in.chart.name == clusterPolicyName:
			kept[i] = im.withPolicy(kept[i], in)
		case in.makesNoPolicy() && kept[i].chart.name == clusterPolicyName:
			kept[i] = im.withPolicy(in, kept[i])
		case sameSettings(kept[i], in):
			kept[i].twins, im.rivals = append(kept[i].twins, in), append(im.rivals, in)
			im.note(in.from, Needless, "It has the same settings as %s:%d, so the spec serves the nodes of both with one set of pods.", kept[i].from.file, kept[i].from.line)
		default:
			im.rivals = append(im.rivals, in)
			if kept[i].values.incomplete = true; in.chart.role != operatorRole {
				kept[i].twins = append(kept[i].twins, in)
			}
			im.note(in.from, Lost, "An earlier document already sets up this vendor. Import this one alone, "+
				"and make a pool of what differs (`gpuloom explain docs/pools.md`).")
			im.caution("The files set up %s's GPUs more than once. The spec gives every node the settings of %s:%d, and leaves out those of %s:%d.",
				in.chart.vendor.Title, kept[i].from.file, kept[i].from.line, in.from.file, in.from.line)
		}
	}
	return kept
}

func (in install) makesNoPolicy() bool { return in.values.at("clusterPolicy.deployCR").isFalse() }

// withPolicy puts a ClusterPolicy in the place of the operator's chart, which still says whether NFD is installed.
func (im *importer) withPolicy(operator, policy install) install {
	im.note(operator.from, Lost, "This release makes no ClusterPolicy, so the spec has the settings of the ClusterPolicy among the files. "+
		"Of the release's values, import read only whether it installs NFD.")
	nfd := operator.chart.installsNFD(im, operator.values)
	policy.chart.installsNFD = func(*importer, *node) bool { return nfd }
	policy.version = operator.pinned()
	return policy
}

// adoptPlainValues handles the values files that no release refers to. Each joins the release of its chart, or becomes a new release.
func (im *importer) adoptPlainValues(releases []*release) []*release {
	someTell := slices.ContainsFunc(im.plain, func(values *node) bool { return len(im.likelyCharts(values)) > 0 })
	// A file that tells no chart waits for those that do.
	var untold []*node
	for _, values := range im.plain {
		if slices.ContainsFunc(releases, func(r *release) bool { return slices.Contains(r.layers, values) }) {
			continue
		}
		likely, isUmbrella := im.likelyCharts(values), len(im.dependenciesIn(values)) > 0
		r := lists.First(releases, func(r *release) bool {
			return slices.Contains(likely, r.chart) || r.chart == nil && (len(r.unread) > 0 || isUmbrella && (r.custom || r.bare))
		})
		if r == nil && len(likely) == 0 && (len(releases) > 0 || someTell) {
			untold = append(untold, values)
			continue
		}
		if r == nil {
			r = &release{from: &node{origin: values.origin, key: "(values)"}, bare: true, custom: im.copies[dirOf(values)] != nil}
			if !isUmbrella {
				if r.chart = im.guess(values); r.chart == nil {
					continue
				}
			}
			if same := lists.First(releases, func(other *release) bool { return r.chart != nil && other.chart == r.chart }); same != nil {
				r = same
			} else {
				releases = append(releases, r)
			}
		}
		im.adopt(r, values)
	}
	for _, values := range untold {
		fitting := lists.Where(releases, func(r *release) bool {
			return r.chart != nil && r.chart.keys != nil && (r.chart.name == im.Chart || r.chart.keys().score(values) >= len(values.keys))
		})
		switch {
		case len(fitting) == 1:
			im.adopt(fitting[0], values)
		case len(releases) == 1 && len(releases[0].unread) > 0:
			im.adopt(releases[0], values)
		case !values.empty():
			values.key = "(values)"
			im.note(values, Unknown, "No release names the YAML document that starts here, and its keys do not tell which chart it is for, so it was not imported.")
		}
	}
	return releases
}

func (im *importer) adopt(r *release, values *node) {
	// A release often names a file or ConfigMap by a name that the file has lost. If just one is missing, this file is taken for it.
	if len(r.unread) == 1 {
		im.assume(values.file + " was read in the place of " + r.unread[0].path() + ", which is not among the files.")
		r.unread = nil
	}
	r.layers = slices.Insert(r.layers, r.adopted, values)
	r.adopted++
}

// resolve merges a release's values, and returns an install for each GPU chart or pod that it deploys.
func (im *importer) resolve(r *release) []install {
	if r.off {
		im.note(r.from, NoEffect, switchedOff)
		return nil
	}
	values := newMapping(r.from.origin)
	for _, layer := range r.layers {
		im.reportRepeats(layer.detach())
		im.merge(values, layer)
	}
	for _, s := range r.sets {
		im.set(values, s)
	}
	isUmbrella := len(im.dependenciesIn(values)) > 0
	if likely := im.likelyCharts(values); slices.Contains(likely, appTemplate) {
		r.chart = appTemplate
	} else if r.chart == nil && !isUmbrella {
		if len(likely) == 0 && im.Chart == "" {
			im.note(r.from, Unknown, "Nothing shows that it is a GPU chart. If it is one, give its values file or its Chart.yaml too, or add --chart.")
			return nil
		}
		if r.chart = im.guess(values); r.chart == nil {
			return nil
		}
	}
	for _, reference := range r.unread {
		im.note(reference, Lost, "It is not among the files, so its values were not read. Import again with it as one more file.")
		im.caution("Some of a chart's values are not among the files, so the spec has the chart's defaults in their place. " + askHelm)
	}
	switch {
	case r.chart == nfdChart:
		im.readNFD(r.from, values.at("worker.config"), len(r.unread) == 0)
		return nil
	case r.chart == appTemplate:
		return im.appTemplate(r, values)
	case r.chart == daemonSet:
		return im.daemonSet(r, values)
	case isUmbrella:
		return im.split(r, values)
	}
	in := im.installFor(r, values, r.custom)
	in.copied = r.custom
	return []install{in}
}

// installFor makes the install of a release. ownDefaults means that its chart is the user's, and so has a values.yaml that import must see.
func (im *importer) installFor(r *release, values *node, ownDefaults bool) install {
	values.incomplete = r.incomplete || len(r.unread) > 0
	if ownDefaults && r.chart.role == operatorRole && !slices.ContainsFunc(r.layers, func(layer *node) bool { return filepath.Base(layer.file) == "values.yaml" }) {
		values.incomplete = true
		im.caution("The chart's own values.yaml is not among the files, so the spec has upstream's defaults. Import again with it as one more file.")
	}
	return install{chart: r.chart, values: values, from: r.from, version: r.version, unlisted: r.unlisted}
}
