package sysfunc

import (
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/textsearch"
	"github.com/pgsift/pgsift/internal/value/textsearch/dictionary"
	"github.com/pgsift/pgsift/internal/value/textsearch/prose"
	"github.com/pgsift/pgsift/internal/value/types"
)

// searcher is what one call of a text search function keeps from row to row.
type searcher struct {
	analyzers map[types.OID]*prose.Analyzer
	// defaultConfig is 0 until it is needed.
	defaultConfig types.OID
	matcher       textsearch.Matcher

	// dictionary is the last that was asked by itself. unaccent is 0 until it is needed.
	dictionary              *dictionary.Dictionary
	dictionaryOID, unaccent types.OID

	options     *prose.HeadlineOptions
	optionsText string

	reader               jsonb.TextReader
	builder              jsonb.Builder
	result, json, inside []byte
}

// configured is a function whose first argument, a regconfig, may be left out. It gets the others, and appends its result to dst.
type configured func(c *call, a *prose.Analyzer, dst []byte, args []value) ([]byte, error)

func (r *registry) addConfigured(f configured, name string, argumentLists ...string) {
	for _, args := range argumentLists {
		r.add(func(c *call) value { return f.apply(c, c.defaultConfig(), c.args) }, name+"("+args+")")
		r.add(func(c *call) value { return f.apply(c, c.oid(0), c.args[1:]) }, name+"(regconfig,"+args+")")
	}
}

func (f configured) apply(c *call, config types.OID, args []value) value {
	a := c.analyzer(config)
	if a == nil {
		return null
	}
	return c.built(f(c, a, c.search.result[:0], args))
}

func (r *registry) addTextSearch() {
	r.add(func(c *call) value { return number(c.defaultConfig()) }, "get_current_ts_config()")
	r.addConfigured(vectorOfText, "to_tsvector", "text")
	for name, syntax := range map[string]prose.Syntax{
		"to_tsquery": prose.Operators, "plainto_tsquery": prose.AllWords, "phraseto_tsquery": prose.Phrase, "websearch_to_tsquery": prose.Web,
	} {
		r.addConfigured(func(_ *call, a *prose.Analyzer, dst []byte, args []value) ([]byte, error) {
			return a.AppendQuery(dst, args[0].Bytes, syntax)
		}, name, "text")
	}
	r.addConfigured(headlineOfText, "ts_headline", "text,tsquery", "text,tsquery,text")
	r.add(matchesText, "ts_match_tt(text,text)", "ts_match_tq(text,tsquery)")
	r.addJSONSearch()
	r.addSearchParts()
}

// built returns a copy of what was appended to the searcher's buffer.
func (c *call) built(result []byte, err error) value {
	if err != nil {
		return c.fail(err)
	}
	c.search.result = result
	kept, err := c.mem.Clone(result)
	c.Fail(err)
	return value{Datum: types.Datum{Bytes: kept}}
}

func (c *call) defaultConfig() types.OID {
	if c.search.defaultConfig == 0 {
		name, err := c.session.Setting("default_text_search_config")
		if err != nil {
			c.Fail(err)
			return 0
		}
		c.search.defaultConfig = c.resolve(types.RegConfigOID, name)
	}
	return c.search.defaultConfig
}

// analyzer returns nil after a failure.
func (c *call) analyzer(config types.OID) *prose.Analyzer {
	if a := c.search.analyzers[config]; a != nil || c.Failed() {
		return a
	}
	loaded, err := c.DB.SearchConfig(config)
	if err != nil {
		c.Fail(err)
		return nil
	}
	if c.search.analyzers == nil {
		c.search.analyzers = map[types.OID]*prose.Analyzer{}
	}
	c.search.analyzers[config] = prose.NewAnalyzer(loaded)
	return c.search.analyzers[config]
}

func vectorOfText(_ *call, a *prose.Analyzer, dst []byte, args []value) ([]byte, error) {
	a.StartVector()
	if err := a.AddText(args[0].Bytes); err != nil {
		return dst, err
	}
	return a.AppendVector(dst)
}

// matchesText is text @@ text and text @@ tsquery.
func matchesText(c *call) value {
	a, s := c.analyzer(c.defaultConfig()), &c.search
	if a == nil {
		return null
	}
	var err error
	query := c.args[1].Bytes
	if c.site.Args[1].Kind != types.TSQuery {
		s.inside, err = a.AppendQuery(s.inside[:0], query, prose.AllWords)
		query = s.inside
	}
	if err == nil {
		s.result, err = vectorOfText(c, a, s.result[:0], c.args)
	}
	if err != nil {
		return c.fail(err)
	}
	return boolean(s.matcher.Matches(s.result, query))
}

// headlineOptions reads the third of some arguments, if there is one.
func (c *call) headlineOptions(args []value) (_ *prose.HeadlineOptions, err error) {
	var written []byte
	if len(args) > 2 {
		written = args[2].Bytes
	}
	s := &c.search
	if s.options != nil && s.optionsText == string(written) {
		return s.options, nil
	}
	integer, err := c.DB.Type(types.Int4OID)
	if err != nil {
		return nil, err
	}
	options, err := prose.ParseHeadlineOptions(string(written), func(text string) (int, error) {
		n, err := integer.Parse(text, types.NoModifier, c.site.Style)
		return int(n.Word), err
	})
	if err == nil {
		s.options, s.optionsText = options, string(written)
	}
	return options, err
}

func headlineOfText(c *call, a *prose.Analyzer, dst []byte, args []value) ([]byte, error) {
	options, err := c.headlineOptions(args)
	if err != nil {
		return dst, err
	}
	return a.AppendHeadline(dst, args[0].Bytes, args[1].Bytes, options, c.site.Style.Pool)
}
