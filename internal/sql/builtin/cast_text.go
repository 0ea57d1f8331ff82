package builtin

import (
	"strconv"
	"unicode/utf8"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	maxNameBytes = 63
	// lengthModifierOffset is what the typmod of char(n) and varchar(n) adds to n.
	lengthModifierOffset = 4
)

var charType = &types.Type{OID: types.CharOID, Name: "char", Kind: types.Char}

// NameByte is name[i], which counts from 0 and sees the zeros that pad the name.
var NameByte = fn2(func(name []byte, i int64) (int64, error) {
	switch {
	case i < 0 || i > maxNameBytes:
		return 0, errNull
	case int(i) >= len(name):
		return 0, nil
	}
	return int64(name[i]), nil
})

// IsValidInput tells whether a text can be read as a type. A spelling that is refused stays an error.
func IsValidInput(t *types.Type, modifier int32) Function {
	return withSite(func(site *Site) (Function, error) {
		return fn1(func(text []byte) (bool, error) {
			_, err := t.Parse(string(text), modifier, site.Style)
			if sqlstate.IsDataException(err) {
				return false, nil
			}
			return true, err
		}), nil
	})
}

func (r *registry) addTextCasts() {
	r.add("text(name)", sameBytes)
	r.add("varchar(name)", sameBytes)
	r.add("bpchar(name)", sameBytes)
	r.add("text(bpchar)", total1(types.TrimPadding))
	r.add("text(bool)", build1(func(dst []byte, b bool) ([]byte, error) { return strconv.AppendBool(dst, b), nil }))

	toName := withCharset(func(cs charset) Function { return total1(cs.clipName) })
	r.add("name(text)", toName)
	r.add("name(varchar)", toName)
	r.add("name(bpchar)", withCharset(func(cs charset) Function {
		return total1(func(text []byte) []byte { return types.TrimPadding(cs.clipName(text)) })
	}))

	r.add("char(text)", withSite(func(site *Site) (Function, error) {
		return fn1(func(text []byte) (int64, error) {
			char, err := charType.Parse(string(text), types.NoModifier, site.Style)
			return char.Word, err
		}), nil
	}))
	r.add("text(char)", withSite(func(site *Site) (Function, error) {
		printer, err := charType.Printer(site.Style)
		return build1(func(dst []byte, char int64) ([]byte, error) { return printer(dst, types.Datum{Word: char}) }), err
	}))
	r.add("bpchar(char)", withCharset(func(cs charset) Function { return build1(cs.appendRawChar) }))

	r.add("varchar(varchar,int4,bool)", withCharset(func(cs charset) Function {
		return fn3(func(text []byte, typmod int64, explicit bool) ([]byte, error) {
			return cs.limitLength(text, typmod, explicit, "character varying")
		})
	}))
	r.add("bpchar(bpchar,int4,bool)", withCharset(func(cs charset) Function { return build3(cs.appendFixedLength) }))

	r.add("regclass(text)", withSite(func(site *Site) (Function, error) {
		return fn1(func(name []byte) (int64, error) {
			oid, err := site.Style.Names.Resolve(types.RegClassOID, string(name))
			return int64(oid), err
		}), nil
	}))
}

func (cs charset) clipName(text []byte) []byte {
	if len(text) <= maxNameBytes {
		return text
	}
	return text[:cs.previous(text, maxNameBytes+1)]
}

func appendOctalEscape(dst []byte, b byte) []byte {
	return append(dst, '\\', '0'+b>>6, '0'+b>>3&7, '0'+b&7)
}

// appendRawChar refuses where PostgreSQL would make a string that is invalid in its own encoding.
func (cs charset) appendRawChar(dst []byte, char int64) ([]byte, error) {
	if char == 0 || char >= utf8.RuneSelf && !cs.singleByte {
		return nil, sqlstate.Unsupported(`casting the "char" with code %d to character`, char).WithHint("Cast it to text.")
	}
	return append(dst, byte(char)), nil
}

// limitLength cuts text to a typmod. Only an explicit cast may drop anything but spaces.
func (cs charset) limitLength(text []byte, typmod int64, explicit bool, typeName string) ([]byte, error) {
	limit := typmod - lengthModifierOffset
	if limit < 0 {
		return text, nil
	}
	kept, dropped := cs.split(text, limit)
	if !explicit && len(types.TrimPadding(dropped)) > 0 {
		return nil, sqlstate.Errorf(sqlstate.StringDataRightTruncation, "value too long for type %s(%d)", typeName, limit)
	}
	return kept, nil
}

func (cs charset) appendFixedLength(dst, text []byte, typmod int64, explicit bool) ([]byte, error) {
	kept, err := cs.limitLength(text, typmod, explicit, "character")
	if err != nil {
		return nil, err
	}
	padding := typmod - lengthModifierOffset - cs.length(kept)
	if dst, err = reserve(dst, int64(len(kept))+max(padding, 0), cs.style); err != nil {
		return nil, err
	}
	dst = append(dst, kept...)
	for range padding {
		dst = append(dst, ' ')
	}
	return dst, nil
}
