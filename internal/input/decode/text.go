package decode

import (
	"bytes"
	"cmp"
	"errors"
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

// ByteOrderMark is what some editors put at the start of a file, to say how it is encoded.
const ByteOrderMark = "\uFEFF"

// plain turns a file into UTF-8 with no byte-order mark, and with \n at the end of each line.
// Editors and shells save it otherwise: PowerShell's >, for one, writes UTF-16 with \r\n.
func plain() transform.Transformer {
	return transform.Chain(
		unicode.BOMOverride(transform.Nop),
		replacement{from: "\r\n", to: "\n"},
		replacement{from: "\r", to: "\n"},
		// Files that were joined with cat keep a mark each. Anywhere else, a mark is part of a value.
		replacement{from: "\n" + ByteOrderMark, to: "\n"},
		replacement{from: "}" + ByteOrderMark + "{", to: "}{"},
	)
}

// Plain is a file's text, however it was saved. It leaves bytes that are not UTF-8 for the parser to refuse.
func Plain(data []byte) []byte {
	text, _, _ := transform.Bytes(plain(), data) // None of the steps can fail.
	return text
}

// Text is Plain for a stream.
func Text(r io.Reader) io.Reader { return transform.NewReader(r, plain()) }

// Tolerantly replaces the bytes that are not UTF-8, as kubectl does. It is for text that is examined and never written out.
func Tolerantly(text []byte) []byte { return bytes.ToValidUTF8(text, []byte("\uFFFD")) }

// TextWithin returns a function that reads one file of YAML or JSON, Tolerantly. What
// that returns is within the budget, aliases included, and so is safe to parse.
func TextWithin(budget *limit.Budget) func(io.Reader) ([]byte, error) {
	return func(r io.Reader) ([]byte, error) {
		data, err := budget.ReadAll(r)
		data = Tolerantly(Plain(data))
		return data, cmp.Or(err, budget.ExpandText(data))
	}
}

// ForEditing returns a file's text with its own line ends, and the encoder that gives the same bytes back.
func ForEditing(data []byte) (string, *encoding.Encoder, error) {
	text, _, _ := transform.String(unicode.BOMOverride(unicode.UTF8.NewDecoder()), string(data)) // It replaces what it cannot decode.
	for _, saved := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		if again, _ := saved.NewEncoder().String(text); again == string(data) {
			return text, saved.NewEncoder(), nil
		}
	}
	return "", nil, errors.New("some of its bytes are not valid text; save it as UTF-8")
}

// replacement replaces a text in a stream with one that is no longer, which x/text has no transformer for.
type replacement struct {
	transform.NopResetter
	from, to string
}

func (r replacement) Transform(out, in []byte, atEOF bool) (written, read int, err error) {
	if len(in) > len(out) {
		in, atEOF, err = in[:len(out)], false, transform.ErrShortDst
	}
	// What may be the start of a match waits for the bytes that follow it.
	for n := len(r.from) - 1; n > 0 && !atEOF; n-- {
		if before, cut := bytes.CutSuffix(in, []byte(r.from[:n])); cut {
			in, err = before, cmp.Or(err, transform.ErrShortSrc)
			break
		}
	}
	if !bytes.Contains(in, []byte(r.from)) {
		return copy(out, in), len(in), err
	}
	return copy(out, bytes.ReplaceAll(in, []byte(r.from), []byte(r.to))), len(in), err
}
