package importer

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

const buildIt = "To import all that kustomize makes, run `kustomize build DIRECTORY | gpuloom import - --profile PROFILE`."

func isKustomization(root *node) bool {
	if kind := kindOf(root); kind != "" {
		group := groupOf(root)
		return (kind == "Kustomization" || kind == "Component") && (group == "" || group == "kustomize.config.k8s.io")
	}
	return strings.HasPrefix(strings.ToLower(filepath.Base(root.file)), "kustomization.") || root.field("helmCharts").shape == list
}

func cleanName(file string) string { return path.Clean(filepath.ToSlash(file)) }

func isURL(reference string) bool { return strings.Contains(reference, "://") }

func dirOf(n *node) string { return path.Dir(cleanName(n.file)) }

// beside resolves a path that is relative to the file in which it is written.
func beside(reference *node) string { return path.Join(dirOf(reference), reference.value) }

// addKustomization reads what a kustomization generates, and takes those files and its patches out of the ordinary documents.
func (im *importer) addKustomization(k *node) {
	k.key = "Kustomization"
	im.releases, im.kustomizations = append(im.releases, k), append(im.kustomizations, k)
	for _, generator := range slices.Concat(k.field("configMapGenerator").items, k.field("secretGenerator").items) {
		im.generate(strings.TrimSuffix(generator.parent.key, "Generator"), generator)
	}
	for _, entry := range patchEntries(k) {
		if s := im.sourceAt(beside(patchFile(entry))); s != nil {
			s.taken = true
		}
	}
	for _, resource := range resourcesOf(k) {
		given := func(s *source) bool { return strings.HasPrefix(cleanName(s.Name)+"/", beside(resource)+"/") }
		if !slices.ContainsFunc(im.sources, given) && !im.addRemote(resource) {
			resource.key = path.Base(strings.SplitN(resource.value, "?", 2)[0])
			im.note(resource, Unknown, "It is not among the files. If it sets up GPUs, import again with it too. "+buildIt)
		}
	}
	if images := k.field("images"); !images.empty() {
		im.note(images, Lost, "Import does not apply kustomize's images. Copy those that you still need to images.overrides, which has the same form.")
	}
	im.reportOthers(k, `apiVersion kind metadata namespace resources bases components helmCharts helmGlobals configMapGenerator secretGenerator
		generatorOptions configurations patches patchesStrategicMerge patchesJson6902 labels commonLabels commonAnnotations sortOptions buildMetadata`)
}

func resourcesOf(k *node) []*node {
	return slices.Concat(k.field("resources").items, k.field("bases").items, k.field("components").items)
}

// generate makes the ConfigMap or Secret of a generator from the files that it names. If one is missing, it makes nothing.
func (im *importer) generate(kind string, generator *node) {
	object, data := newMapping(generator.origin), newMapping(generator.origin)
	var used []*source
	for _, file := range generator.field("files").items {
		key, name, renamed := strings.Cut(file.value, "=")
		if !renamed {
			key, name = path.Base(file.value), file.value
		}
		if s := im.sourceAt(path.Join(dirOf(file), name)); s != nil {
			data.put(key, &node{shape: scalar, value: s.text, origin: origin{s.Name, 0}})
			used = append(used, s)
		}
	}
	for _, literal := range generator.field("literals").items {
		key, value, _ := strings.Cut(literal.value, "=")
		data.put(key, &node{shape: scalar, value: value, origin: literal.origin})
	}
	if len(used) < len(generator.field("files").items) || data.empty() {
		im.note(generator, Unknown, "Its files are not among those given. If they hold GPU settings, import again with them too.")
		return
	}
	for _, s := range used {
		s.taken = true
	}
	if object.key = "ConfigMap/" + generator.field("name").value; kind == "secret" {
		object.key = "Secret/" + generator.field("name").value
		object.put("stringData", data)
	} else {
		object.put("data", data)
	}
	im.addStore(object)
	im.generated = append(im.generated, object)
}

// adoptGenerated takes the values in a generated ConfigMap that nothing names for a values file. An overlay may have renamed it.
func (im *importer) adoptGenerated() {
	for _, object := range im.generated {
		for _, entry := range object.field("data").children() {
			if !object.settled && strings.Contains(entry.key, "values") {
				if values := im.embedded(entry); values != nil {
					im.plain, object.settled = append(im.plain, values.detach()), true
				}
			}
		}
	}
}

// remotePlugins are the vendors' own manifests, which kustomizations name by URL. Patches find them by these names.
var remotePlugins = []struct{ inURL, daemonSet, container, image string }{
	{"nvidia-device-plugin.yml", "nvidia-device-plugin-daemonset", "nvidia-device-plugin-ctr", "nvcr.io/nvidia/k8s-device-plugin"},
	{"k8s-ds-amdgpu-dp", "amdgpu-device-plugin-daemonset", "amdgpu-dp-cntr", "docker.io/rocm/k8s-device-plugin"},
	{"deployments/gpu_plugin", "intel-gpu-plugin", "intel-gpu-plugin", "docker.io/intel/intel-gpu-plugin"},
}

// addRemote stands in for a manifest that kustomize would download. It reports whether it knows the URL.
func (im *importer) addRemote(resource *node) bool {
	url := resource.value
	if !isURL(url) && !strings.HasPrefix(url, "github.com/") {
		return false
	}
	if strings.Contains(url, "node-feature-discovery") || strings.Contains(url, "deployments/nfd") {
		im.nfd.shown = true
		im.note(resource, Kept, nfdStays)
		return true
	}
	for _, known := range remotePlugins {
		if strings.Contains(url, known.inURL) {
			text := fmt.Sprintf("{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: %s}, spec: {template: {spec: {volumes: [], tolerations: [], "+
				"containers: [{name: %s, image: %s, args: [], env: [], volumeMounts: []}]}}}}",
				known.daemonSet, known.container, known.image)
			im.addDocument(im.parsed(&node{value: text, origin: resource.origin})[0])
			im.caution("%s:%d names a plugin's manifest by its URL. Import downloads nothing, so it took that plugin's default settings, with your patches. "+buildIt,
				resource.file, resource.line)
			return true
		}
	}
	return false
}

// unlisted reports whether an object's file lies beside a kustomization, and yet none names it.
func (im *importer) unlisted(object *node) bool {
	names := func(k *node) bool {
		return k.file == object.file || slices.ContainsFunc(resourcesOf(k), func(r *node) bool { return beside(r) == cleanName(object.file) })
	}
	return slices.ContainsFunc(im.kustomizations, func(k *node) bool { return dirOf(k) == dirOf(object) }) && !slices.ContainsFunc(im.kustomizations, names)
}

// unmentioned reports whether a file lies beside a kustomization, and no other file has its name outside a comment.
func (im *importer) unmentioned(s *source) bool {
	name, comment := cleanName(s.Name), regexp.MustCompile(`#.*`)
	return slices.ContainsFunc(im.kustomizations, func(k *node) bool { return dirOf(k) == path.Dir(name) }) &&
		!slices.ContainsFunc(im.sources, func(other *source) bool {
			return other != s && strings.Contains(comment.ReplaceAllString(other.text, ""), path.Base(name))
		})
}

// inflatedChart reads an entry of a kustomization's helmCharts.
func (im *importer) inflatedChart(entry *node) []*release {
	r := im.named(entry, entry.field("name").value, !entry.field("repo").empty())
	if r == nil {
		return nil
	}
	r.custom, r.version, r.incomplete = entry.field("repo").empty(), entry.field("version").value, entry.parent.parent.incomplete
	inline, how := im.embedded(entry.field("valuesInline")), cmp.Or(entry.field("valuesMerge").value, "override")
	if how == "merge" {
		r.add(inline)
	}
	if file := entry.field("valuesFile"); how != "replace" && !file.empty() {
		im.addValuesFile(r, file)
	}
	if how != "merge" {
		r.add(inline)
	}
	for _, file := range entry.field("additionalValuesFiles").items {
		im.addValuesFile(r, file)
	}
	if inflatesOperator(entry) && slices.ContainsFunc(im.policyDeleters, func(k *node) bool { return im.builds(k, entry.file) }) {
		r.sets = append(r.sets, assignment{"clusterPolicy.deployCR", &node{shape: scalar, value: "false", origin: entry.origin}})
	}
	im.reportOthers(entry, `name repo version releaseName namespace includeCRDs valuesInline valuesFile valuesMerge additionalValuesFiles
		skipHooks skipTests apiVersions kubeVersion nameTemplate debug devel`)
	return im.finish(r, entry)
}

// addValuesFile adds the file at a relative path. A part of the path that is a template matches any name.
func (im *importer) addValuesFile(r *release, reference *node) {
	pattern := templateAction().ReplaceAllString(beside(reference), "*")
	found := lists.Where(im.plain, func(values *node) bool {
		matches, _ := path.Match(pattern, cleanName(values.file)) // A malformed pattern matches nothing.
		return matches
	})
	if len(found) == 0 {
		r.unread = append(r.unread, reference)
	}
	r.layers = append(r.layers, found...)
}
