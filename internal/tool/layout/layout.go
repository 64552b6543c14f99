// Package layout fits text to a terminal.
package layout

import (
	"fmt"
	"strings"
	"unicode"
)

// Width is the number of columns that output stays within.
const Width = 80

// Wrap breaks text into lines. The first starts with first, and the others
// with as many spaces. A word that is too long stays whole, so it can be copied.
func Wrap(first, text string) string {
	var lines strings.Builder
	line, empty := first, true
	for word := range strings.FieldsFuncSeq(text, isGap) {
		switch {
		case empty:
			line += word
		case len(line)+1+len(word) > Width:
			lines.WriteString(line + "\n")
			line = strings.Repeat(" ", len(first)) + word
		default:
			line += " " + word
		}
		empty = false
	}
	return lines.String() + strings.TrimRight(line, " ") + "\n"
}

// isGap treats control characters as spaces, so that text from a cluster cannot redraw the terminal.
func isGap(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }

// Count is a number with its noun.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Or joins two or more alternatives, as in "a, b or c".
func Or(words []string) string {
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

// SomeOf names only the first few of a long list.
func SomeOf(words []string) string {
	const most = 4
	if len(words) <= most {
		return strings.Join(words, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(words[:most-1], ", "), len(words)-most+1)
}
