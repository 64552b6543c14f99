package importer

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

// This file applies a kustomization's patches to the objects among the files, so that each value keeps its file and line.

func patchEntries(k *node) []*node {
	return slices.Concat(k.field("patchesStrategicMerge").items, k.field("patches").items, k.field("patchesJson6902").items)
}

// patchFile is the key that names an entry's file, if it has one.
func patchFile(entry *node) *node {
	if entry.shape == scalar {
		return entry
	}
	return entry.field("path")
}

// applyPatches is for a kustomization, or the spec of Flux's.
func (im *importer) applyPatches(k *node) {
	for _, entry := range patchEntries(k) {
		bodies := im.parsed(entry.field("patch"))
		if s := im.sourceAt(beside(patchFile(entry))); s != nil {
			bodies = s.documents
		} else if strings.Contains(entry.value, "\n") {
			bodies = im.parsed(entry)
		}
		applied := len(bodies) > 0
		for _, body := range bodies {
			applied = im.patch(k, entry.field("target"), body) && applied
		}
		if !applied {
			k.incomplete = true
			im.note(entry, Lost, "%s If you still need what it changes, write that in the spec (`gpuloom explain docs/patches.md`).", whyNotApplied(bodies))
		}
	}
}

func whyNotApplied(bodies []*node) string {
	if len(bodies) == 0 {
		return "This patch is not among the files, or is not YAML, so import could not apply it."
	}
	return "Import could not apply this patch. The object that it changes comes from a chart or from a file that you did not give, or the patch does not fit it."
}

func (im *importer) patch(k, target, body *node) (applied bool) {
	kind, name := kindOf(body), regexp.QuoteMeta(body.at("metadata.name").value)
	if target.shape == mapping {
		kind, name = kindOf(target), cmp.Or(target.field("name").value, ".*")
	}
	pattern, err := regexp.Compile("^(" + name + ")$")
	if err != nil || !target.field("labelSelector").empty() || !target.field("annotationSelector").empty() {
		return false
	}
	if directive := body.field("$patch"); !directive.empty() {
		return directive.value == "delete" && im.deleteObjects(k, kind, pattern)
	}
	for _, object := range im.objects {
		if !im.spend(documentCost/100) || kind != "" && kindOf(object) != kind || !pattern.MatchString(object.at("metadata.name").value) {
			continue
		}
		if applied = true; body.shape == mapping {
			im.reportRepeats(body)
			im.overlay(object, body)
		} else if slices.ContainsFunc(body.items, func(operation *node) bool { return !operate(object, operation) }) {
			return false
		}
	}
	return applied
}

// deleteObjects removes the objects that a patch deletes, and reports whether there were any.
func (im *importer) deleteObjects(k *node, kind string, name *regexp.Regexp) (deleted bool) {
	for _, object := range im.objects {
		if !im.spend(documentCost/100) || kindOf(object) != kind || !name.MatchString(object.at("metadata.name").value) || !im.builds(k, object.file) {
			continue
		}
		im.note(object, NoEffect, "A patch in %s deletes it, so it was not imported.", k.file)
		is := func(other *node) bool { return other == object }
		im.releases, im.drivers, deleted = slices.DeleteFunc(im.releases, is), slices.DeleteFunc(im.drivers, is), true
		delete(im.byName, object.key)
	}
	// The operator's chart always gives its ClusterPolicy this name.
	if kind == clusterPolicyName && name.MatchString("cluster-policy") && slices.ContainsFunc(im.kustomizations, func(other *node) bool {
		return slices.ContainsFunc(other.field("helmCharts").items, inflatesOperator) && im.builds(k, other.file)
	}) {
		im.policyDeleters, deleted = append(im.policyDeleters, k), true
	}
	return deleted
}

func inflatesOperator(entry *node) bool {
	return chartAt(entry.field("name").value) == chartAt(operatorChartName)
}

// builds reports whether a file is part of what a kustomization builds. A Component, or Flux's Kustomization, is taken to reach every file.
func (im *importer) builds(k *node, file string) bool {
	if !slices.Contains(im.kustomizations, k) || kindOf(k) == "Component" {
		return true
	}
	reached := []*node{k}
	for i := 0; i < len(reached); i++ {
		if reached[i].file == file {
			return true
		}
		for _, resource := range resourcesOf(reached[i]) {
			if beside(resource) == cleanName(file) {
				return true
			}
			reached = append(reached, lists.Where(im.kustomizations, func(other *node) bool {
				return im.spend(nodeCost) && dirOf(other) == beside(resource) && !slices.Contains(reached, other)
			})...)
		}
	}
	return false
}

// overlay merges a patch into an object. As in Kubernetes, a DaemonSet's lists merge by name, and those of a custom resource are replaced.
func (im *importer) overlay(object, patch *node) {
	for _, block := range patch.children() {
		earlier := object.field(block.key)
		switch {
		case block.key == "metadata" || block.shape != mapping:
		case earlier.shape != mapping:
			object.put(block.key, block)
		default:
			im.mergeLists(earlier, block, kindOf(object) == "DaemonSet")
		}
	}
}

func (im *importer) mergeByName(base, over *node) {
	for _, item := range over.items {
		same := lists.First(base.items, func(earlier *node) bool {
			return im.spend(1) && earlier.field("name").value == item.field("name").value
		})
		if same == nil {
			base.append(item)
		} else {
			im.mergeLists(same, item, true)
		}
	}
}

// operate applies one operation of a JSON patch, and reports whether it could.
func operate(object, operation *node) bool {
	op, value := operation.field("op").value, operation.field("value")
	steps := strings.Split(operation.field("path").value, "/")[1:]
	if len(steps) == 0 || op != "add" && op != "replace" && op != "remove" {
		return false
	}
	parent, last := object, len(steps)-1
	for i, step := range steps {
		key := strings.NewReplacer("~1", "/", "~0", "~").Replace(step)
		index, err := strconv.Atoi(key)
		isItem := parent.shape == list && err == nil && index >= 0 && index < len(parent.items)
		switch {
		case i < last && isItem:
			parent = parent.items[index]
		case i < last:
			parent = parent.field(key)
		case parent.shape == mapping && op == "remove":
			parent.keys = slices.DeleteFunc(parent.keys, func(other string) bool { return other == key })
			delete(parent.fields, key)
		case parent.shape == mapping:
			parent.put(key, value)
		case parent.shape == list && op == "add" && (key == "-" || err == nil && index == len(parent.items)):
			parent.append(value)
		case !isItem:
			return false
		default:
			if op != "add" {
				parent.items = slices.Delete(parent.items, index, index+1)
			}
			if op != "remove" {
				parent.items, value.parent, value.key = slices.Insert(parent.items, index, value), parent, key
			}
		}
	}
	return true
}
