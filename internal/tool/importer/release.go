package importer

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// release is one installation of a chart, as a tool such as Flux or Argo CD describes it.
type release struct {
	// chart is nil if the object does not name it.
	chart *chart
	from  *node
	// layers are values, of which each overrides those before it. sets, like Helm's --set, override them all.
	layers []*node
	sets   []assignment
	// unread are references to values that are not among the files.
	unread []*node
	// incomplete means that something else which may hold values, or change their effect, was not read.
	incomplete bool
	// custom means that the chart is the user's own, or a copy, so its values.yaml may not be upstream's.
	custom bool
	// adopted counts the layers at the front that come from values files which the release does not name.
	adopted int
	version string
	// bare means that it was made for a values file that no release names.
	bare bool
	// off means that it is not installed, and unlisted that no kustomization names its file.
	off, unlisted bool
}

// add appends a layer. A nil layer is one that could not be read, and marks the release as incomplete.
func (r *release) add(layer *node) {
	r.incomplete = r.incomplete || layer == nil
	if layer != nil && layer.shape == mapping {
		r.layers = append(r.layers, layer)
	}
}

func (im *importer) unwrap(object *node) []*release {
	s := object.field("spec")
	if object.key == "Kustomization" {
		return slices.Concat(lists.Map(object.field("helmCharts").items, im.inflatedChart)...)
	}
	r := &release{from: &node{origin: object.origin, key: object.key}}
	switch kindOf(object) {
	case "":
		if object.key == helmTask {
			return im.ansibleRelease(object)
		}
		if isFleetFile(object) {
			return im.fleetBundle(object)
		}
		im.reportOthers(object, helmfileKeys)
		return slices.Concat(lists.Map(object.field("releases").items, im.helmfileRelease)...)
	case "HelmRelease":
		return im.helmRelease(object)
	case "HelmChart":
		return im.helmChart(object)
	case "HelmChartProxy":
		return im.helmChartProxy(object)
	case "ClusterProfile", "Profile":
		return im.sveltosProfile(s)
	case "Release":
		return im.crossplaneRelease(object)
	case "Application", "ApplicationSet":
		return slices.Concat(lists.Map(applicationSources(object), im.applicationSource)...)
	case "DaemonSet":
		r.chart = daemonSet
	case "GpuDevicePlugin":
		r.chart = intelResource()
	case deviceConfigName:
		r.chart = deviceConfig()
	case gpuClusterName:
		r.chart = gpuCluster()
	default:
		r.chart = clusterPolicy()
	}
	r.add(im.embedded(s))
	return []*release{r}
}

// reportOthers notes the keys of a release that are not among the known ones, which are read elsewhere or only say how to deliver it.
// It reports whether there were any.
func (im *importer) reportOthers(block *node, known string) (found bool) {
	for _, child := range block.children() {
		if child.unsettled() && !slices.Contains(strings.Fields(known), child.key) {
			found = true
			im.note(child, Unknown, "Import does not read this key. If it changes the GPU pods, write the same in the spec.")
		}
	}
	return found
}

// intelOperator often stands beside Intel's chart. Its keys are common ones, and must not be taken for a GPU chart's.
var intelOperator = &chart{name: "intel-device-plugins-operator", alias: "intel-device-plugin-operator"}

const noIntelOperator = "gpuloom runs Intel's GPU plugin without this operator. Keep it only for other Intel devices."

// named starts a release of the named chart. If the name certainly belongs to no GPU chart, it reports that and returns nil.
func (im *importer) named(from *node, name string, certain bool) *release {
	if !im.spend(documentCost) {
		return nil
	}
	c := knownChart(name)
	if c == nil && im.Chart != "" && strings.Contains(name, im.Chart) {
		c = chartAt(im.Chart)
	}
	switch {
	case intelOperator.goesBy(name):
		im.note(from, Needless, noIntelOperator)
		return nil
	case c == nil && certain && name != "" && !placeholder().MatchString(name) && (im.Chart == "" || len(im.releases) > 1 || from.parent != nil && len(from.parent.items) > 1):
		im.note(from, Unknown, "Its chart is none of those that import knows, so the spec has nothing of it. If it is one of them under another name, "+
			"import it again with --chart and its ConfigMaps, and with no other release. If it is a chart of your own that runs a plugin, import the output of `helm template`.")
		return nil
	}
	return &release{chart: c, from: from}
}

func (im *importer) helmRelease(object *node) []*release {
	s := object.field("spec")
	name, version := s.at("chart.spec.chart").value, s.at("chart.spec.version").value
	if source := im.byName[s.at("chartRef.kind").value+"/"+s.at("chartRef.name").value]; source != nil {
		name = cmp.Or(source.at("spec.url").value, source.at("spec.chart").value)
		version = cmp.Or(source.at("spec.ref.tag").value, source.at("spec.version").value)
	}
	// A path in a Git repository may be an umbrella chart, and a missing source is often named after its chart.
	inGit := s.at("chart.spec.sourceRef.kind").value == "GitRepository"
	r := im.named(object, cmp.Or(name, s.at("chartRef.name").value), name != "" && !inGit)
	if r == nil {
		return nil
	}
	r.custom, r.version = inGit, version
	if name == "" && s.field("chartRef").empty() {
		r.chart, r.incomplete = knownChart(object.at("metadata.name").value), true
		im.caution("%s names no chart, so it seems to be a patch. Import again with the HelmRelease that it changes, and give that one first.", object.key)
	}
	im.reportOthers(s, `chart chartRef values valuesFrom postRenderers interval timeout install upgrade rollback uninstall test dependsOn maxHistory releaseName
		targetNamespace storageNamespace driftDetection suspend serviceAccountName kubeConfig persistentClient commonMetadata healthCheckExprs waitStrategy`)
	for _, reference := range s.field("valuesFrom").items {
		entry := &node{}
		if entries := im.store(reference.field("kind").value, reference.field("name").value); entries != nil {
			entry = entries.field(cmp.Or(reference.field("valuesKey").value, "values.yaml"))
		}
		switch target := reference.field("targetPath"); {
		case entry.shape == absent && target.empty():
			r.unread = append(r.unread, reference)
		case entry.shape == absent:
			r.incomplete = true
			im.note(reference, Lost, "It is not among the files, so its value was not read. Import again with it as one more file.")
		case target.empty():
			r.add(im.embedded(entry))
		default:
			r.sets = append(r.sets, assignment{target.value, entry})
		}
	}
	r.add(im.embedded(s.field("values")))
	for _, key := range []string{"chart.spec.valuesFiles", "chart.spec.valuesFile"} {
		if files := s.at(key); !files.empty() {
			r.incomplete = true
			im.note(files, Lost, "These files are inside the chart, and were not read. Import again with them first.")
		}
	}
	if renderers := s.field("postRenderers"); !renderers.empty() {
		r.incomplete = true
		im.note(renderers, Lost, "They change the chart's objects. Write those that still matter under patches, with gpuloom's names (`gpuloom explain docs/patches.md`).")
	}
	return im.finish(r, s)
}

// addFilesByEnding adds the values files in a list whose paths start at a place that import does not know.
func (im *importer) addFilesByEnding(r *release, files *node) {
	for _, file := range files.items {
		if values := im.valuesFile(file.value); len(values) > 0 {
			r.layers = append(r.layers, values...)
		} else {
			r.unread = append(r.unread, file)
		}
	}
}

// valuesFile finds the documents of the file whose name ends most like the reference.
func (im *importer) valuesFile(reference string) []*node {
	if !im.spend(documentCost) {
		return nil
	}
	var best []*node
	most := 1
	for _, values := range im.plain {
		want, have := strings.Split(reference, "/"), strings.Split(filepath.ToSlash(values.file), "/")
		slices.Reverse(want)
		slices.Reverse(have)
		shared := 0
		for shared < min(len(want), len(have)) && want[shared] == have[shared] {
			shared++
		}
		switch {
		case shared > most:
			best, most = []*node{values}, shared
		case shared == most && (best == nil || best[0].file == values.file):
			best = append(best, values)
		}
	}
	return best
}

func (im *importer) helmChart(object *node) []*release {
	s := object.field("spec")
	r := im.named(object, s.field("chart").value, true)
	if r == nil {
		return nil
	}
	r.version, im.hasHelmChart = s.field("version").value, true
	im.reportOthers(s, `chart repo version values valuesContent valuesSecrets set targetNamespace createNamespace bootstrap helmVersion jobImage backOffLimit
		timeout failurePolicy authSecret authPassCredentials dockerRegistrySecret repoCA repoCAConfigMap insecureSkipTLSVerify plainHTTP takeOwnership`)
	specs := []*node{s}
	if config := im.byName["HelmChartConfig/"+object.at("metadata.name").value]; config != nil {
		config.settled, specs = true, append(specs, config.field("spec"))
	}
	for _, s := range specs {
		r.add(im.embedded(s.field("values")))
		r.add(im.embedded(s.field("valuesContent")))
		for _, reference := range s.field("valuesSecrets").items {
			entries := im.store("Secret", reference.field("name").value)
			if entries == nil {
				r.unread = append(r.unread, reference)
				continue
			}
			for _, key := range reference.field("keys").items {
				r.incomplete = r.incomplete || entries.fields[key.value] == nil
				r.add(im.embedded(entries.field(key.value)))
			}
		}
	}
	for _, value := range s.field("set").children() {
		r.sets = append(r.sets, assignment{value.key, value})
	}
	return im.finish(r, s)
}

// finish reports the repeated keys in a release's values, and in the object around them.
func (im *importer) finish(r *release, wrapper *node) []*release {
	for _, layer := range r.layers {
		parent, key := layer.parent, layer.key
		im.reportRepeats(layer.detach())
		layer.parent, layer.key = parent, key
	}
	im.reportRepeats(wrapper)
	return []*release{r}
}
