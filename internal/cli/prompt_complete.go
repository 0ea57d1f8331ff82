package cli

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// pasteWindow is less than anyone takes to type a word after a prompt.
const pasteWindow = 50 * time.Millisecond

// completer offers commands, keywords, tables and columns.
type completer struct {
	*session
	// earlier is the statement's lines before this one, and shown when this one's prompt was.
	earlier  string
	shown    time.Time
	keywords []string
}

func isNamePart(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(`_$."\`, r)
}

// complete is a liner.WordCompleter. The editor would drop a pasted tab and join the words around it, so a tab that completes nothing stays one.
func (c *completer) complete(line string, at int) (head string, choices []string, tail string) {
	runes := []rune(line)
	before, tail := string(runes[:at]), string(runes[at:])
	head = strings.TrimRightFunc(before, isNamePart)
	word := before[len(head):]
	if len(word) > 1 && time.Since(c.shown) > pasteWindow {
		choices = c.choices(c.earlier+head, word, tail)
	}
	if len(choices) == 0 || slices.ContainsFunc(choices, func(choice string) bool { return strings.EqualFold(choice, word) }) {
		return before, []string{"\t"}, tail
	}
	if len(choices) == 1 {
		choices[0] += " "
	}
	return head, choices, tail
}

var (
	beforeTable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(\b(from|join|table|only|copy)|\\d\S*)\s+$`) })
	nameInSQL   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(?:[^"]|"")+"|[\pL\pN_$]+`) })
)

// choices returns, sorted, what a word between two texts may become.
func (c *completer) choices(before, word, after string) []string {
	var all []string
	_ = source.Guard(func() error { // What cannot be read is not offered.
		tables, err := c.conn.Database().UserRelations()
		switch {
		case word[0] == '\\':
			for _, command := range backslashCommands() {
				all = append(all, command.name)
			}
		case beforeTable().MatchString(before):
			all = c.tableNames(tables)
		default:
			all = slices.Concat(columnNames(tables, before+" "+after, word), c.keywordsLike(word))
		}
		return err
	})
	all = slices.DeleteFunc(all, func(name string) bool {
		return !strings.HasPrefix(strings.ToLower(name), strings.ToLower(word)) || strings.ContainsFunc(name, unicode.IsControl)
	})
	slices.Sort(all)
	return slices.Compact(all)
}

func (c *completer) tableNames(tables []*catalog.Relation) (names []string) {
	path, _ := c.conn.SearchPath() // Without it, only qualified names are offered.
	for _, t := range tables {
		names = append(names, display(t, t.QualifiedName()))
		if slices.Contains(path, t.SchemaOID) {
			names = append(names, display(t, types.QuoteIdentifier(t.Name)))
		}
	}
	return names
}

// columnNames returns those of the tables that a statement mentions, after any qualifier that the word has.
func columnNames(tables []*catalog.Relation, statement, word string) (names []string) {
	qualifier := word[:strings.LastIndexByte(word, '.')+1]
	mentioned := nameInSQL().FindAllString(statement, -1)
	for _, t := range tables {
		name := display(t, types.QuoteIdentifier(t.Name))
		if !slices.ContainsFunc(mentioned, func(typed string) bool { return strings.EqualFold(typed, name) }) {
			continue
		}
		columns, _ := t.Columns() // A table that cannot be read has none to offer.
		for _, column := range columns {
			if column.Type != nil {
				names = append(names, qualifier+display(t, types.QuoteIdentifier(column.Name)))
			}
		}
	}
	return names
}

// keywordsLike returns those that a query can have, in the case that a word starts with.
func (c *completer) keywordsLike(word string) (keywords []string) {
	if c.keywords == nil {
		c.keywords = c.loadKeywords()
	}
	for _, keyword := range c.keywords {
		if unicode.IsUpper([]rune(word)[0]) {
			keyword = strings.ToUpper(keyword)
		}
		keywords = append(keywords, keyword)
	}
	return keywords
}

// loadKeywords takes a connection of its own, which leaves the user's transaction as it is. Of the unreserved keywords, most belong to commands that write.
func (c *completer) loadKeywords() []string {
	keywords := strings.Fields("begin by close commit copy declare escape explain fetch filter first last nulls over partition recursive reset rollback rollup rows set show")
	own, err := c.engine.Connect(c.conn.Database().Name)
	if err != nil {
		return keywords
	}
	defer own.Close()
	var reserved texts
	_ = own.Exec(context.Background(), "SELECT word FROM pg_catalog.pg_get_keywords() WHERE catcode <> 'U'", &reserved) // The others still serve.
	return append(keywords, slices.Concat(reserved.rows...)...)
}
