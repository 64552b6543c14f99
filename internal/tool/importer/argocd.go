package importer

import (
	"cmp"
	"strings"
)

// This file reads Argo CD's Applications and ApplicationSets.

// applicationSources is empty for any other kind of object.
func applicationSources(object *node) []*node {
	s := object.field("spec")
	switch kindOf(object) {
	case "Application":
	case "ApplicationSet":
		s = s.at("template.spec")
	default:
		return nil
	}
	if sources := s.field("sources").items; len(sources) > 0 {
		return sources
	}
	return []*node{s.field("source")}
}

// isPublished reports whether a source is a chart that its vendor made.
func isPublished(source *node) bool {
	url := strings.ToLower(source.field("repoURL").value)
	return !source.field("chart").empty() || strings.HasPrefix(url, "oci://") || strings.Contains(url, "github.com/nvidia/")
}

// isDirectory reports whether a source is a place in Git that may hold a chart, a kustomization or further Applications, whatever it is called.
func isDirectory(source *node) bool {
	return !isPublished(source) && source.field("helm").shape == absent
}

// addDirectory takes a source that is a directory. Its patches apply to the objects among the files, and to a vendor's own manifest if it names one.
func (im *importer) addDirectory(source *node) {
	directory := source.field("path")
	if !isDirectory(source) || directory.empty() {
		return
	}
	repository := strings.TrimSuffix(source.field("repoURL").value, ".git")
	url := &node{shape: scalar, value: repository + "/" + directory.value, origin: directory.origin, parent: source, key: directory.key}
	// A directory of the user's own may have any name, so only a vendor's repository tells what is in it.
	if !strings.Contains(repository, "/intel-device-plugins-for-kubernetes") || !im.addRemote(url) {
		im.note(directory, Unknown, "Import does not open this directory, and has read just the files that you gave. "+
			"If it sets up GPUs, import again with its files too, or with the output of `argocd app manifests NAME`.")
	}
	im.outerPatches = append(im.outerPatches, source.field("kustomize"))
	im.reportOthers(source.field("kustomize"), "patches namespace version commonLabels commonAnnotations")
	im.reportOthers(source, "repoURL path targetRevision ref name directory kustomize")
}

func (im *importer) applicationSource(source *node) []*release {
	helm, name := source.field("helm"), source.field("chart").value
	reference := cmp.Or(name, strings.Trim(source.field("path").value, "./"), source.field("repoURL").value)
	if isDirectory(source) {
		return nil
	}
	r := im.named(source, reference, name != "")
	if r == nil {
		return nil
	}
	r.custom, r.version = !isPublished(source), source.field("targetRevision").value
	im.reportOthers(source, "repoURL path chart targetRevision ref name helm")
	im.reportOthers(helm, `values valuesObject valueFiles parameters fileParameters releaseName version namespace passCredentials skipCrds skipTests
		skipSchemaValidation ignoreMissingValueFiles kubeVersion apiVersions`)
	im.addFilesByEnding(r, helm.field("valueFiles"))
	inline := helm.field("values")
	if object := helm.field("valuesObject"); object.shape == mapping {
		if !inline.empty() {
			im.note(inline, NoEffect, "Argo CD reads valuesObject in its place.")
		}
		inline = object
	} else if !object.empty() {
		r.incomplete = true
	}
	r.add(im.embedded(inline))
	for _, parameter := range helm.field("parameters").items {
		r.sets = append(r.sets, assignment{parameter.field("name").value, parameter.field("value")})
	}
	for _, parameter := range helm.field("fileParameters").items {
		r.incomplete = true
		im.note(parameter, Lost, "Import did not read the file that it names. Put that file's content in the values, and import again.")
	}
	return im.finish(r, source)
}
