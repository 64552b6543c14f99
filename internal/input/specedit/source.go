package specedit

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/gpuloom/gpuloom/internal/input/decode"
)

// blank is the white space of YAML.
const blank = " \t\r\n"

// source is a spec's text. It turns the parser's lines and columns into offsets.
type source struct {
	text, newline string
	lineStarts    []int
}

func newSource(text string) source {
	s := source{text: text, newline: cmp.Or(regexp.MustCompile(`\r\n?|\n`).FindString(text), "\n"), lineStarts: []int{0}}
	// The parser counts a line at each of these, and never sees a mark that follows one.
	for _, span := range regexp.MustCompile("(\r\n|[\n\r\u0085\u2028\u2029])"+decode.ByteOrderMark+"?").FindAllStringIndex(text, -1) {
		s.lineStarts = append(s.lineStarts, span[1])
	}
	return s
}

// start is the offset of a node, or of the anchor, tag or "? " before it.
func (s source) start(node *yaml.Node) int {
	offset := s.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(s.text[offset:])
		offset += size
	}
	return len(strings.TrimSuffix(s.text[:offset], "? "))
}

// next is the offset of the next of the characters, or of the end of the text.
func (s source) next(offset int, characters string) int {
	if i := strings.IndexAny(s.text[offset:], characters); i >= 0 {
		return offset + i
	}
	return len(s.text)
}

func (s source) lineEnd(offset int) int { return s.next(offset, "\r\n") }

// indent is the white space that starts a node's line.
func (s source) indent(node *yaml.Node) string {
	line := s.text[s.lineStarts[node.Line-1]:]
	return strings.TrimSuffix(line, strings.TrimLeft(line, " \t"))
}

func (s source) startsLine(node *yaml.Node) bool { return node.Column-1 == len(s.indent(node)) }

// mapping is a mapping of the source, with the key that it is under.
type mapping struct {
	source
	key, node *yaml.Node
	// step is one level of the spec's indentation.
	step string
	// withinBraces means that the mapping above it is written in braces.
	withinBraces bool
}

// child does not follow an alias or a merge key, since an edit there would change another place too.
func (m mapping) child(key string) (mapping, bool) {
	for pair := range slices.Chunk(m.node.Content, 2) {
		if pair[0].Value == key && pair[1].Kind == yaml.MappingNode {
			inner := mapping{m.source, pair[0], pair[1], m.step, m.hasBraces()}
			if inner.step == "" && len(inner.node.Content) > 0 {
				inner.step = cmp.Or(strings.TrimPrefix(m.indent(inner.node.Content[0]), m.indent(inner.key)), "  ")
			}
			return inner, true
		}
	}
	return m, false
}

func (m mapping) hasBraces() bool { return m.node.Style&yaml.FlowStyle != 0 }

// margin is the line break and the indentation that go before each new entry.
func (m mapping) margin() string {
	if len(m.node.Content) > 0 && m.startsLine(m.node.Content[0]) {
		return m.newline + m.indent(m.node.Content[0])
	}
	return m.newline + m.indent(m.key) + m.step
}
