package builtin

import (
	"bytes"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/slice"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/types"
)

// charset says what a character is. Its methods go by lead bytes alone, so damaged text cannot derail them.
type charset struct {
	encoding   *encoding.Encoding
	singleByte bool
	// style charges large results. It is nil in octets.
	style *types.Style
}

// octets is the charset of bytea.
var octets = charset{encoding: encoding.SQLASCII, singleByte: true}

// maxValueSize is the most bytes that PostgreSQL lets a string have.
const maxValueSize = 1<<30 - 1 - 4

var errValueTooLarge = sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "requested length too large")

// reserve makes room in a result for n more bytes, unless that would make it too large.
func reserve(dst []byte, n int64, style *types.Style) ([]byte, error) {
	if int64(len(dst))+n > maxValueSize {
		return nil, errValueTooLarge
	}
	return style.Reserve(dst, int(n))
}

// sameBytes returns its argument.
var sameBytes = total1(func(value []byte) []byte { return value })

func charsetOf(site *Site) charset {
	return charset{site.Style.Encoding, site.Style.Encoding.MaxLength() == 1, site.Style}
}

// withCharset chooses a function by the database's encoding.
func withCharset(choose func(charset) Function) Function {
	return withSite(func(site *Site) (Function, error) { return choose(charsetOf(site)), nil })
}

// withSearch is withCharset for functions that look for one string in another by its bytes.
func withSearch(choose func(charset) Function) Function {
	return withSite(func(site *Site) (Function, error) { return choose(charsetOf(site)), checkSearchable(site) })
}

func siteCollation(site *Site) (*collation.Collation, error) {
	if site.Collation == nil {
		return nil, sqlstate.Errorf(sqlstate.IndeterminateCollation, "could not determine which collation to use for string comparison").
			WithHint("Use the COLLATE clause to set the collation explicitly.")
	}
	return site.Collation, nil
}

func checkSearchable(site *Site) error {
	c, err := siteCollation(site)
	if err == nil && !c.Deterministic() {
		return sqlstate.Unsupported(`searching text under nondeterministic collation "%s"`, c.Name()).
			WithHint(`Add COLLATE "C" to compare bytes.`)
	}
	return err
}

func (cs charset) length(text []byte) int64 {
	n := int64(len(text))
	switch {
	case cs.encoding.IsEUC():
		return int64(cs.encoding.Length(text))
	case !cs.singleByte:
		n -= int64(slice.CountContinuations(text))
	}
	return n
}

// next returns the end of the character that starts at an offset within text.
func (cs charset) next(text []byte, offset int) int {
	if text[offset] < utf8.RuneSelf {
		return offset + 1
	}
	return cs.encoding.Next(text, offset)
}

// previous returns the start of the character that ends at an offset above 0.
func (cs charset) previous(text []byte, offset int) int { return cs.encoding.Previous(text, offset) }

// cut is bytes.Cut for whole characters.
func (cs charset) cut(text, separator []byte) (before, after []byte, found bool) {
	if at := cs.encoding.Index(text, separator); at >= 0 {
		return text[:at], text[at+len(separator):], true
	}
	return text, nil, false
}

// cutSuffix is bytes.CutSuffix for whole characters.
func (cs charset) cutSuffix(text, suffix []byte) (before []byte, found bool) {
	before, found = bytes.CutSuffix(text, suffix)
	if found && len(suffix) > 0 && cs.encoding.IsEUC() && cs.previous(text, len(before)+1) != len(before) {
		return text, false
	}
	return before, found
}

// split cuts text after n characters, or at the nearer end.
func (cs charset) split(text []byte, n int64) (head, tail []byte) {
	offset := int(min(max(n, 0), int64(len(text))))
	isASCII := offset < 8 && slice.Head(text)&slice.HeadMask(offset+1)&0x8080808080808080 == 0
	if !cs.singleByte && offset < len(text) && !isASCII {
		for offset = 0; n > 0 && offset < len(text); n-- {
			offset = cs.next(text, offset)
		}
	}
	return text[:offset], text[offset:]
}
