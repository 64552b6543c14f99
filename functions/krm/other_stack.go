package krm

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/kio/kioutil"
	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gpuloom/gpuloom/generator/spec"
)

const (
	oneStack = "a cluster has one stack, so put every vendor and pool in one spec"
	// kustomizeID is the annotation that kustomize puts on each object that it gives to a transformer.
	kustomizeID = "kustomize.config.k8s.io/id"
)

// otherStack returns "" if the generated objects among the items come from this spec. Otherwise it names their likely
// source, for the user to remove. The objects do not record their spec, because nothing in a spec's metadata affects them.
func otherStack(items []*yaml.RNode, config *yaml.RNode) string {
	// kustomize keeps nothing between builds, so any generated objects that it passes in are another spec's.
	if slices.ContainsFunc(items, func(item *yaml.RNode) bool { return item.GetAnnotations()[kustomizeID] != "" }) {
		return "the other spec, or its rendered files, from the kustomization and its bases"
	}
	// kpt passes in the package's specs too. If there is only one and it has our name, it is ours, even if an earlier function edited it.
	specs := slices.DeleteFunc(slices.Clone(items), func(item *yaml.RNode) bool { return item.GetKind() != spec.Kind })
	for _, other := range specs {
		if (len(specs) > 1 || other.GetName() != config.GetName()) && !sameValue(settings(other), settings(config)) {
			return sourceOf(other) + " from the package"
		}
	}
	return ""
}

func settings(stack *yaml.RNode) *yaml.Node {
	node, _ := stack.Pipe(yaml.Get("spec")) // A spec without it equals no other.
	return node.YNode()
}

// sourceOf is an object's file, if the caller tells it, or else its kind and name.
func sourceOf(object *yaml.RNode) string {
	file, _, _ := kioutil.GetFileAnnotations(object) // It never fails.
	return cmp.Or(file, object.GetKind()+" "+object.GetName())
}

// sameValue compares two values, ignoring comments, style and the order of keys. It follows
// no alias, since aliases can expand without limit.
func sameValue(a, b *yaml.Node) bool {
	switch {
	case a == nil || b == nil || a.Kind != b.Kind || a.Value != b.Value || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return a.ShortTag() == b.ShortTag()
	case a.Kind != yaml.MappingNode:
		return slices.EqualFunc(a.Content, b.Content, sameValue)
	}
	return maps.EqualFunc(entries(a), entries(b), sameValue)
}

func entries(mapping *yaml.Node) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	for entry := range slices.Chunk(mapping.Content, 2) {
		values[entry[0].Value] = entry[1]
	}
	return values
}

// removalWarning lists the objects that were dropped. They usually come from an edit of the
// spec, but a second spec outside the package looks the same.
func removalWarning(dropped []string) string {
	return fmt.Sprintf("removed what this spec does not render: %s. If another spec made them, restore them: %s", strings.Join(dropped, ", "), oneStack)
}
