package importer

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/gpuloom/gpuloom/internal/model/lists"
)

type shape int

const (
	absent shape = iota
	scalar
	mapping
	list
)

// node is a value as Helm would see it, which remembers where it was written.
type node struct {
	shape  shape
	value  string
	keys   []string
	fields map[string]*node
	items  []*node

	origin
	parent *node
	key    string
	// settled means that the value has been carried over or reported, and needs no further note.
	settled bool
	// guessed means that the value is the default of a variable.
	guessed bool
	// verdict, if set, replaces the verdict of every known key below this one.
	verdict *verdict
	// repeats are the earlier values of this key, in the same mapping.
	repeats []*node
	// incomplete is set on the root of a chart's values if some of the values could not be read.
	incomplete bool
	// dated is set on that root if the files pin a version before the chart's checkedFrom.
	dated bool
}

type origin struct {
	file string
	line int
}

func newMapping(at origin) *node {
	return &node{shape: mapping, origin: at, fields: map[string]*node{}}
}

// newTree converts parsed YAML. place maps each of its lines to a place in the user's files. A repeated key replaces the earlier one.
func (im *importer) newTree(y *yaml.Node, place func(line int) origin) *node {
	n := &node{origin: place(y.Line)}
	if !im.spend(nodeCost) {
		return n
	}
	switch y.Kind {
	case yaml.AliasNode:
		return im.newTree(y.Alias, place)
	case yaml.ScalarNode:
		if y.ShortTag() != "!!null" {
			n.shape, n.value = scalar, y.Value
			im.takeDefaults(n)
		}
	case yaml.SequenceNode:
		n.shape = list
		for _, item := range y.Content {
			n.append(im.newTree(item, place))
		}
	case yaml.MappingNode:
		n = newMapping(n.origin)
		var inherited []*node
		for pair := range slices.Chunk(y.Content, 2) {
			key, value := pair[0], im.newTree(pair[1], place)
			switch {
			case key.Kind == yaml.MappingNode: // An unquoted {{ template }}.
				return &node{shape: scalar, value: "{{}}", origin: n.origin}
			case key.ShortTag() == "!!merge":
				inherited = append(append(inherited, value), value.items...)
				continue
			}
			value.origin = place(key.Line)
			if earlier := n.fields[key.Value]; earlier != nil {
				value.repeats, earlier.repeats = append(earlier.repeats, earlier), nil
			}
			n.put(key.Value, value)
		}
		for _, base := range inherited {
			for _, child := range base.children() {
				if n.fields[child.key] == nil {
					n.put(child.key, child)
				}
			}
		}
	}
	return n
}

func (n *node) put(key string, child *node) {
	if n.fields[key] == nil {
		n.keys = append(n.keys, key)
	}
	n.fields[key], child.parent, child.key = child, n, key
}

func (n *node) append(item *node) {
	item.parent, item.key = n, strconv.Itoa(len(n.items))
	n.items = append(n.items, item)
}

// field returns the value of a key, and never nil. For a missing key it returns an absent node at its parent's line.
func (n *node) field(key string) *node {
	if child := n.fields[key]; child != nil {
		return child
	}
	return &node{origin: n.origin, parent: n, key: key}
}

// at follows keys that are joined by dots.
func (n *node) at(path string) *node {
	for key := range strings.SplitSeq(path, ".") {
		n = n.field(key)
	}
	return n
}

func (n *node) children() []*node { return lists.Map(n.keys, n.field) }

func (n *node) itemValues() []string {
	return lists.Map(n.items, func(item *node) string { return item.value })
}

// detach makes the node a root, at which key paths start.
func (n *node) detach() *node {
	n.parent, n.key = nil, ""
	return n
}

// path names the key for people. An entry of a list goes by its name, if it has one.
func (n *node) path() string {
	const deepest, longest = 16, 100
	var keys []string
	for ; n != nil && len(keys) < deepest; n = n.parent {
		key := n.key
		if n.parent != nil && n.parent.shape == list {
			key = cmp.Or(n.field("name").value, key)
		}
		if key != "" {
			keys = append(keys, key[:min(len(key), longest)])
		}
	}
	slices.Reverse(keys)
	return strings.Join(keys, ".")
}

// empty reports whether the node sets nothing.
func (n *node) empty() bool {
	return n.value == "" && len(n.items) == 0 && !slices.ContainsFunc(n.children(), func(child *node) bool { return !child.empty() })
}

// written reports whether the key is there, or a block above it is null, which removes the chart's defaults.
func (n *node) written() bool {
	return n.parent != nil && (n.parent.fields[n.key] != nil || n.parent.shape == absent && n.parent.written())
}

// unreadable reports whether the value cannot be known, because it is a placeholder or a block above it is not a mapping.
func (n *node) unreadable() bool {
	return n.guessed || placeholder().MatchString(n.value) || n.parent != nil && (n.parent.shape == scalar || n.parent.shape == list || n.parent.unreadable())
}

// unsettled reports whether the node holds a value that has been neither carried over nor reported.
func (n *node) unsettled() bool {
	return !n.settled && (n.value != "" || slices.ContainsFunc(n.items, (*node).unsettled) || slices.ContainsFunc(n.children(), (*node).unsettled))
}

// merge lays values over others as Helm does: mappings join, and anything else is replaced.
func (im *importer) merge(base, over *node) { im.mergeLists(base, over, false) }

// mergeLists is merge that can also join the lists whose entries have names.
func (im *importer) mergeLists(base, over *node, byName bool) {
	for _, child := range over.children() {
		earlier := base.fields[child.key]
		if earlier == child || !im.spend(1) {
			continue
		}
		if earlier != nil && earlier.shape == mapping && child.shape == mapping {
			im.mergeLists(earlier, child, byName)
			continue
		}
		if byName && earlier != nil && earlier.shape == list && len(child.items) > 0 && !child.items[0].field("name").empty() {
			im.mergeByName(earlier, child)
			continue
		}
		if earlier != nil {
			im.overridden(earlier, child)
		}
		base.put(child.key, child)
	}
}

func (im *importer) overridden(earlier, later *node) {
	if !earlier.empty() && (earlier.shape != scalar || earlier.value != later.value) {
		im.note(earlier, NoEffect, "A later value, at %s:%d, overrides it.", later.file, later.line)
	}
}

// reportRepeats notes the keys that a later one of the same name has replaced.
func (im *importer) reportRepeats(n *node) {
	for _, child := range append(n.children(), n.items...) {
		for _, earlier := range child.repeats {
			im.note(earlier, NoEffect, "The key is repeated at line %d, and the last value replaces this one.", child.line)
		}
		child.repeats = nil
		im.reportRepeats(child)
	}
}

// sameValues reports whether two mappings of scalars, such as node selectors, say the same.
func sameValues(a, b *node) bool {
	return len(a.keys) == len(b.keys) && !slices.ContainsFunc(a.children(), func(child *node) bool { return child.value != b.field(child.key).value })
}
