package krm

import (
	"bytes"
	"errors"
	"io"

	"sigs.k8s.io/kustomize/kyaml/kio"
	"sigs.k8s.io/kustomize/kyaml/yaml"
)

// write prints the ResourceList an item at a time. kyaml's writer copies every item, and its
// encoder keeps a record of the whole document, which together take several times the memory.
func write(w io.Writer, list *kio.ByteReadWriter, items []*yaml.RNode) error {
	var text bytes.Buffer
	var faults []error
	add := func(kind yaml.Kind, content ...*yaml.Node) {
		encoder := yaml.NewEncoder(&text)
		faults = append(faults, encoder.Encode(&yaml.Node{Kind: kind, Content: content}), encoder.Close())
	}
	word := func(value string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: value} }

	add(yaml.MappingNode, word("apiVersion"), word(list.WrappingAPIVersion), word("kind"), word(list.WrappingKind))
	if len(items) == 0 {
		text.WriteString("items: []\n")
	} else {
		text.WriteString("items:\n")
	}
	for _, item := range items {
		if err := yaml.ClearEmptyAnnotations(item); err != nil {
			return err
		}
		add(yaml.SequenceNode, item.YNode())
	}
	if list.FunctionConfig != nil {
		add(yaml.MappingNode, word("functionConfig"), list.FunctionConfig.YNode())
	}
	if list.Results != nil {
		add(yaml.MappingNode, word("results"), list.Results.YNode())
	}
	if err := errors.Join(faults...); err != nil {
		return err
	}
	_, err := text.WriteTo(w)
	return err
}
