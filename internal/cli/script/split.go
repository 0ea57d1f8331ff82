// Package script cuts text into SQL statements and backslash commands at the
// places where psql would. It sees each byte once and keeps only the statement in progress.
package script

import "strings"

// Item is a SQL statement or, if Command is set, a backslash command.
type Item struct {
	// SQL runs from the statement's first token through its semicolon.
	SQL string
	// Command includes its backslash. Args keep their double quotes and lose their single ones.
	Command string
	Args    []string
	// Line is where the item starts, counting from 1.
	Line int
}

// LineAt returns the line of the script that holds a 1-based byte position in SQL, or Line for position 0.
func (i Item) LineAt(position int) int {
	return i.Line + strings.Count(i.SQL[:min(max(position-1, 0), len(i.SQL))], "\n")
}

// Splitter is given lines and returns the items that each completes. Its zero value is ready.
type Splitter struct {
	line      int
	statement strings.Builder
	startLine int
	// hasTokens is unset while the statement is no more than an open comment.
	hasTokens bool

	// closer ends the quotation in progress: a quote, or a dollar quote's tag.
	closer           string
	backslashEscapes bool
	commentDepth     int
	parenDepth       int
}

const whitespace = " \t\r\n\f\v"

// Feed takes the next line, without its line feed.
func (s *Splitter) Feed(line string) []Item {
	s.line++
	if s.statement.Len() > 0 {
		s.statement.WriteByte('\n')
	}
	var items []Item
	for line != "" {
		var length int
		switch {
		case s.closer != "":
			length = s.keep(line[:s.scanQuoted(line)])
		case s.commentDepth > 0:
			length = s.keep(line[:s.scanComment(line)])
			if s.commentDepth == 0 && !s.hasTokens {
				s.Reset()
			}
		case line[0] == ';' && s.parenDepth == 0:
			length = s.keep(";")
			if item, ok := s.Finish(); ok {
				items = append(items, item)
			}
		case strings.HasPrefix(line, `\;`):
			length = 1 + s.keep(";")
		case strings.HasPrefix(line, `\\`):
			length = 2
		case line[0] == '\\':
			item := Item{Line: s.line}
			item.Command, item.Args, length = scanCommand(line)
			items = append(items, item)
		default:
			length = s.takeToken(line)
		}
		line = line[length:]
	}
	return items
}

// Finish returns the statement in progress, if there is one, and starts afresh.
func (s *Splitter) Finish() (Item, bool) {
	item, ok := Item{SQL: s.statement.String(), Line: s.startLine}, s.hasTokens || s.commentDepth > 0
	s.Reset()
	return item, ok
}

// Reset drops the statement in progress.
func (s *Splitter) Reset() { *s = Splitter{line: s.line} }

// Pending returns the mark that psql's prompt has for what is open: '=' for
// nothing, '-' for a statement, or one of ' " $ * and (.
func (s *Splitter) Pending() byte {
	switch {
	case s.closer != "":
		return s.closer[0]
	case s.commentDepth > 0:
		return '*'
	case s.parenDepth > 0:
		return '('
	case s.hasTokens:
		return '-'
	}
	return '='
}

func (s *Splitter) keep(text string) (length int) {
	if s.statement.Len() == 0 {
		s.startLine = s.line
	}
	s.statement.WriteString(text)
	return len(text)
}

// takeToken consumes blank space, a token, or the opening of a quotation or comment.
func (s *Splitter) takeToken(line string) (length int) {
	if blank := blankLength(line); blank > 0 {
		if s.hasTokens {
			s.keep(line[:blank])
		}
		return blank
	}
	if strings.HasPrefix(line, "/*") {
		s.commentDepth = 1
		return s.keep("/*")
	}
	s.hasTokens = true
	length = 1
	switch c := line[0]; {
	case c == '(':
		s.parenDepth++
	case c == ')':
		s.parenDepth = max(s.parenDepth-1, 0)
	case c == '\'' || c == '"':
		s.closer, s.backslashEscapes = line[:1], false
	case strings.HasPrefix(line, "E'") || strings.HasPrefix(line, "e'"):
		s.closer, s.backslashEscapes, length = "'", true, 2
	case c == '$':
		if tag := dollarTag(line); tag != "" {
			s.closer, s.backslashEscapes, length = tag, false, len(tag)
		}
	case isLetter(c):
		for length < len(line) && (isLetter(line[length]) || isDigit(line[length]) || line[length] == '$') {
			length++
		}
	}
	return s.keep(line[:length])
}

// blankLength measures leading whitespace or a line comment, which a lone carriage return also ends.
func blankLength(line string) int {
	if !strings.HasPrefix(line, "--") {
		return len(line) - len(strings.TrimLeft(line, whitespace))
	}
	comment, _, _ := strings.Cut(line, "\r")
	return len(comment)
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c == '_' || c >= 0x80 }

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// dollarTag returns the $tag$ that line starts with, or "".
func dollarTag(line string) string {
	for i := 1; i < len(line); i++ {
		if line[i] == '$' {
			return line[:i+1]
		}
		if !isLetter(line[i]) && (i == 1 || !isDigit(line[i])) {
			break
		}
	}
	return ""
}

// scanQuoted measures the part of line that belongs to the open quotation.
// Without backslash escapes a doubled quote needs no care: it closes and reopens.
func (s *Splitter) scanQuoted(line string) int {
	if !s.backslashEscapes {
		_, rest, closed := strings.Cut(line, s.closer)
		if closed {
			s.closer = ""
		}
		return len(line) - len(rest)
	}
	for i := 0; i < len(line); i++ {
		if line[i] == '\\' || strings.HasPrefix(line[i:], "''") {
			i++
		} else if line[i] == '\'' {
			s.closer = ""
			return i + 1
		}
	}
	return len(line)
}

// scanComment measures the part of line that belongs to the open comment.
func (s *Splitter) scanComment(line string) int {
	for i := 0; i+1 < len(line); i++ {
		switch line[i : i+2] {
		case "/*":
			s.commentDepth++
			i++
		case "*/":
			s.commentDepth--
			i++
			if s.commentDepth == 0 {
				return i + 1
			}
		}
	}
	return len(line)
}
