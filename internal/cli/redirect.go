package cli

import (
	"os"
	"regexp"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
)

// maxIncludes is the deepest that scripts may include one another.
const maxIncludes = 32

func (s *session) include(path string) error {
	if s.includes == maxIncludes {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, `scripts include one another more than %d deep`, maxIncludes).WithHint(`Look for a \i that leads back to its own file.`)
	}
	s.includes++
	defer func() { s.includes-- }()
	return input{text: atHome(path), isFile: true}.run(s)
}

// atHome reads ~/ as psql does, since no shell has.
func atHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") {
		return home + path[1:]
	}
	return path
}

// redirect sends results to a file, which appears when they next go elsewhere, or with "" back to where they went at first.
func (s *session) redirect(path string) (err error) {
	if strings.HasPrefix(path, "|") || s.out.Format().IsTyped() {
		return sqlstate.Unsupported(`\o with a program, or with --format parquet, arrow or xlsx,`).WithHint("Give -o, or a pipe, on the command line.")
	}
	if s.redirected != nil {
		err = s.redirected.Commit()
		s.redirected.Discard()
	}
	s.redirected = nil
	s.out.Redirect(nil)
	if err != nil || path == "" {
		return err
	}
	if s.redirected, err = s.createFile(atHome(path)); err == nil {
		s.out.Redirect(s.redirected)
	}
	return err
}

// copyTarget matches the end of a \copy: TO or FROM, the file, and the options.
var copyTarget = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)^(to|from)\s+('(?:[^']|'')*'|[^\s;']+)(.*)$`)
})

// cutCopy finds the first TO or FROM outside quotes and parentheses.
func cutCopy(text string) (source string, target []string) {
	var quote byte
	for i, depth := 0, 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == quote || quote == 0 && (c == '\'' || c == '"'):
			quote ^= c
		case quote != 0:
		case c == '(':
			depth++
		case c == ')':
			depth--
		case depth == 0 && i > 0 && strings.IndexByte(" \t)\"", text[i-1]) >= 0:
			target = copyTarget().FindStringSubmatch(text[i:])
			if target != nil {
				return text[:i], target[1:]
			}
		}
	}
	return "", nil
}

func (s *session) copyOut(text string) error {
	source, target := cutCopy(text)
	if target == nil {
		return sqlstate.Errorf(sqlstate.SyntaxError, `\copy needs a table or a query, and TO`).WithHint(`Its form is: \copy (SELECT ...) TO 'file' CSV HEADER`)
	}
	way, path, statement := target[0], target[1], "COPY "+source+" TO STDOUT "+target[2]
	switch {
	case strings.EqualFold(way, "from") || strings.EqualFold(path, "program"):
		return sqlstate.Unsupported(`\copy with FROM or PROGRAM`).WithHint("pgsift only reads, and runs nothing. Copy TO a file.")
	case strings.EqualFold(path, "stdout") || strings.EqualFold(path, "pstdout"):
		return s.exec(statement, s.out)
	case path[0] == '\'':
		path = strings.ReplaceAll(path[1:len(path)-1], "''", "'")
	}
	file, err := s.createFile(atHome(path))
	if err != nil {
		return err
	}
	defer file.Discard()
	sink := &taggedSink{Writer: output.New(output.Copy, file, warn)}
	if err := s.exec(statement, sink); err != nil {
		return err
	}
	if err := file.Commit(); err != nil {
		return err
	}
	return s.out.Say(sink.tag)
}

// taggedSink keeps the last statement's command tag.
type taggedSink struct {
	*output.Writer
	tag string
}

func (t *taggedSink) End(tag string) error {
	t.tag = tag
	return t.Writer.End(tag)
}
