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
	// cutAt is the size at which a list is cut, at its next item. A parser needs many times its input in memory.
	cutAt    = 1 << 19
	maxPiece = limit.NodeMiB << 20
)

var errPieceTooLarge = fmt.Errorf("holds over %d MiB that is not laid out as nodes", limit.NodeMiB)

// piece is a document, or a run of a long list's items made into a list of its own.
type piece struct {
	Text        []byte
	JSON        bool
	LinesBefore int
}

// splitter cuts a listing into pieces, and counts its nodes, without parsing it.
type splitter struct {
	piece
	emit  func(piece) error
	nodes int
	// isList is set once the document has shown an item.
	isList bool
}

func split(r *bufio.Reader, emit func(piece) error) error {
	start, err := r.Peek(cutAt)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s := &splitter{emit: emit}
	rest, braced := bytes.CutPrefix(bytes.TrimSpace(start), []byte("{"))
	s.JSON = braced && bytes.HasPrefix(bytes.TrimSpace(rest), []byte(`"`))
	if s.JSON {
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

// cut ends the piece with one text, and starts the next with another.
func (s *splitter) cut(end, start string) error {
	s.Text = append(s.Text, end...)
	err := s.emit(s.piece)
	s.Text = append(s.Text[:0], start...)
	return err
}

func (s *splitter) endDocument() error {
	if !s.isList {
		if err := s.count(); err != nil {
			return err
		}
	}
	s.isList = false
	return s.cut("", "")
}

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
			if hasContent {
				err = s.endDocument()
			}
			s.Text, s.LinesBefore, inItems = s.Text[:0], n, false
			if line = bytes.TrimSpace(text[min(len(text), len("---")):]); text[0] == '%' {
				line = nil
			}
			hasContent = len(line) > 0 && line[0] != '#'
		case inItems && (itemIndent < 0 || indent == itemIndent) && startsWithWord(text, "-"):
			if err = s.count(); err == nil && s.isList && len(s.Text) > cutAt {
				err = s.cut("", "items:\n")
				s.LinesBefore = n - 1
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
		if s.Text = append(append(s.Text, line...), '\n'); len(s.Text) > maxPiece {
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

// splitJSON drops the indentation, which is half of what kubectl prints.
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
		if s.Text = append(s.Text, token...); len(s.Text) > maxPiece {
			return errPieceTooLarge
		}
		var err error
		switch last := token[len(token)-1]; last {
		case '[', '{':
			if depth++; depth == 2 {
				inItems = bytes.HasSuffix(s.Text, []byte(`"items":[`))
			} else if depth == 3 && inItems {
				s.isList = true
				if err = s.count(); err == nil && len(s.Text) > cutAt && bytes.HasSuffix(s.Text, []byte(",{")) {
					s.Text = s.Text[:len(s.Text)-len(",{")]
					err = s.cut("]}", `{"items":[{`)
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
	} else if tokens.Err() != nil || len(s.Text) == 0 {
		return tokens.Err()
	}
	return s.endDocument() // It was cut short, which the parser will say.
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
