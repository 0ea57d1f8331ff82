package plan

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/regex"
	"github.com/pgsift/pgsift/internal/value/types"
)

// asLike returns a LIKE pattern that every text which passes a call matches, as far as its first wildcard.
func (p *planner) asLike(call *expr.Call, operand []byte) (pattern []byte, found bool) {
	switch {
	case call.Function.Is("textlike", "bpcharlike", "namelike"):
		return operand, true
	case call.Function.Is("textregexeq", "bpcharregexeq", "nameregexeq"):
		prefix := regexPrefix(operand)
		if len(prefix) == 0 || call.Collation == nil {
			return nil, false
		}
		// A bad pattern must meet a row, and fail.
		_, err := regex.Compile(operand, regex.Options{}, call.Collation, p.Style.Encoding)
		return append(prefix, '%'), err == nil
	case call.Function.Is("starts_with"):
		return append(bytes.Clone(operand), '%'), true
	}
	return nil, false
}

// regexPrefix returns a copy of the plain characters that a regular expression demands at the start of a text.
func regexPrefix(pattern []byte) []byte {
	rest, anchored := bytes.CutPrefix(pattern, []byte("^"))
	if !anchored || bytes.ContainsAny(rest, "|") {
		return nil
	}
	after := bytes.TrimLeft(rest, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-/:@")
	end := len(rest) - len(after)
	// A quantifier may take the last one away, even from behind a comment.
	if len(after) > 0 && bytes.ContainsAny(after[:1], "*?{(") {
		end = max(end-1, 0)
	}
	return bytes.Clone(rest[:end])
}

// likePrefix bounds a LIKE by the text before its first wildcard.
func likePrefix(key *searchKey, call *expr.Call, pattern []byte) restriction {
	end := bytes.IndexAny(pattern, `%_\`)
	padded := key.typ.Kind == types.Bpchar
	if padded {
		// LIKE sees the padding and the order does not, so the prefix must not end in or near a space.
		if end < 0 {
			end = len(pattern)
		}
		for end > 0 && pattern[end-1] <= ' ' {
			end--
		}
	}
	switch {
	case !padded && family(key.typ.Kind) != types.Text || !key.equatesAs(call.Collation):
		return restriction{}
	case end < 0:
		return exactly(keyset.Point(types.Datum{Bytes: pattern}))
	case end == 0 || pattern[end-1] == 0xFF || !key.sortsAs(collation.C):
		return restriction{}
	}
	beyond := bytes.Clone(pattern[:end])
	beyond[end-1]++
	low, high := keyset.Edge{Side: keyset.Below, Value: types.Datum{Bytes: pattern[:end]}}, keyset.Edge{Side: keyset.Below, Value: types.Datum{Bytes: beyond}}
	return restriction{keys: keyset.Set{Ranges: []keyset.Range{{Low: low, High: high}}}, found: true}
}
