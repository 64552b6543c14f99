package importer

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gpuloom/gpuloom/internal/model/lists"
	"github.com/gpuloom/gpuloom/internal/plan"
)

// reportStores accounts for the ConfigMaps and Secrets whose content import did not read.
func (im *importer) reportStores() {
	unread := lists.Where(im.stores, func(object *node) bool { return !object.settled })
	if len(unread) == 0 {
		return
	}
	mentions := map[string]*node{}
	for _, root := range slices.Concat(lists.Map(im.old, func(in install) *node { return in.values }), im.releases) {
		findMentions(root, mentions)
	}
	for _, object := range unread {
		_, name, _ := strings.Cut(object.key, "/")
		switch key := mentions[name]; {
		case key != nil && key.settled && strings.Contains(im.encoded, name):
			im.note(object, Needless, "The spec names it, but does not hold its content. Keep it, and copy it to the namespace %s.", plan.DefaultNamespace)
		case key != nil:
			im.note(object, Unknown, "It is named at %s, but import did not read its content, so the spec has nothing of it.", key.path())
		case im.stack.NVIDIA != nil && slices.ContainsFunc(object.field("data").children(), isSharingConfig):
			im.note(object, Unknown, "It holds a config for NVIDIA's device plugin, but no setting among the files names it, so the spec has nothing of it.")
			im.caution("%s shares GPUs, but nothing in the files links it to the plugin, so the spec lacks that sharing. A --set or a kubectl patch may link it. "+
				"If so, write its name as config.name in the plugin chart's values, and import again. For the operator, write devicePlugin.config.name, "+
				"and the entry's name as devicePlugin.config.default.", object.key)
		default:
			im.note(object, Unknown, "No setting that import read refers to it, so the spec has nothing of it.")
		}
	}
}

func isSharingConfig(entry *node) bool {
	return strings.Contains(entry.value, "sharing:") && strings.Contains(entry.value, "replicas:")
}

// findMentions files the keys that may name a ConfigMap or Secret under that name.
func findMentions(n *node, into map[string]*node) {
	for _, child := range slices.Concat(n.children(), n.items) {
		if child.shape != scalar {
			findMentions(child, into)
			continue
		}
		path := strings.ToLower(n.key + "." + child.key)
		if n.parent != nil && n.parent.shape == list {
			path = strings.ToLower(n.parent.key)
		}
		if into[child.value] == nil && (strings.Contains(path, "config") || strings.Contains(path, "secret")) {
			into[child.value] = child
		}
	}
}

// fromBareConfigs stands in for a ConfigMap that a script makes from the plugin's config files. It returns nil if there are none.
func (im *importer) fromBareConfigs(name string, chosen *node) *node {
	if len(im.bareConfigs) == 0 {
		return nil
	}
	entries := newMapping(im.bareConfigs[0].origin)
	for _, config := range im.bareConfigs {
		// A file's name is its key, unless the script gives the only file the name that the old stack asks for.
		key := filepath.Base(config.file)
		if short := strings.TrimSuffix(key, filepath.Ext(key)); chosen.value != "" && (len(im.bareConfigs) == 1 || chosen.value == short) {
			key = chosen.value
		}
		if entries.fields[key] == nil {
			entries.put(key, config)
			im.assume(config.file + " was read as the entry " + key + " of the ConfigMap " + name + ", which is not among the files.")
		}
	}
	return entries
}

func (im *importer) reportBareConfigs() {
	for _, config := range lists.Where(im.bareConfigs, func(config *node) bool { return !config.settled }) {
		im.note(config, Lost, "It is the content of a ConfigMap that no setting among the files names. Give the ConfigMap itself, as "+
			"`kubectl create configmap NAME --from-file KEY=FILE --dry-run=client -o yaml` prints it, and the values that name it.")
	}
}
