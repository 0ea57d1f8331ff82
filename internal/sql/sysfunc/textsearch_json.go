package sysfunc

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/textsearch/prose"
)

// jsonDocument says whether a function's document is stored as jsonb. Either kind is read as its text.
type jsonDocument struct{ binary bool }

func (r *registry) addJSONSearch() {
	for name, d := range map[string]jsonDocument{"json": {}, "jsonb": {binary: true}} {
		r.addConfigured(d.vector, "to_tsvector", name)
		r.addConfigured(d.vector, name+"_to_tsvector", name+",jsonb")
		r.addConfigured(d.headline, "ts_headline", name+",tsquery", name+",tsquery,text")
	}
}

func (d jsonDocument) tokens(c *call, stored []byte, visit func(jsonb.Token) error) error {
	s, style := &c.search, c.site.Style
	s.reader.Encoding, s.reader.Pool, s.builder.Pool = style.Encoding, style.Pool, style.Pool
	if !d.binary {
		return s.reader.Tokens(stored, visit)
	}
	root, err := jsonb.Root(stored)
	if err != nil {
		return err
	}
	if s.json, err = root.AppendText(s.json[:0], style.Pool); err != nil {
		return err
	}
	return s.reader.Tokens(s.json, visit)
}

// indexedParts says which parts of a document go into its vector.
type indexedParts struct{ strings, numbers, booleans, keys bool }

func parseIndexedParts(stored []byte) (parts indexedParts, _ error) {
	const hint = `Possible values are: "string", "numeric", "boolean", "key", and "all".`
	root, err := jsonb.Root(stored)
	if err != nil {
		return parts, err
	}
	flags := []jsonb.Value{root}
	if root.Kind() == jsonb.Array {
		flags = flags[:0]
		elements := root.Children()
		for elements.Next() {
			flags = append(flags, elements.Value)
		}
		err = elements.Err()
	}
	for _, flag := range flags {
		if flag.Kind() != jsonb.String {
			return parts, sqlstate.Errorf(sqlstate.InvalidParameterValue, "flag array element is not a string").WithHint(hint)
		}
		name := strings.ToLower(string(flag.Bytes()))
		if !slices.Contains([]string{"string", "numeric", "boolean", "key", "all"}, name) {
			return parts, sqlstate.Errorf(sqlstate.InvalidParameterValue, `wrong flag in flag array: "%s"`, flag.Bytes()).WithHint(hint)
		}
		is := func(wanted string) bool { return name == wanted || name == "all" }
		parts = indexedParts{parts.strings || is("string"), parts.numbers || is("numeric"), parts.booleans || is("boolean"), parts.keys || is("key")}
	}
	return parts, err
}

func (d jsonDocument) vector(c *call, a *prose.Analyzer, dst []byte, args []value) (_ []byte, err error) {
	parts := indexedParts{strings: true}
	if len(args) > 1 {
		if parts, err = parseIndexedParts(args[1].Bytes); err != nil {
			return dst, err
		}
	}
	a.StartVector()
	err = d.tokens(c, args[0].Bytes, func(t jsonb.Token) error {
		switch {
		case t.IsKey && parts.keys, !t.IsKey && t.Kind == jsonb.String && parts.strings:
			return a.AddText(t.Text)
		case t.Kind == jsonb.Number && parts.numbers, (t.Kind == jsonb.True || t.Kind == jsonb.False) && parts.booleans:
			return a.AddText(t.Raw)
		}
		return nil
	})
	if err != nil {
		return dst, err
	}
	return a.AppendVector(dst)
}

// headline replaces each string that is no key by its headline, and drops the white space.
func (d jsonDocument) headline(c *call, a *prose.Analyzer, dst []byte, args []value) ([]byte, error) {
	s, style := &c.search, c.site.Style
	err := d.tokens(c, args[0].Bytes, func(t jsonb.Token) (err error) {
		if t.Kind != jsonb.String {
			dst, err = style.Append(dst, t.Raw)
			return err
		}
		if !t.IsKey {
			options, err := c.headlineOptions(args)
			if err != nil {
				return err
			}
			if s.inside, err = a.AppendHeadline(s.inside[:0], t.Text, args[1].Bytes, options, style.Pool); err != nil {
				return err
			}
			t.Text = s.inside
		}
		dst, err = jsonb.AppendString(dst, t.Text, style.Pool)
		return err
	})
	if err != nil || !d.binary {
		return dst, err
	}
	// The document's text is no longer needed, so the two buffers change places.
	text := dst
	dst, s.json = s.json[:0], text
	return s.builder.AppendParsed(dst, text, style.Encoding)
}
