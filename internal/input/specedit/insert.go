package specedit

import (
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// insert adds the digests to a mapping that has none, under the keys that are missing. They go last
// if they can. They go first where that would change something, as after a text block that ends in blank lines.
func (m mapping) insert(missing []string, digests map[string]string) []string {
	start, margin, empty := m.start(m.node), m.margin(), len(m.node.Content) == 0
	at := func(offset int, text string) string { return m.text[:offset] + text + m.text[offset:] }
	if !m.hasBraces() {
		block := strings.Join(m.lines(missing, digests, false), margin)
		return []string{at(m.blockEnd(), margin+block), at(m.start(m.node.Content[0]), block+margin)}
	}
	opening := m.next(start, "{")
	if rest, bare := strings.CutPrefix(strings.TrimLeft(m.text[opening+1:], " \t"), "}"); bare && !m.withinBraces {
		// An empty {} gives way to a block, which starts after any comment on its line.
		end := m.lineEnd(len(m.text) - len(rest))
		block := strings.Join(m.lines(missing, digests, false), margin)
		return []string{strings.TrimRight(m.text[:opening], " \t") + m.text[len(m.text)-len(rest):end] + margin + block + m.text[end:]}
	}
	block := margin + strings.Join(m.lines(missing, digests, true), margin)
	if empty {
		return []string{at(opening+1, block)}
	}
	return []string{at(m.bracesEnd(), ","+block), at(opening+1, block+",")}
}

// lines writes the digests under the keys. In braces it writes JSON, which is YAML too.
// An encoder would add nothing, since names and digests need no escapes.
func (m mapping) lines(keys []string, digests map[string]string, braces bool) []string {
	var lines []string
	quote := quoteFor(0, braces)
	if len(keys) == 0 {
		for i, image := range slices.Sorted(maps.Keys(digests)) {
			if lines = append(lines, entryText(image, digests[image], quote, quote)); braces && i > 0 {
				lines[i-1] += ","
			}
		}
		return lines
	}
	for _, line := range m.lines(keys[1:], digests, braces) {
		lines = append(lines, m.step+line)
	}
	if braces || len(lines) == 0 {
		return slices.Concat([]string{quote + keys[0] + quote + ": {"}, lines, []string{"}"})
	}
	return slices.Concat([]string{keys[0] + ":"}, lines)
}

// blockEnd is the end of the last line of a mapping that has no braces. The parser tells only where a node starts.
func (m mapping) blockEnd() int {
	end := m.lineEnd(m.start(m.node.Content[len(m.node.Content)-2]))
	for at := end; at < len(m.text); at = m.lineEnd(at + 1) {
		line := m.text[at+1 : m.lineEnd(at+1)]
		content := strings.TrimLeft(line, blank)
		switch indented := len(line)-len(content) > len(m.indent(m.key)); {
		case content != "" && indented:
			end = m.lineEnd(at + 1)
		case content != "" && content[0] != '#':
			return end
		}
	}
	return end
}

// bracesEnd is the end of the last entry of a mapping in braces, unless a comment misleads it.
func (m mapping) bracesEnd() int {
	last, closings := m.node, 0
	for {
		if last.Kind == yaml.MappingNode {
			closings++
		}
		if len(last.Content) == 0 {
			break
		}
		last = last.Content[len(last.Content)-1]
	}
	end := m.start(last)
	for range closings + strings.Count(last.Value, "}") {
		end = m.next(min(end+1, len(m.text)), "}")
	}
	return len(strings.TrimRight(m.text[:end], ","+blank))
}
