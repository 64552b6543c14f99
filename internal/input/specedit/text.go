package specedit

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"

	"github.com/gpuloom/gpuloom/internal/input/decode"
)

// document is a spec's text, and where in it the parser found each node.
type document struct {
	text       string
	root       *yaml.Node
	lineStarts []int
	newline    string
}

func parse(file, text string) (*document, error) {
	root, err := decode.Document(file, []byte(text))
	d := &document{text: text, root: root, lineStarts: []int{0}, newline: "\n"}
	for i, r := range text {
		// These are all line breaks to the parser.
		if strings.ContainsRune("\n\r\u0085\u2028\u2029", r) && !strings.HasPrefix(text[i:], "\r\n") {
			d.lineStarts = append(d.lineStarts, i+utf8.RuneLen(r))
		}
	}
	if line, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(line, "\r") {
		d.newline = "\r\n"
	}
	return d, err
}

// start is the offset of a node, or of its anchor or tag.
func (d *document) start(node *yaml.Node) int {
	offset := d.lineStarts[node.Line-1]
	for range node.Column - 1 {
		_, size := utf8.DecodeRuneInString(d.text[offset:])
		offset += size
	}
	return offset
}

func (d *document) lineStart(offset int) int {
	return strings.LastIndexAny(d.text[:offset], "\r\n") + 1
}

// lineEnd is the offset of the next line break, or of the end of the text.
func (d *document) lineEnd(offset int) int {
	if i := strings.IndexAny(d.text[offset:], "\r\n"); i >= 0 {
		return offset + i
	}
	return len(d.text)
}

// skip is the first offset, from the given one, that holds none of the characters.
func (d *document) skip(offset int, characters string) int {
	return len(d.text) - len(strings.TrimLeft(d.text[offset:], characters))
}

// indent is the white space that starts the line at offset.
func (d *document) indent(offset int) string {
	start := d.lineStart(offset)
	return d.text[start:d.skip(start, " \t")]
}

func (d *document) startsLine(offset int) bool {
	return d.lineStart(offset)+len(d.indent(offset)) == offset
}

// blockEnd is the end of the last line that belongs to a key of a block mapping.
func (d *document) blockEnd(key *yaml.Node) int {
	depth, end := len(d.indent(d.start(key))), d.lineEnd(d.start(key))
	for at := d.skip(end, " \t\r\n"); at < len(d.text); at = d.skip(d.lineEnd(at), " \t\r\n") {
		line, indent := d.text[at:d.lineEnd(at)], len(d.indent(at))
		switch {
		case indent > depth, line[0] == '}', line[0] == ']', indent == depth && strings.HasPrefix(line+" ", "- "):
			end = d.lineEnd(at)
		case line[0] != '#':
			return end
		}
	}
	return end
}

// flowEnd finds the end of an entry of a flow mapping, and the comma or brace that follows it.
func (d *document) flowEnd(key *yaml.Node) (end, delimiter int) {
	depth, previous := 0, byte(',')
	for at := d.start(key); at < len(d.text); at++ {
		c := d.text[at]
		switch {
		case strings.IndexByte(" \t\r\n", c) >= 0:
			continue
		case c == '#' && at > end:
			at = d.lineEnd(at)
			continue
		case (c == ',' || c == '}') && depth == 0:
			return end, at
		case c == '{' || c == '[':
			depth++
		case c == '}' || c == ']':
			depth--
		case (c == '"' || c == '\'') && strings.IndexByte("{[,:'", previous) >= 0:
			at = d.closingQuote(at)
		}
		end, previous = at+1, c
	}
	return len(d.text) - 1, len(d.text) - 1
}

func (d *document) closingQuote(opening int) int {
	quote := d.text[opening]
	for at := opening + 1; at < len(d.text); at++ {
		if d.text[at] == quote {
			return at
		}
		if quote == '"' && d.text[at] == '\\' {
			at++
		}
	}
	return len(d.text) - 1
}

// word finds an alias, or a one-word scalar within its quotes.
func (d *document) word(node *yaml.Node) (start, end int) {
	start = d.start(node)
	if node.Kind == yaml.AliasNode {
		return start, start + len("*") + len(node.Value)
	}
	i := strings.Index(d.text[start:], node.Value)
	if i < 0 {
		return start, start
	}
	return start + i, start + i + len(node.Value)
}

// edit replaces the text from start to end.
type edit struct {
	start, end int
	text       string
}

func insertion(at int, text string) edit { return edit{at, at, text} }

// removal takes a span out, and its line too if nothing else is on it.
func (d *document) removal(start, end int) edit {
	after := d.skip(end, " \t")
	if d.startsLine(start) && after == d.lineEnd(end) {
		return edit{start: len(strings.TrimSuffix(d.text[:d.lineStart(start)], d.newline)), end: after}
	}
	return edit{start: start, end: after}
}

func (d *document) apply(edits []edit) string {
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.start, b.start) })
	var result strings.Builder
	done := 0
	for _, e := range edits {
		result.WriteString(d.text[done:max(done, e.start)])
		result.WriteString(e.text)
		done = max(done, e.end)
	}
	return result.String() + d.text[done:]
}
