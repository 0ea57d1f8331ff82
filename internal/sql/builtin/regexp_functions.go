package builtin

import (
	"bytes"
	"errors"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/regex"
	"github.com/pgsift/pgsift/internal/value/types"
)

// regexpCall is one call of a regexp_ function, whose optional parameters differ only in their order.
type regexpCall struct {
	*regexpSite
	name       string
	parameters []string
	array      *types.Type
	elements   []types.Element

	replacement []byte
	// from is the offset at which the search starts. nth is -1 unless it was given.
	from                    int
	nth, endOption, subexpr int64
}

// regexpSignatures calls add for each number of parameters, from required up, that follow the text and the pattern.
func regexpSignatures(name, parameters string, required int, add func(signature string, prepare func(*Site) (*regexpCall, error))) {
	names, signature := strings.Fields(parameters), name+"(text,text"
	for given := 0; ; given++ {
		if given >= required {
			add(signature+")", func(site *Site) (*regexpCall, error) {
				s, err := newRegexpSite(site)
				call := &regexpCall{regexpSite: s, name: name, parameters: names[:given], array: site.Result}
				if len(site.Outputs) > 0 {
					call.array = site.Outputs[0]
				}
				return call, err
			})
		}
		switch {
		case given == len(names):
			return
		case names[given] == "flags" || names[given] == "replacement":
			signature += ",text"
		default:
			signature += ",int4"
		}
	}
}

func (r *registry) addRegexpFunctions() {
	for _, f := range []struct {
		name, parameters string
		required         int
		compute          func(c *regexpCall, dst []byte) (types.Datum, error)
	}{
		{"regexp_like", "flags", 0, (*regexpCall).like},
		{"regexp_count", "start flags", 0, (*regexpCall).count},
		{"regexp_instr", "start n endoption flags subexpr", 0, (*regexpCall).position},
		{"regexp_substr", "start n flags subexpr", 0, (*regexpCall).substr},
		{"regexp_match", "flags", 0, (*regexpCall).match},
		{"regexp_replace", "replacement flags", 1, (*regexpCall).replace},
		{"regexp_replace", "replacement start n flags", 2, (*regexpCall).replace},
	} {
		regexpSignatures(f.name, f.parameters, f.required, func(signature string, prepare func(*Site) (*regexpCall, error)) {
			r.add(signature, Function{Prepare: func(site *Site) (Kernel, error) {
				call, err := prepare(site)
				return byElements(site, func(dst []byte, args []types.Element) (types.Datum, error) {
					if err := call.start(args); err != nil {
						return types.Datum{}, err
					}
					return f.compute(call, dst)
				}), err
			}})
		})
	}
	regexpSignatures("regexp_matches", "flags", 0, func(signature string, prepare func(*Site) (*regexpCall, error)) {
		r.addSet(signature, pieceSet(func(site *Site) (splitter, error) {
			call, err := prepare(site)
			return call.matches, err
		}))
	})
	splitterOf := func(prepare func(*Site) (*regexpCall, error)) func(*Site) (splitter, error) {
		return func(site *Site) (splitter, error) {
			call, err := prepare(site)
			return call.pieces, err
		}
	}
	regexpSignatures("regexp_split_to_table", "flags", 0, func(signature string, prepare func(*Site) (*regexpCall, error)) {
		r.addSet(signature, pieceSet(splitterOf(prepare)))
	})
	regexpSignatures("regexp_split_to_array", "flags", 0, func(signature string, prepare func(*Site) (*regexpCall, error)) {
		r.add(signature, pieceArray(splitterOf(prepare)))
	})
}

func (c *regexpCall) start(args []types.Element) error {
	var flags []byte
	text, replaces := args[0].Bytes, c.name == "regexp_replace"
	c.from, c.nth, c.endOption, c.subexpr = 0, -1, 0, 0
	for i, name := range c.parameters {
		arg, valid := args[2+i], true
		switch name {
		case "flags":
			flags = arg.Bytes
		case "replacement":
			c.replacement = arg.Bytes
		case "start":
			skipped, _ := c.split(text, arg.Word-1)
			c.from, valid = len(skipped)+int(boolWord(arg.Word-1 > c.length(skipped))), arg.Word > 0
		case "n":
			c.nth, valid = arg.Word, arg.Word > 0 || arg.Word == 0 && replaces
		case "endoption":
			c.endOption, valid = arg.Word, arg.Word == 0 || arg.Word == 1
		default:
			c.subexpr, valid = arg.Word, arg.Word >= 0
		}
		if !valid {
			return sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid value for parameter "%s": %d`, name, arg.Word)
		}
	}
	if bytes.ContainsRune(flags, 'g') && !replaces && c.name != "regexp_matches" {
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, `%s() does not support the "global" option`, c.name)
	}
	return c.load(text, args[1].Bytes, flags)
}

// nextMatch returns nil after the last.
func (c *regexpCall) nextMatch(groups bool) (spans []regex.Span, err error) {
	spans, c.from, err = c.find(c.from, groups)
	return spans, err
}

func (c *regexpCall) like([]byte) (types.Datum, error) {
	matched, err := c.Matches()
	return types.Datum{Word: boolWord(matched)}, err
}

func (c *regexpCall) count([]byte) (count types.Datum, _ error) {
	for ; ; count.Word++ {
		if spans, err := c.nextMatch(false); spans == nil {
			return count, err
		}
	}
}

// chosen returns the span that n and subexpr ask for. Its Start is negative if there is none.
func (c *regexpCall) chosen() (regex.Span, error) {
	for left := c.nth; ; left-- {
		spans, err := c.nextMatch(left <= 1 && c.subexpr > 0)
		switch {
		case spans == nil || c.subexpr > int64(len(groupsOf(spans))):
			return regex.Span{Start: -1}, err
		case left > 1:
		case c.subexpr == 0:
			return spans[0], nil
		default:
			return groupsOf(spans)[c.subexpr-1], nil
		}
	}
}

func (c *regexpCall) position([]byte) (types.Datum, error) {
	span, err := c.chosen()
	if span.Start < 0 {
		return types.Datum{}, err
	}
	return types.Datum{Word: c.length(c.text[:[...]int{span.Start, span.End}[c.endOption]]) + 1}, nil
}

func (c *regexpCall) substr(dst []byte) (types.Datum, error) {
	span, err := c.chosen()
	if err != nil {
		return types.Datum{}, err
	}
	part, err := c.part(span)
	if err == nil {
		dst, err = c.style.Append(dst, part)
	}
	return types.Datum{Bytes: dst}, err
}

// match gives the groups of the next match as an array.
func (c *regexpCall) match(dst []byte) (_ types.Datum, err error) {
	spans, err := c.nextMatch(true)
	if spans == nil {
		return types.Datum{}, orNull(err)
	}
	c.elements = c.elements[:0]
	for _, span := range groupsOf(spans) {
		part, err := c.part(span)
		c.elements = append(c.elements, types.Element{Datum: types.Datum{Bytes: part}, Null: err != nil})
	}
	dst, err = appendList(c.array, dst, c.elements, c.style.Pool)
	return types.Datum{Bytes: dst}, err
}

func (c *regexpCall) matches(args []types.Element) (pieces, error) {
	var buffer []byte
	return func() (piece types.Element, ok bool, err error) {
		piece.Datum, err = c.match(buffer[:0])
		buffer = piece.Bytes
		if !c.global {
			c.from = len(c.text) + 1
		}
		if errors.Is(err, errNull) {
			return piece, false, nil
		}
		return piece, true, err
	}, c.start(args)
}

// pieces passes over an empty match at either end of the text, or just after another match.
func (c *regexpCall) pieces(args []types.Element) (pieces, error) {
	start, lastEnd := 0, 0
	return func() (piece types.Element, ok bool, _ error) {
		for start >= 0 {
			spans, err := c.nextMatch(false)
			if spans == nil {
				piece.Bytes, start = c.text[start:], -1
				return piece, true, err
			}
			match, isNew := spans[0], spans[0].End > lastEnd
			lastEnd = match.End
			if isNew && match.Start < len(c.text) {
				piece.Bytes, start = c.text[start:match.Start], match.End
				return piece, true, nil
			}
		}
		return piece, false, nil
	}, c.start(args)
}

func (c *regexpCall) replace(dst []byte) (types.Datum, error) {
	wanted, copied := c.nth, 0
	if wanted < 0 {
		wanted = boolWord(!c.global)
	}
	groups := bytes.ContainsRune(c.replacement, '\\')
	for count := int64(1); wanted == 0 || count <= wanted; count++ {
		spans, err := c.nextMatch(groups)
		if err != nil {
			return types.Datum{}, err
		} else if spans == nil {
			break
		}
		if count >= wanted {
			if dst, err = c.style.Append(dst, c.text[copied:spans[0].Start]); err != nil {
				return types.Datum{}, err
			}
			if dst, err = c.appendExpanded(dst, spans); err != nil {
				return types.Datum{}, err
			}
			copied = spans[0].End
		}
	}
	dst, err := c.style.Append(dst, c.text[copied:])
	return types.Datum{Bytes: dst}, err
}

// appendExpanded appends the replacement, in which \& is the match, \1 a group and \\ a backslash.
func (c *regexpCall) appendExpanded(dst []byte, spans []regex.Span) (_ []byte, err error) {
	for rest := c.replacement; len(rest) > 0; {
		var part []byte
		part, rest = c.cutPart(rest, spans)
		if len(dst)+len(part) > types.ShortBuffer {
			if dst, err = reserve(dst, int64(len(part)), c.style); err != nil {
				return nil, err
			}
		}
		dst = append(dst, part...)
	}
	return dst, nil
}

// cutPart returns what the start of a replacement stands for: plain text, or one escape.
func (c *regexpCall) cutPart(replacement []byte, spans []regex.Span) (part, rest []byte) {
	switch plain := bytes.IndexByte(replacement, '\\'); {
	case plain < 0 || len(replacement) == 1:
		return replacement, nil
	case plain > 0:
		return replacement[:plain], replacement[plain:]
	}
	switch group := strings.IndexByte("&123456789", replacement[1]); {
	case replacement[1] == '\\':
		part = replacement[:1]
	case group < 0:
		part = replacement[:2]
	case group < len(spans) && spans[group].Start >= 0:
		part = c.text[spans[group].Start:spans[group].End]
	}
	return part, replacement[2:]
}
