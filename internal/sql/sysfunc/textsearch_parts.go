package sysfunc

import (
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/textsearch/dictionary"
	"github.com/pgsift/pgsift/internal/value/textsearch/token"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addSearchParts adds the functions that show one parser or dictionary at work.
func (r *registry) addSearchParts() {
	for _, parser := range []string{"oid", "text"} {
		r.sets["ts_token_type("+parser+")"] = tokenTypes
		r.sets["ts_parse("+parser+",text)"] = func(c *call) [][]value {
			c.checkParser()
			return c.tokenRows(c.args[1].Bytes, func(t token.Token) []value { return []value{number(t.Kind), text(string(t.Text))} })
		}
	}
	r.sets["ts_debug(text)"] = func(c *call) [][]value { return c.debug(c.defaultConfig(), c.args[0].Bytes) }
	r.sets["ts_debug(regconfig,text)"] = func(c *call) [][]value { return c.debug(c.oid(0), c.args[1].Bytes) }
	r.add(func(c *call) value { return c.lexize(c.site.Result, c.oid(0), c.args[1].Bytes) }, "ts_lexize(regdictionary,text)")
	r.add(func(c *call) value { return c.unaccent(c.oid(0), c.args[1]) }, "unaccent:unaccent(regdictionary,text)")
	r.add(func(c *call) value {
		if c.search.unaccent == 0 {
			var err error
			c.search.unaccent, err = c.DB.UnaccentDictionary()
			c.Fail(err)
		}
		return c.unaccent(c.search.unaccent, c.args[0])
	}, "unaccent:unaccent(text)")
}

// checkParser looks at the first argument, which is a parser's OID or its name.
func (c *call) checkParser() {
	if !c.isName(0) {
		c.Fail(c.DB.CheckSearchParser(c.oid(0)))
		return
	}
	name := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(c.text(0))), "pg_catalog.")
	if strings.ContainsAny(name, `". `) {
		c.Fail(sqlstate.Unsupported("a text search parser's name with quotes or a schema").WithHint("Give its OID."))
		return
	}
	for _, parser := range c.Named(catalog.SearchParsers.Catalog, "prsname", name) {
		if catalog.SearchParsers.IsVisible(parser, c.path) {
			c.Fail(c.DB.CheckSearchParser(parser.OID("oid")))
			return
		}
	}
	c.Fail(sqlstate.Errorf(sqlstate.UndefinedObject, "text search parser %q does not exist", name))
}

func tokenTypes(c *call) (rows [][]value) {
	c.checkParser()
	for kind := token.Kind(1); kind <= token.LastKind; kind++ {
		rows = append(rows, []value{number(kind), text(token.Names[kind].Alias), text(token.Names[kind].Description)})
	}
	return rows
}

func (c *call) tokenRows(document []byte, row func(token.Token) []value) (rows [][]value) {
	locale, err := c.DB.Letters()
	parser := token.Parser{Locale: locale}
	if err == nil {
		err = parser.Start(document)
	}
	for err == nil && !c.Failed() {
		t, more := parser.Next()
		if !more {
			break
		}
		rows, err = memctx.Append(c.site.Style.Pool, rows, row(t))
	}
	c.Fail(err)
	return rows
}

// lookUp leaves the outcome's text in the searcher's buffer.
func (c *call) lookUp(oid types.OID, word []byte) dictionary.Outcome {
	s := &c.search
	var err error
	if s.dictionary == nil || s.dictionaryOID != oid {
		s.dictionaryOID = oid
		s.dictionary, err = c.DB.SearchDictionary(oid)
	}
	outcome := dictionary.Unknown
	if err == nil {
		s.result, outcome, err = s.dictionary.Lookup(s.result[:0], word)
	}
	c.Fail(err)
	return outcome
}

func (c *call) lexize(arrayType *types.Type, oid types.OID, word []byte) value {
	switch c.lookUp(oid, word) {
	case dictionary.Unknown:
		return null
	case dictionary.Stop:
		return c.arrayOf(arrayType, nil)
	}
	return c.arrayOf(arrayType, []value{{Datum: types.Datum{Bytes: c.search.result}}})
}

func (c *call) unaccent(oid types.OID, word value) value {
	if outcome := c.lookUp(oid, word.Bytes); outcome == dictionary.Unknown || outcome == dictionary.Stop {
		return word
	}
	return c.built(c.search.result, nil)
}

// debug shows the first dictionary that knows each token, even if that only filters it, or else the first of all.
func (c *call) debug(config types.OID, document []byte) [][]value {
	const dictionariesColumn, lexemesColumn = 3, 5
	chains, err := c.DB.SearchMap(config)
	c.Fail(err)
	return c.tokenRows(document, func(t token.Token) []value {
		var chain []value
		first, lexemes := null, null
		for _, oid := range chains[t.Kind] {
			chain = append(chain, number(oid))
			if !lexemes.Null {
				continue
			}
			lexemes = c.lexize(c.site.Outputs[lexemesColumn], oid, t.Text)
			if first.Null || !lexemes.Null {
				first = number(oid)
			}
		}
		names := token.Names[t.Kind]
		return []value{text(names.Alias), text(names.Description), text(string(t.Text)), c.arrayOf(c.site.Outputs[dictionariesColumn], chain), first, lexemes}
	})
}
