package nodes

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/gpuloom/gpuloom/internal/input/limit"
)

const (
	// cutAt is the size past which a list is cut, before its next item.
	cutAt = 1 << 19
	// maxPiece is reached only by text that has no place to be cut.
	maxPiece = limit.NodeMiB << 20
)

var errPieceTooLarge = fmt.Errorf("holds over %d MiB that is not laid out as nodes", limit.NodeMiB)

// piece is a document, or a run of a long list's items made into a list of its own.
type piece struct {
	text   []byte
	isJSON bool
	// linesBefore turns a line of the piece into a line of the file, for messages.
	linesBefore int
}

// splitter cuts a listing into pieces, and counts its nodes, without parsing it.
//
// No library does this. A YAML parser holds a whole document, which for 5,000 nodes takes six times
// the memory. encoding/json can read item by item, but then takes over twice as long to refuse too
// many nodes, which is past what docs/limits.md promises. BenchmarkSplitting has both pairs.
type splitter struct {
	piece
	emit  func(piece)
	nodes int
	// isList is set once the document has shown an item.
	isList bool
}

func split(r *bufio.Reader, emit func(piece)) error {
	start, err := r.Peek(cutAt)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s := &splitter{emit: emit}
	// YAML can start with a brace too, but only JSON has a quoted key after it.
	rest, braced := bytes.CutPrefix(bytes.TrimSpace(start), []byte("{"))
	s.isJSON = braced && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
	if s.isJSON {
		return s.splitJSON(r)
	}
	return s.splitYAML(r)
}

func (s *splitter) count() error {
	if s.nodes++; s.nodes > limit.Nodes {
		return errTooMany
	}
	return nil
}

// cut ends the piece with the text that closes a list, and starts the next with the text that opens one.
func (s *splitter) cut(closing, opening string) {
	s.text = append(s.text, closing...)
	s.emit(s.piece)
	s.text = append(s.text[:0], opening...)
}

// endDocument counts a document that is no list as one node.
func (s *splitter) endDocument() error {
	s.cut("", "")
	if s.isList {
		s.isList = false
		return nil
	}
	return s.count()
}

// splitYAML goes by lines: an item is a dash under the top-level key items.
func (s *splitter) splitYAML(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 1<<16), maxPiece)
	var hasContent, inItems bool
	itemIndent := -1
	for n := 0; lines.Scan(); n++ {
		line := lines.Bytes()
		text := bytes.TrimLeft(line, " ")
		indent := len(line) - len(text)
		var err error
		switch {
		case len(text) == 0 || text[0] == '#':
		case indent == 0 && (startsWithWord(text, "---") || startsWithWord(text, "...") || text[0] == '%'):
			// The edge of a document, or a directive. Only what follows a --- on its line is kept.
			if hasContent {
				err = s.endDocument()
			}
			s.text, s.linesBefore, inItems = s.text[:0], n, false
			if line = bytes.TrimSpace(text[min(len(text), len("---")):]); text[0] == '%' {
				line = nil
			}
			hasContent = len(line) > 0 && line[0] != '#'
		case inItems && (itemIndent < 0 || indent == itemIndent) && startsWithWord(text, "-"):
			if err = s.count(); err == nil && s.isList && len(s.text) > cutAt {
				s.cut("", "items:\n")
				s.linesBefore = n - 1
			}
			itemIndent, s.isList = indent, true
		case indent == 0:
			hasContent, inItems, itemIndent = true, startsWithWord(text, "items:"), -1
		default:
			hasContent = true
		}
		if err != nil {
			return err
		}
		if s.text = append(append(s.text, line...), '\n'); len(s.text) > maxPiece {
			return errPieceTooLarge
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errPieceTooLarge
	} else if lines.Err() != nil || !hasContent {
		return lines.Err()
	}
	return s.endDocument()
}

func startsWithWord(text []byte, word string) bool {
	return len(text) >= len(word) && string(text[:len(word)]) == word && (len(text) == len(word) || text[len(word)] <= ' ')
}

// splitJSON counts brackets: an item is an object in the top-level key items.
// It drops the indentation, which is half of what kubectl prints.
func (s *splitter) splitJSON(r io.Reader) error {
	tokens := bufio.NewScanner(r)
	tokens.Buffer(make([]byte, 1<<16), maxPiece)
	tokens.Split(upToBracket)
	depth, inItems := 0, false
	for tokens.Scan() {
		token := tokens.Bytes()
		if depth == 0 {
			token = bytes.TrimLeft(token, "-") // The YAML separator, between documents.
		}
		if len(token) == 0 {
			continue
		}
		if s.text = append(s.text, token...); len(s.text) > maxPiece {
			return errPieceTooLarge
		}
		var err error
		switch last := token[len(token)-1]; last {
		case '[', '{':
			if depth++; depth == 2 {
				inItems = bytes.HasSuffix(s.text, []byte(`"items":[`))
			} else if depth == 3 && inItems {
				s.isList = true
				if err = s.count(); err == nil && len(s.text) > cutAt && bytes.HasSuffix(s.text, []byte(",{")) {
					s.text = s.text[:len(s.text)-len(",{")]
					s.cut("]}", `{"items":[{`)
				}
			}
		case ']', '}':
			if depth--; depth == 0 {
				err = s.endDocument()
			}
		}
		if err != nil {
			return err
		}
	}
	if errors.Is(tokens.Err(), bufio.ErrTooLong) {
		return errPieceTooLarge
	} else if tokens.Err() != nil || len(s.text) == 0 {
		return tokens.Err()
	}
	return s.endDocument() // A bracket is still open, which the parser will report.
}

// upToBracket is a bufio.SplitFunc for JSON. A token ends with a bracket, or before white space.
func upToBracket(data []byte, atEOF bool) (int, []byte, error) {
	start := 0
	for start < len(data) && data[start] <= ' ' {
		start++
	}
	for i := start; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{', '}', '[', ']':
			return i + 1, data[start : i+1], nil
		case ' ', '\t', '\r', '\n':
			return i, data[start:i], nil
		}
	}
	if atEOF && start < len(data) {
		return len(data), data[start:], nil
	}
	return start, nil, nil
}
