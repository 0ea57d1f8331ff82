package parse

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// maxNameBytes is where identifiers are cut.
const maxNameBytes = 63

// highByteEscape finds, in an escape string that has no doubled backslash left, the escape of a byte beyond ASCII.
var highByteEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\\(x[89a-fA-F][0-9a-fA-F]|[2367][0-7][0-7])`) })

// ParseIn is Parse for a database in any encoding. The text is UTF-8, and
// locations are offsets in it; the trees' names and strings are in the database's encoding.
func ParseIn(sql string, e *encoding.Encoding) ([]*pg.Node, error) {
	if e.IsIdentity() || encoding.ASCIIPrefix(sql) == len(sql) && !strings.ContainsAny(sql, `\&`) {
		return Parse(sql)
	}
	if _, err := Footprint(sql); err != nil {
		return nil, err
	}
	if _, err := e.FromUTF8(nil, []byte(sql)); err != nil {
		return nil, err
	}
	t := transcoder{to: e, longNames: map[string]string{}}
	prepared, err := t.prepare(sql)
	if err != nil {
		return nil, err
	}
	statements, err := Parse(prepared)
	for i := 0; err == nil && i < len(statements); i++ {
		err = t.convertTree(statements[i].ProtoReflect())
	}
	return statements, err
}

// transcoder makes up for a grammar that believes every database to be UTF-8.
type transcoder struct {
	to *encoding.Encoding
	// longNames has, by their stand-ins, the identifiers that the grammar would cut in the wrong place.
	longNames map[string]string
}

// prepare rewrites the tokens whose reading depends on the encoding. None moves.
func (t *transcoder) prepare(sql string) (string, error) {
	scanned, err := pg.Scan(sql)
	if err != nil {
		if failure := syntaxError(sql, err); !sqlstate.Is(failure, sqlstate.CharacterNotInRepertoire) {
			return "", failure
		}
		return "", t.refuseEscape()
	}
	prepared := []byte(sql)
	for _, token := range scanned.GetTokens() {
		text := sql[token.GetStart():token.GetEnd()]
		switch kind := token.GetToken(); {
		case kind == pg.Token_SCONST && strings.EqualFold(text[:1], "e") && highByteEscape().MatchString(strings.ReplaceAll(text, `\\`, "")):
			return "", t.refuseEscape()
		case kind == pg.Token_IDENT && encoding.ASCIIPrefix(text) < len(text):
			rewritten := t.identifier(text)
			copy(prepared[token.GetStart():token.GetEnd()], rewritten+strings.Repeat(" ", len(text)))
		}
	}
	return string(prepared), nil
}

func (t *transcoder) refuseEscape() error {
	return sqlstate.Unsupported("the escape of a byte beyond ASCII in a %s database", t.to.Name()).
		WithHint("Write the character itself, or use chr().")
}

// identifier returns a token, no longer than the given one, that stands for the same name.
func (t *transcoder) identifier(token string) string {
	name, isQuoted := strings.CutPrefix(token, `"`)
	if isQuoted {
		name = strings.ReplaceAll(strings.TrimSuffix(name, `"`), `""`, `"`)
	} else {
		name = strings.Map(t.fold, name)
		token = name
	}
	if len(name) <= maxNameBytes {
		return token
	}
	// No statement can spell this: the text converts, and no server encoding has U+FFFF.
	standIn := fmt.Sprintf("\uFFFF%d", len(t.longNames))
	t.longNames[standIn] = name
	return `"` + standIn + `"`
}

func (t *transcoder) fold(r rune) rune {
	if r > unicode.MaxASCII && !t.to.FoldsLetters() {
		return r
	}
	lower := unicode.ToLower(r)
	if _, err := t.to.FromUTF8(nil, []byte(string(lower))); err != nil {
		return r
	}
	return lower
}

// convertTree recurses no deeper than Parse lets a tree be.
func (t *transcoder) convertTree(node protoreflect.Message) (err error) {
	node.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch isNode := field.Kind() == protoreflect.MessageKind; {
		case isNode && field.IsList():
			for i := 0; err == nil && i < value.List().Len(); i++ {
				err = t.convertTree(value.List().Get(i).Message())
			}
		case isNode:
			err = t.convertTree(value.Message())
		case field.Kind() == protoreflect.StringKind:
			var converted []byte
			converted, err = t.convert(value.String())
			node.Set(field, protoreflect.ValueOfString(string(converted)))
		}
		return err == nil
	})
	return err
}

func (t *transcoder) convert(text string) ([]byte, error) {
	name, isStandIn := t.longNames[text]
	if !isStandIn {
		return t.to.FromUTF8(nil, []byte(text))
	}
	converted, err := t.to.FromUTF8(nil, []byte(name))
	return t.to.Clip(converted, maxNameBytes), err
}
