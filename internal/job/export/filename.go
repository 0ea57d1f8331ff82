package export

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

// maxStemBytes leaves room for a number and an extension within the 255 bytes of a file's name.
const maxStemBytes = 200

// escapeName keeps letters, digits, underscores and inner dashes, and writes each other byte as %XX.
func escapeName(codec *encoding.Encoding, stored string) string {
	name, err := codec.ToUTF8(nil, []byte(stored))
	if err != nil {
		name = []byte(stored)
	}
	var escaped []byte
	for len(name) > 0 {
		r, size := utf8.DecodeRune(name)
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_' || r == '-' && len(escaped) > 0 {
			escaped = append(escaped, name[:size]...)
		} else {
			for _, c := range name[:size] {
				escaped = fmt.Appendf(escaped, "%%%02X", c)
			}
		}
		name = name[size:]
	}
	return string(escaped)
}

// fileNames returns a name for each table, without an extension, such that no file system takes two
// for one. A name that is cut short, or has a twin in another case, ends in the table's OID.
func fileNames(tables []*catalog.Relation) []string {
	names, folded, uses := make([]string, len(tables)), make([]string, len(tables)), map[string]int{}
	for i, t := range tables {
		codec := t.Database().Codec()
		names[i] = escapeName(codec, t.Schema()) + "." + escapeName(codec, t.Name)
		folded[i] = norm.NFKC.String(cases.Fold().String(names[i]))
		uses[folded[i]]++
	}
	taken := map[string]bool{}
	for i, name := range names {
		// Of twins, the one that needs no quotes keeps its name.
		if len(name) <= maxStemBytes && (uses[folded[i]] == 1 || name == folded[i] && !taken[name]) {
			taken[name] = true
			continue
		}
		names[i] = fmt.Sprintf("%s~%d", strings.ToValidUTF8(name[:min(len(name), maxStemBytes)], ""), tables[i].OID)
	}
	return names
}
