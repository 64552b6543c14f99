package decode

import (
	"bytes"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

const byteOrderMark = '\uFEFF'

// Text reads UTF-8, or what a byte-order mark announces: PowerShell's > writes UTF-16.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, toUTF8()) }

func toUTF8() transform.Transformer {
	marks := runes.Remove(runes.Predicate(func(r rune) bool { return r == byteOrderMark }))
	return transform.Chain(unicode.BOMOverride(transform.Nop), laterMarks{marks})
}

// laterMarks removes the marks of files that were joined with cat. Text that has none is copied, which is far faster.
type laterMarks struct{ transform.Transformer }

func (m laterMarks) Transform(to, from []byte, atEOF bool) (written, read int, err error) {
	if utf8.Valid(from) && !bytes.Contains(from, []byte(string(byteOrderMark))) {
		return transform.Nop.Transform(to, from, atEOF)
	}
	return m.Transformer.Transform(to, from, atEOF)
}

// ReadText reads one file of YAML or JSON as UTF-8. What it returns is within the budget, aliases included, and so is safe to parse.
func ReadText(budget *limit.Budget, r io.Reader) ([]byte, error) {
	data, err := budget.ReadAll(r)
	if err != nil {
		return nil, err
	}
	if data, _, err = transform.Bytes(toUTF8(), data); err != nil {
		return nil, err
	}
	return data, budget.ExpandText(data)
}
