package krm

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"sigs.k8s.io/kustomize/kyaml/yaml"

	"github.com/gpuloom/gpuloom/generator"
	"github.com/gpuloom/gpuloom/generator/spec"
	"github.com/gpuloom/gpuloom/internal/names"
)

// replace puts each manifest in the place of its earlier self, or at the end,
// and drops earlier objects that are no longer rendered. kpt writes the output
// back to its package, so a second run is given the first one's objects.
func replace(items []*yaml.RNode, manifests generator.Manifests) ([]*yaml.RNode, error) {
	rendered := make([]*yaml.RNode, len(manifests))
	position := map[[2]string]int{}
	for i, manifest := range manifests {
		var err error
		if rendered[i], err = yaml.Parse(string(manifest.YAML)); err != nil {
			return nil, err
		}
		position[[2]string{manifest.Kind, manifest.Name}] = i
	}

	var output []*yaml.RNode
	for _, item := range items {
		if !isOurs(item) {
			output = append(output, item)
			continue
		}
		if hasAnchor(item.YNode()) {
			return nil, fmt.Errorf("%s %s is generated, and has an anchor that others may use; move that to an object of yours", item.GetKind(), item.GetName())
		}
		if i, found := position[[2]string{item.GetKind(), item.GetName()}]; found && rendered[i] != nil {
			if err := keepCallersAnnotations(item, rendered[i]); err != nil {
				return nil, err
			}
			output, rendered[i] = append(output, rendered[i]), nil
		}
	}
	return append(output, slices.DeleteFunc(rendered, func(node *yaml.RNode) bool { return node == nil })...), nil
}

func hasAnchor(node *yaml.Node) bool {
	return node.Anchor != "" || slices.ContainsFunc(node.Content, hasAnchor)
}

func isOurs(item *yaml.RNode) bool {
	labels := item.GetLabels()
	return labels[names.ManagedByLabel] == names.Product && labels[names.PartOfLabel] == names.Product && item.GetKind() != spec.Kind
}

// keepCallersAnnotations keeps an object in the file where the caller has it.
func keepCallersAnnotations(earlier, rendered *yaml.RNode) error {
	annotations := earlier.GetAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		switch domain, _, _ := strings.Cut(key, "/"); domain {
		case "internal.config.kubernetes.io", "config.kubernetes.io", "config.k8s.io", "internal.kpt.dev":
			if err := rendered.PipeE(yaml.SetAnnotation(key, annotations[key])); err != nil {
				return err
			}
		}
	}
	return nil
}
