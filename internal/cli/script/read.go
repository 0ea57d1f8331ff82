package script

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// maxBytes bounds a line and a statement, so that input that is no script cannot use up memory.
const maxBytes = 32 << 20

// Read yields a script's items as its lines arrive. With an error it yields the
// line that caused it, and stops. If wantUTF8 is unset, any byte but NUL passes.
func Read(input io.Reader, wantUTF8 bool) iter.Seq2[Item, error] {
	return func(yield func(Item, error) bool) {
		var splitter Splitter
		lines := bufio.NewScanner(input)
		lines.Buffer(nil, maxBytes)
		lines.Split(cutLine)
		for lines.Scan() {
			line := strings.TrimSuffix(lines.Text(), "\n")
			if splitter.line == 0 {
				line = strings.TrimPrefix(line, "\uFEFF")
			}
			if err := splitter.checkLine(line, wantUTF8); err != nil {
				yield(Item{Line: splitter.line + 1}, err)
				return
			}
			for _, item := range splitter.Feed(line) {
				if !yield(item, nil) {
					return
				}
			}
		}
		if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
			yield(Item{Line: splitter.line + 1}, errTooLong)
		} else if err != nil {
			yield(Item{Line: splitter.line + 1}, sqlstate.Errorf(sqlstate.IOError, "could not read the script: %v", err))
		} else if last, ok := splitter.Finish(); ok {
			yield(last, nil)
		}
	}
}

var errTooLong = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a line or statement is longer than %d MB", maxBytes>>20).
	WithHint("Check that this is a SQL script, and that its quotes are closed.")

// cutLine is bufio.ScanLines but for keeping carriage returns, which are data inside a string.
func cutLine(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if end := bytes.IndexByte(data, '\n') + 1; end > 0 {
		return end, data[:end], nil
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

func (s *Splitter) checkLine(line string, wantUTF8 bool) error {
	switch {
	case s.line == 0 && (strings.HasPrefix(line, "\xFF\xFE") || strings.HasPrefix(line, "\xFE\xFF")):
		return sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "the script is in UTF-16, not UTF-8").
			WithHint("Save it as UTF-8, or convert it with: iconv -f UTF-16 -t UTF-8")
	case strings.IndexByte(line, 0) >= 0:
		return sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "the script has a NUL byte, so it is in UTF-16 or is not text").
			WithHint("Save it as UTF-8.")
	case wantUTF8 && !utf8.ValidString(line):
		return sqlstate.Errorf(sqlstate.CharacterNotInRepertoire, "the SQL is not valid UTF-8").
			WithHint("Save it as UTF-8, or convert it, as with: iconv -f WINDOWS-1252 -t UTF-8")
	case s.statement.Len()+len(line) > maxBytes:
		return errTooLong
	}
	return nil
}
