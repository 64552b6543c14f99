package specedit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf16"

	"github.com/gpuloom/gpuloom/internal/render/dirlock"
)

// decodeText returns a file's text without its byte-order mark, and the way
// back. Windows PowerShell saves redirected output as UTF-16.
func decodeText(data []byte) (text string, encode func(string) []byte) {
	const mark = "\uFEFF"
	if rest, marked := bytes.CutPrefix(data, []byte(mark)); marked {
		return string(rest), func(text string) []byte { return []byte(mark + text) }
	}
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		if len(data) >= 2 && order.Uint16(data) == '\uFEFF' {
			units := make([]uint16, len(data)/2-1)
			for i := range units {
				units[i] = order.Uint16(data[2*i+2:])
			}
			return string(utf16.Decode(units)), func(text string) []byte {
				encoded, _ := binary.Append(nil, order, utf16.Encode([]rune(mark+text))) // It fails only on a type of no fixed size.
				return encoded
			}
		}
	}
	return string(data), func(text string) []byte { return []byte(text) }
}

// Replace swaps a file's content in one step, provided that it is still old.
// It keeps the file's mode, and writes through a symbolic link.
func Replace(path string, old, content []byte) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	dir := filepath.Dir(target)
	return dirlock.Do(dir, func() error {
		name := filepath.Join(dir, dirlock.Scratch)
		_ = os.Remove(name) // If it stays, the next call says so.
		scratch, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return fmt.Errorf("%s: cannot write beside it: %w; make its directory writable", path, err)
		}
		defer os.Remove(name)
		_, err = scratch.Write(content)
		if err := errors.Join(err, scratch.Chmod(info.Mode()), scratch.Sync(), scratch.Close()); err != nil {
			return err
		}
		if current, err := os.ReadFile(target); err != nil || !bytes.Equal(current, old) {
			return errors.Join(err, fmt.Errorf("%s: changed in the meantime; run it again", path))
		}
		return os.Rename(name, target)
	})
}
