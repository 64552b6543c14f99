package limit

import (
	"bytes"
	"fmt"

	"go.yaml.in/yaml/v4"
)

// nodeBytes is what an alias is taken to add for each value, besides its text.
const nodeBytes = 4

// Expand counts how much larger a document would be with its aliases written out. It does not write them out, so it is quick for any document.
func (b *Budget) Expand(document *yaml.Node) error {
	most := b.limit.AliasMiB << 20
	anchored := map[*yaml.Node]int{}
	var size func(*yaml.Node) int
	size = func(node *yaml.Node) int {
		if node.Kind == yaml.AliasNode {
			added, finished := anchored[node.Alias]
			if !finished { // The anchor contains this alias.
				added = most + 1
			}
			b.aliased = min(b.aliased+added, most+1)
			return added
		}
		total := nodeBytes + len(node.Value)
		for _, child := range node.Content {
			total = min(total+size(child), most+1)
		}
		if node.Anchor != "" {
			anchored[node] = total
		}
		return total
	}
	if size(document); b.aliased > most {
		return &Error{fmt.Sprintf("aliases contain themselves or expand past the size limit of %d MiB", b.limit.AliasMiB), "write the values out"}
	}
	return nil
}

// ExpandText is Expand for text that another parser will read. It parses only the documents
// that may have an alias, and leaves syntax errors for that parser to report.
func (b *Budget) ExpandText(stream []byte) error {
	for text := range bytes.SplitSeq(stream, []byte("\n---")) {
		var document yaml.Node
		if startsName(text, '&') && startsName(text, '*') && yaml.Unmarshal(text, &document) == nil {
			if err := b.Expand(&document); err != nil {
				return err
			}
		}
	}
	return nil
}

// startsName reports whether a name follows the sign anywhere, as in &anchor or *alias. A shell's && and an RBAC rule's "*" do not count.
func startsName(text []byte, sign byte) bool {
	for found := true; found; {
		if _, text, found = bytes.Cut(text, []byte{sign}); len(text) > 0 && (text[0] == '-' || text[0] >= '0') {
			return true
		}
	}
	return false
}

// CheckKeys refuses a mapping that would swamp the YAML library's Decode, which compares
// each key with every other and keeps a message for each pair that is the same.
func CheckKeys(node *yaml.Node) error {
	const harmlessRepeats = 10
	if node.Kind == yaml.MappingNode {
		if len(node.Content)/2 > Keys {
			return fmt.Errorf("line %d: more than the limit of %s keys in a mapping", node.Line, Figure(Keys))
		}
		seen := map[string]bool{}
		for i := 0; i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] = true; i/2+1-len(seen) > harmlessRepeats {
				return fmt.Errorf("line %d: the key %.40q is repeated", key.Line, key.Value)
			}
		}
	}
	for _, child := range node.Content {
		if err := CheckKeys(child); err != nil {
			return err
		}
	}
	return nil
}
