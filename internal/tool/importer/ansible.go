package importer

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// This file reads a playbook or a list of tasks of Ansible, whose modules k8s and helm hold objects and releases.

// helmTask is the key under which a task of the module helm is filed among the releases.
const helmTask = "helm task"

// addTasks takes the objects and releases of a list of plays or tasks, and reports whether it had any.
func (im *importer) addTasks(tasks *node) (found bool) {
	for _, task := range tasks.items {
		for _, child := range task.children() {
			module := strings.TrimPrefix(strings.TrimPrefix(child.key, "kubernetes.core."), "community.kubernetes.")
			switch {
			case slices.Contains([]string{"tasks", "pre_tasks", "post_tasks", "block"}, child.key):
				found = im.addTasks(child) || found
			case module != "k8s" && module != "helm", cmp.Or(child.field("state").value, child.field("release_state").value) == "absent":
			case module == "helm":
				child.parent, child.key, found = nil, helmTask, true
				im.releases = append(im.releases, child)
				im.warnOfCondition(task)
			case im.addDefinition(child):
				found = true
				im.warnOfCondition(task)
			}
		}
	}
	return found
}

func (im *importer) warnOfCondition(task *node) {
	if condition := task.field("when"); !condition.empty() {
		im.note(condition, Unknown, "Import does not evaluate it, and took the task to run.")
	}
}

// addDefinition takes the objects that a task of the module k8s holds, and reports whether there were any.
func (im *importer) addDefinition(module *node) (found bool) {
	for _, key := range []string{"src", "template"} {
		if file := module.field(key); !file.empty() {
			im.note(file, Unknown, "Import does not open the file that it names. If that sets up GPUs, import again with it too.")
		}
	}
	definition := cmp.Or(module.fields["definition"], module.fields["resource_definition"], module.field("inline"))
	objects := append([]*node{definition}, definition.items...)
	if definition.shape == scalar {
		objects = im.parsed(definition)
	}
	for _, object := range objects {
		if kindOf(object) != "" && im.spend(documentCost) {
			im.addDocument(object.detach())
			found = true
		}
	}
	if !found && !definition.empty() {
		im.note(definition, Unknown, "It is a template, or lacks a kind, so it was not imported. If it sets up GPUs, import the object that it makes.")
	}
	return found
}

// ansibleRelease reads a task of the module helm.
func (im *importer) ansibleRelease(module *node) []*release {
	chart := module.field("chart_ref").value
	r := im.named(module, chart, !path.IsAbs(chart) && !strings.HasPrefix(chart, "."))
	if r == nil {
		return nil
	}
	r.version = module.field("chart_version").value
	im.addFilesByEnding(r, module.field("values_files"))
	r.add(im.embedded(cmp.Or(module.fields["release_values"], module.field("values"))))
	r.incomplete = im.reportOthers(module, `name release_name namespace release_namespace chart_ref chart_repo_url chart_version values release_values values_files
		state release_state create_namespace kubeconfig kubeconfig_path context kube_context wait wait_timeout timeout atomic force update_repo_cache
		binary_path history_max skip_crds dependency_update`) || r.incomplete
	return im.finish(r, module)
}
