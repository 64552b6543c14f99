package specedit

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// entry is the text of one image and its digest, with the comments and blank lines above it, and the comment after it.
type entry struct{ image, above, text, after string }

// rewrite updates the digests that are there, and puts each on a line. It keeps their order, quotes and comments.
func (m mapping) rewrite(digests map[string]string) []string {
	old, end, readable := m.entries(digests)
	if !readable {
		return nil
	}
	margin := m.margin()
	// A dropped entry leaves its comments to the one before it, so an empty entry goes first.
	entries, added := []entry{{}}, maps.Clone(digests)
	for _, e := range old {
		if delete(added, e.image); digests[e.image] != "" {
			entries = append(entries, e)
		} else {
			entries[len(entries)-1].after += e.above + withoutMargin(margin+strings.TrimSpace(e.after))
		}
	}
	keyQuote, valueQuote := quoteFor(m.node.Content[0].Style, m.hasBraces()), quoteFor(m.node.Content[1].Style, m.hasBraces())
	for _, image := range slices.Sorted(maps.Keys(added)) {
		// Each goes before the first that sorts after it, so that a sorted list stays sorted.
		i := slices.IndexFunc(entries, func(e entry) bool { return e.image > image })
		if i < 0 {
			i = len(entries)
		}
		entries = slices.Insert(entries, i, entry{image: image, text: entryText(image, digests[image], keyQuote, valueQuote)})
	}

	var block strings.Builder
	block.WriteString(entries[0].after)
	for i, e := range entries[1:] {
		if m.hasBraces() && i < len(digests)-1 {
			e.text += ","
		}
		block.WriteString(e.above + margin + e.text + e.after)
	}
	if len(digests) == 0 && !m.hasBraces() {
		block.WriteString(margin + "{}")
	}
	return []string{withoutMargin(m.text[:m.start(m.node.Content[0])]) + block.String() + m.text[end:]}
}

// withoutMargin drops the line break and the indentation that end a text.
func withoutMargin(text string) string {
	return strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(text, " \t"), "\n"), "\r")
}

// entries cuts the mapping's text into entries that have their new digests, and returns where the last one ends.
func (m mapping) entries(digests map[string]string) (entries []entry, end int, readable bool) {
	quoteCommaAndComment := regexp.MustCompile(`^(['"]?)(?:\s*,)?([ \t]*#[^\r\n]*)?`)
	end = m.start(m.node.Content[0])
	for pair := range slices.Chunk(m.node.Content, 2) {
		key, value := pair[0], pair[1]
		word, digest := value.Value, digests[key.Value]
		if value.Kind == yaml.AliasNode { // Its anchor may get another digest, or be dropped.
			quote := quoteFor(value.Alias.Style, m.hasBraces())
			word, digest = "*"+word, quote+digest+quote
		}
		before, rest, found := strings.Cut(m.text[m.start(value):], word)
		if !found || end > m.start(key) {
			return nil, 0, false
		}
		tail := quoteCommaAndComment.FindStringSubmatch(rest)
		entries = append(entries, entry{
			image: key.Value,
			above: withoutMargin(m.text[end:m.start(key)]),
			text:  m.text[m.start(key):m.start(value)] + before + digest + tail[1],
			after: tail[2],
		})
		end = len(m.text) - len(rest) + len(tail[0])
	}
	return entries, end, true
}

// quoteFor is the quote of a scalar's style. A word in braces always gets one, as parsers disagree on a bare colon there.
func quoteFor(style yaml.Style, braces bool) string {
	switch {
	case style&yaml.SingleQuotedStyle != 0:
		return "'"
	case style&yaml.DoubleQuotedStyle != 0 || braces:
		return `"`
	}
	return ""
}

func entryText(image, digest, keyQuote, valueQuote string) string {
	if keyQuote == "" && strings.HasPrefix(image, "[") { // An IPv6 address would read as a list.
		keyQuote = `"`
	}
	return keyQuote + image + keyQuote + ": " + valueQuote + digest + valueQuote
}
