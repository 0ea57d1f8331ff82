package ddl

import (
	"cmp"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/encoding"
	"github.com/pgsift/pgsift/internal/value/textsearch/token"
)

func (b *builder) defineSearchParser(o object, row *catalog.Row) (statement, obstacle string) {
	opts := options{b: b, row: row}
	opts.functions("START", "prsstart", "GETTOKEN", "prstoken", "END", "prsend", "HEADLINE", "prsheadline", "LEXTYPES", "prslextype")
	return "CREATE TEXT SEARCH PARSER " + b.identity(o) + " " + list(opts.items), ""
}

func (b *builder) defineSearchTemplate(o object, row *catalog.Row) (statement, obstacle string) {
	opts := options{b: b, row: row}
	opts.functions("INIT", "tmplinit", "LEXIZE", "tmpllexize")
	return "CREATE TEXT SEARCH TEMPLATE " + b.identity(o) + " " + list(opts.items), ""
}

func (b *builder) defineSearchDictionary(o object, row *catalog.Row) (statement, obstacle string) {
	opts := options{items: []string{"TEMPLATE = " + b.name("pg_ts_template", row.OID("dicttemplate"))}}
	// The catalog has them as a statement would.
	opts.add(row.Text("dictinitoption") != "", row.Text("dictinitoption"))
	return "CREATE TEXT SEARCH DICTIONARY " + b.identity(o) + " " + list(opts.items), ""
}

func (b *builder) defineSearchConfig(o object, row *catalog.Row) (statement, obstacle string) {
	// Only a parser's own code knows its kinds of token.
	if _, obstacle := b.printed("", b.DB.CheckSearchParser(row.OID("cfgparser"))); obstacle != "" {
		return "", obstacle
	}
	chains, err := b.DB.SearchMap(o.oid)
	b.Fail(err)
	statement = "CREATE TEXT SEARCH CONFIGURATION " + b.identity(o) + " (PARSER = " + b.name("pg_ts_parser", row.OID("cfgparser")) + ")"
	for kind, chain := range chains {
		var names []string
		for _, dictionary := range chain {
			obstacle = cmp.Or(obstacle, b.need(object{class: "pg_ts_dict", oid: dictionary}))
			names = append(names, b.name("pg_ts_dict", dictionary))
		}
		if len(names) > 0 {
			statement += ";\nALTER TEXT SEARCH CONFIGURATION " + b.identity(o) + " ADD MAPPING FOR " + quote(token.Names[kind].Alias) + " WITH " + strings.Join(names, ", ")
		}
	}
	return statement, obstacle
}

func (b *builder) defineConversion(o object, row *catalog.Row) (statement, obstacle string) {
	from, to := encoding.NameOf(row.Count("conforencoding")), encoding.NameOf(row.Count("contoencoding"))
	return "CREATE " + when(row.Bool("condefault"), "DEFAULT ") + "CONVERSION " + b.identity(o) + " FOR " + deparse.Literal(from) + " TO " + deparse.Literal(to) +
		b.functionClause("FROM", row, "conproc"), ""
}
