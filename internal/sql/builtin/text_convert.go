package builtin

import (
	"bytes"

	"golang.org/x/text/unicode/norm"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/encoding"
)

func (r *registry) addConversions() {
	r.add("convert(bytea,name,name)", build3(appendConverted))
	r.add("convert_to(text,name)", withCharset(func(cs charset) Function {
		own := []byte(cs.encoding.Name())
		return build2(func(dst, text, to []byte) ([]byte, error) { return appendConverted(dst, text, own, to) })
	}))
	r.add("convert_from(bytea,name)", withCharset(func(cs charset) Function {
		own := []byte(cs.encoding.Name())
		return build2(func(dst, data, from []byte) ([]byte, error) { return appendConverted(dst, data, from, own) })
	}))
	r.add("length(bytea,name)", fn2(func(data, name []byte) (int64, error) {
		e, err := encodingNamed(name, "encoding")
		if err != nil {
			return 0, err
		}
		return int64(e.Length(data)), e.Check(data)
	}))
	r.add("pg_encoding_to_char(int4)", total1(func(number int64) []byte { return []byte(encoding.NameOf(int(number))) }))
	r.add("pg_char_to_encoding(name)", total1(func(name []byte) int64 { return int64(encoding.NumberOf(string(name))) }))
	r.add("getdatabaseencoding()", encodingName(func(site *Site) *encoding.Encoding { return site.Style.Encoding }))
	r.add("pg_client_encoding()", encodingName(func(site *Site) *encoding.Encoding { return site.Style.Client }))
	r.add("normalize(text,text)", withCharset(func(cs charset) Function { return build2(cs.appendNormalized) }))
	r.add("is_normalized(text,text)", withCharset(func(cs charset) Function {
		return fn2(func(text, form []byte) (bool, error) {
			normalized, err := cs.appendNormalized(nil, text, form)
			return bytes.Equal(normalized, text), err
		})
	}))
}

func encodingName(choose func(*Site) *encoding.Encoding) Function {
	return withSite(func(site *Site) (Function, error) {
		name := []byte(choose(site).Name())
		return fromKernel(func(c *Call) error {
			for _, row := range c.Rows {
				c.Out.Bytes[row] = name
			}
			return nil
		}), nil
	})
}

func encodingNamed(name []byte, role string) (*encoding.Encoding, error) {
	number := encoding.NumberOf(string(name))
	if number < 0 {
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid %s name "%s"`, role, name)
	}
	e, found := encoding.ByNumber(number)
	if !found {
		return nil, sqlstate.Unsupported("the encoding %s", encoding.NameOf(number))
	}
	return e, nil
}

func appendConverted(dst, data, fromName, toName []byte) ([]byte, error) {
	from, err := encodingNamed(fromName, "source encoding")
	if err != nil {
		return nil, err
	}
	to, err := encodingNamed(toName, "destination encoding")
	if err == nil {
		err = from.Check(data)
	}
	switch {
	case err != nil:
		return nil, err
	case from == to || to == encoding.SQLASCII || from == encoding.SQLASCII || len(data) == 0:
		return append(dst, data...), to.Check(data)
	case to.IsUTF8():
		return from.ToUTF8(dst, data)
	case from.IsUTF8():
		return to.FromUTF8(dst, data)
	}
	return nil, sqlstate.Unsupported("converting from %s straight to %s", from.Name(), to.Name()).WithHint("Convert to UTF8 first.")
}

var normalForms = map[string]norm.Form{"nfc": norm.NFC, "nfd": norm.NFD, "nfkc": norm.NFKC, "nfkd": norm.NFKD}

func (cs charset) appendNormalized(dst, text, formName []byte) ([]byte, error) {
	form, known := normalForms[string(bytes.ToLower(formName))]
	switch {
	case !cs.encoding.IsUTF8():
		return nil, sqlstate.Errorf(sqlstate.SyntaxError, "Unicode normalization can only be performed if server encoding is UTF8")
	case !known:
		return nil, sqlstate.Errorf(sqlstate.InvalidParameterValue, "invalid normalization form: %s", formName)
	}
	normalized := form.Append(nil, text...)
	// The library puts a joiner into a long run of accents, and knows nothing of newer characters.
	joiner := []byte(norm.GraphemeJoiner)
	isNew := func(r rune) bool { return !collation.IsAssigned(r) }
	if bytes.Count(normalized, joiner) != bytes.Count(text, joiner) || bytes.ContainsFunc(text, isNew) {
		return nil, sqlstate.Unsupported("normalizing very new characters, or more than 30 accents on one letter")
	}
	return append(dst, normalized...), nil
}
