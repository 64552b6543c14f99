package importer

import (
	"encoding/base64"
	"regexp"
	"strings"

	"github.com/gpuloom/gpuloom/internal/input/decode"
	"github.com/gpuloom/gpuloom/internal/input/problem"
)

// secretData is the key that a Secret's decoded entries are filed under.
const secretData = "data (decoded)"

// inputs are the documents of all the files, sorted by kind. The root node of a Kubernetes object has the key KIND/NAME.
type inputs struct {
	// releases name a chart and its values, or are an operator's custom resource.
	releases []*node
	// plain are values files.
	plain []*node
	// stores are the ConfigMaps, Secrets and HelmChartConfigs that a release may refer to.
	stores []*node
	byName map[string]*node
}

func kindOf(object *node) string { return object.field("kind").value }

func (im *importer) read(files []File) error {
	im.byName = map[string]*node{}
	var problems problem.List
	for _, file := range files {
		// Without -o yaml, helm get values starts with this line. Turning it into a comment keeps the line numbers right.
		data := regexp.MustCompile(`(?m)^USER-SUPPLIED VALUES:`).ReplaceAll(decode.Plain(file.Data), []byte("#"))
		documents, err := decode.Documents(file.Name, data)
		if err != nil {
			refusal := problem.From(err)[0]
			// An unquoted password that starts with * reads as an alias. The parser's message would repeat it, so it is cut out.
			refusal.Message = regexp.MustCompile(`anchor '.*'`).ReplaceAllString(refusal.Message, "anchor")
			problems = append(problems, refusal)
		}
		if err == nil && len(documents) == 0 && im.Chart != "" {
			im.plain = append(im.plain, newMapping(origin{file.Name, 1}))
		}
		for _, document := range documents {
			root := im.newTree(document, func(line int) origin { return origin{file.Name, line} })
			if !im.spend(documentCost) {
				return errTooMuch
			}
			if root.shape != mapping {
				problems = append(problems, problem.Problem{File: file.Name, Line: root.line,
					Message: "not a YAML mapping; give Helm values, as `helm get values RELEASE -o yaml` prints them, or a Kubernetes object"})
				continue
			}
			im.addDocument(root)
		}
	}
	return problems.Err()
}

func (im *importer) addDocument(root *node) {
	kind := kindOf(root)
	group, _, _ := strings.Cut(root.field("apiVersion").value, "/")
	if kind == "" {
		im.addPlainValues(root)
		return
	}
	if items := root.field("items"); strings.HasSuffix(kind, "List") {
		for _, item := range items.items {
			if item.shape == mapping && im.spend(documentCost) {
				im.addDocument(item.detach())
			}
		}
		return
	}
	root.key = strings.TrimSuffix(kind+"/"+root.at("metadata.name").value, "/")
	switch kind + "." + group {
	case "ConfigMap.v1", "Secret.v1":
		im.stores, im.byName[root.key] = append(im.stores, root), root
	case "OCIRepository.source.toolkit.fluxcd.io", "HelmChart.source.toolkit.fluxcd.io":
		im.byName[root.key] = root
	case "HelmRelease.helm.toolkit.fluxcd.io", "Application.argoproj.io", "HelmChart.helm.cattle.io", "HelmChartConfig.helm.cattle.io",
		"ClusterPolicy.nvidia.com", "GpuDevicePlugin.deviceplugin.intel.com":
		im.addRelease(root)
	case "Namespace.v1", "HelmRepository.source.toolkit.fluxcd.io", "GitRepository.source.toolkit.fluxcd.io":
	case "NVIDIADriver.nvidia.com":
		im.note(root, Lost, driverPool)
	case "GPUCluster.nvidia.com":
		im.note(root, Lost, "It does not show the driver's settings. Give the operator's Helm values, from which the chart makes it.")
	case "DaemonSet.apps":
		im.note(root, Lost, "Import reads no DaemonSet. For a plain device plugin, such as eksctl's, "+
			"run `gpuloom init --profile %s --vendor nvidia`, or another vendor.", im.Profile.Name)
	default:
		im.note(root, Lost, "Import does not read this kind. Keep the object if you still need it.")
	}
}

func (im *importer) addPlainValues(root *node) {
	// An umbrella chart has the values under the name of its dependency.
	wrapped := false
	for _, name := range dependencyKeys() {
		if values := root.field(name); values.shape == mapping {
			im.plain, wrapped = append(im.plain, values), true
			im.reportAround(values)
		}
	}
	switch {
	case wrapped:
	case root.field("version").value == "v1":
		root.key = "(document)"
		im.note(root, Lost, "It is the content of a ConfigMap. Give the ConfigMap itself, as "+
			"`kubectl create configmap NAME --from-file KEY=FILE --dry-run=client -o yaml` prints it.")
	default:
		im.plain = append(im.plain, root)
	}
}

// addRelease adds a release. A second object of the same kind and name is taken for an overlay's patch, and merged into the first.
func (im *importer) addRelease(root *node) {
	name := "release " + strings.Replace(root.key, "HelmChartConfig", "HelmChart", 1)
	if first := im.byName[name]; first != nil && kindOf(first) == kindOf(root) {
		im.reportRepeats(root)
		im.merge(first, root)
		return
	}
	if kindOf(root) == "HelmChartConfig" {
		im.stores, im.byName[root.key] = append(im.stores, root), root
		return
	}
	im.releases, im.byName[name] = append(im.releases, root), root
}

// store returns the entries of a ConfigMap or Secret, or nil if it is not among the files.
func (im *importer) store(kind, name string) *node {
	object := im.byName[kind+"/"+name]
	if object == nil {
		return nil
	}
	object.settled = true
	if !im.spend(documentCost) {
		return nil
	}
	if kind != "Secret" {
		return object.field("data")
	}
	entries := newMapping(object.origin)
	entries.parent, entries.key = object, secretData
	for _, entry := range object.field("data").children() {
		decoded := &node{shape: scalar, origin: entry.origin, value: "ENC[]"}
		if text, err := base64.StdEncoding.DecodeString(entry.value); err == nil {
			decoded.value = string(text)
		}
		entries.put(entry.key, decoded)
	}
	for _, entry := range object.field("stringData").children() {
		entries.put(entry.key, entry)
	}
	return entries
}

// configMap returns the entries of the ConfigMap that a block names. If that is not among the files, it reports the loss and returns nil.
func (im *importer) configMap(block *node, loss string) *node {
	name, found := im.text(block.field("name"))
	if !found {
		return nil
	}
	entries := im.store("ConfigMap", name)
	if entries == nil {
		im.note(block, Lost, "Its ConfigMap is not among the files, so %s. Save it with `kubectl get configmap NAME -o yaml`, "+
			"and import again with that file too.", loss)
	}
	return entries
}

func (im *importer) reportUnused() {
	for _, object := range im.stores {
		if !object.settled {
			im.note(object, NoEffect, "No active setting refers to it.")
		}
	}
}
