package specedit

import (
	"cmp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

type entry struct{ key, value *yaml.Node }

// mapping is a mapping that is written out in a document.
type mapping struct {
	*document
	entry
	entries      []entry
	flow, inFlow bool
}

// find follows keys from the root. It does not follow aliases or merge keys.
func (d *document) find(path ...string) (mapping, bool) {
	m := mapping{document: d}.enter(entry{value: d.root})
	for _, key := range path {
		i := slices.IndexFunc(m.entries, func(e entry) bool { return e.key.Value == key })
		if i < 0 || m.entries[i].value.Kind != yaml.MappingNode {
			return m, false
		}
		m = m.enter(m.entries[i])
	}
	return m, true
}

func (m mapping) enter(e entry) mapping {
	inner := mapping{document: m.document, entry: e, flow: e.value.Style&yaml.FlowStyle != 0, inFlow: m.flow}
	for pair := range slices.Chunk(e.value.Content, 2) {
		inner.entries = append(inner.entries, entry{pair[0], pair[1]})
	}
	return inner
}

func quoteOf(node *yaml.Node) string {
	switch {
	case node.Style&yaml.DoubleQuotedStyle != 0:
		return `"`
	case node.Style&yaml.SingleQuotedStyle != 0:
		return "'"
	}
	return ""
}

// isJSON reports whether the mapping's own key is written as in JSON.
func (m mapping) isJSON() bool { return m.inFlow && quoteOf(m.key) == `"` }

// quoted writes a word like its neighbour. Parsers disagree on a bare colon in braces.
func (m mapping) quoted(word string, neighbour *yaml.Node) string {
	quote := quoteOf(neighbour)
	if quote == "" && strings.Contains(word, ":") && (m.inFlow || m.flow && len(m.entries) > 0) {
		quote = `"`
	}
	return quote + word + quote
}

// line writes a new entry like the first one. With no value, it holds an empty mapping.
func (m mapping) line(key, value string) string {
	like := entry{m.key, m.key}
	if len(m.entries) > 0 {
		like = m.entries[0]
	}
	if value == "" {
		return m.quoted(key, like.key) + ": {}"
	}
	return m.quoted(key, like.key) + ": " + m.quoted(value, like.value)
}

// step is one level of the document's indentation.
func (d *document) step() string {
	spec, _ := d.find("spec")
	inner, outer := d.indent(d.start(spec.entries[0].key)), d.indent(d.start(spec.key))
	return cmp.Or(strings.TrimPrefix(inner, outer), "  ")
}

// fill puts the first entries into {}, which stays only among other braces.
func (m mapping) fill(lines []string) []edit {
	key, opening := m.start(m.key), m.start(m.value)
	opening += strings.IndexByte(m.text[opening:], '{')
	outer := m.newline + m.indent(key)
	inner := outer + m.step()
	closing := m.skip(opening+1, " \t\r\n")
	switch {
	case m.text[closing] != '}': // It holds a comment.
		end := m.lineEnd(closing)
		return []edit{insertion(end, inner+strings.Join(lines, ","+inner))}
	case !m.inFlow:
		braces := edit{start: len(strings.TrimRight(m.text[:opening], " \t")), end: closing + 1}
		return []edit{braces, insertion(m.lineEnd(closing), inner+strings.Join(lines, inner))}
	case m.startsLine(key):
		return []edit{{opening + 1, closing, inner + strings.Join(lines, ","+inner) + outer}}
	case m.isJSON():
		return []edit{{opening + 1, closing, strings.Join(lines, ", ")}}
	}
	return []edit{{opening + 1, closing, inner + strings.Join(lines, ","+inner)}}
}

// insert puts entries before the i-th, or after the last.
func (m mapping) insert(i int, lines []string) []edit {
	if len(m.entries) == 0 {
		return m.fill(lines)
	}
	neighbour := m.entries[max(i-1, 0)].key
	start := m.start(neighbour)
	gap := " "
	if !m.flow || m.startsLine(start) {
		gap = m.newline + m.indent(start)
	}
	switch {
	case !m.flow && i == 0:
		return []edit{insertion(start, strings.Join(lines, gap)+gap)}
	case !m.flow:
		return []edit{insertion(m.blockEnd(neighbour), gap+strings.Join(lines, gap))}
	case i == 0:
		return []edit{insertion(start, strings.Join(lines, ","+gap)+","+gap)}
	}
	added := gap + strings.Join(lines, ","+gap)
	end, delimiter := m.flowEnd(neighbour)
	switch rest := strings.TrimSpace(m.text[end:m.lineEnd(end)]); {
	case gap == " " || !strings.HasPrefix(strings.TrimLeft(rest, ", \t"), "#"):
		return []edit{insertion(end, ","+added)}
	// The neighbour keeps its comment.
	case delimiter < m.lineEnd(end):
		return []edit{insertion(m.lineEnd(end), added+",")}
	default:
		return []edit{insertion(end, ","), insertion(m.lineEnd(end), added)}
	}
}

// remove takes out the entries that are stale, but none of their comments.
func (m mapping) remove(stale func(key string) bool) []edit {
	var edits, lastComma []edit
	for _, e := range m.entries {
		_, end := m.word(e.value)
		end, comma := end+len(quoteOf(e.value)), false
		if m.flow {
			var delimiter int
			end, delimiter = m.flowEnd(e.key)
			if comma = m.text[delimiter] == ','; comma {
				end = delimiter + 1
			}
		}
		switch {
		case !stale(e.key.Value) && comma:
			lastComma = []edit{{start: end - 1, end: m.skipSpacesBeforeKey(end)}}
		case stale(e.key.Value):
			edits = append(edits, m.removal(m.start(e.key), end))
			if m.flow && !comma {
				edits = append(edits, lastComma...) // JSON permits none before the brace.
			}
		}
	}
	return edits
}

// skipSpacesBeforeKey skips the spaces at offset, unless a comment needs them.
func (m mapping) skipSpacesBeforeKey(offset int) int {
	if next := m.skip(offset, " \t"); m.text[next] != '#' {
		return next
	}
	return offset
}
