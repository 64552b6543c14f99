package decode

import (
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// Text reads UTF-8, or what a byte-order mark announces: PowerShell's > writes UTF-16.
func Text(r io.Reader) io.Reader {
	laterMarks := runes.Remove(runes.Predicate(func(r rune) bool { return r == '\uFEFF' })) // From files joined with cat.
	return transform.NewReader(r, transform.Chain(unicode.BOMOverride(transform.Nop), laterMarks))
}
