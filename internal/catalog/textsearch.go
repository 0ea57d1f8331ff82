package catalog

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/base/lasting"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/textsearch/dictionary"
	"github.com/pgsift/pgsift/internal/value/textsearch/letters"
	"github.com/pgsift/pgsift/internal/value/textsearch/prose"
	"github.com/pgsift/pgsift/internal/value/textsearch/token"
	"github.com/pgsift/pgsift/internal/value/types"
)

// textSearch has what a database has loaded for text search.
type textSearch struct {
	letters      lasting.Value[*letters.Locale]
	configs      memo[types.OID, *prose.Config]
	dictionaries memo[types.OID, *dictionary.Dictionary]
}

// Letters returns the locale in which text search and pg_trgm find words.
func (d *Database) Letters() (*letters.Locale, error) {
	return d.search.letters.Get(func() (*letters.Locale, error) {
		own, err := d.Collation(DefaultCollation)
		ctype := collation.Spec{Name: d.Locale.Ctype, Provider: collation.Libc, Collate: d.Locale.Ctype, Ctype: d.Locale.Ctype, Deterministic: true, Encoding: d.Codec()}
		if d.Locale.Provider == collation.Libc {
			ctype.Collate, ctype.Version = d.Locale.Collate, d.Locale.Version
		}
		return &letters.Locale{Ctype: d.newCollation(ctype), Default: own, Encoding: d.Codec(), Release: d.cluster.Source.Control().Release}, err
	})
}

// searchObject returns the row for an OID that a query gave, which need not be any object's.
func (r *Reader) searchObject(kind ObjectKind, noun string, oid types.OID) (*Row, error) {
	if row := r.Find(kind.Catalog, "oid", oid); row != nil {
		return row, nil
	}
	return nil, cmp.Or[error](r.Err(), sqlstate.Errorf(sqlstate.UndefinedObject, "text search %s with OID %d does not exist", noun, oid))
}

// CheckSearchParser refuses a parser that is not the default one, under whatever name.
func (d *Database) CheckSearchParser(oid types.OID) error {
	r := &Reader{DB: d}
	parser, err := r.searchObject(SearchParsers, "parser", oid)
	if err != nil {
		return err
	}
	for column, symbol := range map[string]string{"prsstart": "prsd_start", "prstoken": "prsd_nexttoken", "prsheadline": "prsd_headline", "prslextype": "prsd_lextype"} {
		var code nativeCode
		if function := parser.OID(column); function != 0 {
			code, err = lookup(d, pgProc, function, codeOf)
		}
		if err != nil || code != (nativeCode{serverLibrary, symbol}) {
			return cmp.Or[error](err, sqlstate.Unsupported("the text search parser %q", SearchParsers.NameOf(parser)))
		}
	}
	return r.Err()
}

// SearchMap returns the dictionaries that a configuration asks in turn about each kind of token.
func (d *Database) SearchMap(config types.OID) (chains [token.LastKind + 1][]types.OID, _ error) {
	r := &Reader{DB: d}
	row, err := r.searchObject(SearchConfigs, "configuration", config)
	if err != nil {
		return chains, err
	}
	if err := d.CheckSearchParser(row.OID("cfgparser")); err != nil {
		return chains, err
	}
	entries := r.With("pg_ts_config_map", "mapcfg", config)
	slices.SortFunc(entries, func(a, b *Row) int { return cmp.Compare(a.Int4("mapseqno"), b.Int4("mapseqno")) })
	for _, entry := range entries {
		if kind := int(entry.Int4("maptokentype")); kind > 0 && kind < len(chains) {
			chains[kind] = append(chains[kind], entry.OID("mapdict"))
		}
	}
	return chains, r.Err()
}

// SearchConfig returns a text search configuration.
func (d *Database) SearchConfig(oid types.OID) (*prose.Config, error) {
	return d.search.configs.get(oid, func() (*prose.Config, error) {
		chains, err := d.SearchMap(oid)
		if err != nil {
			return nil, err
		}
		config := &prose.Config{}
		for kind, chain := range chains {
			for _, member := range chain {
				loaded, err := d.SearchDictionary(member)
				if err != nil {
					return nil, err
				}
				config.Dictionaries[kind] = append(config.Dictionaries[kind], loaded)
			}
		}
		config.Locale, err = d.Letters()
		return config, err
	})
}

// searchTemplates has the templates that are built, by the code of their lexize functions.
var searchTemplates = map[nativeCode]dictionary.Template{
	{serverLibrary, "dsimple_lexize"}: dictionary.Simple, {serverLibrary, "dsynonym_lexize"}: dictionary.Synonym,
	{"dict_snowball", "dsnowball_lexize"}: dictionary.Snowball, {"unaccent", "unaccent_lexize"}: dictionary.Unaccent,
}

// SearchDictionary returns a text search dictionary. One that cannot be reproduced fails when it is asked about a word.
func (d *Database) SearchDictionary(oid types.OID) (*dictionary.Dictionary, error) {
	return d.search.dictionaries.get(oid, func() (*dictionary.Dictionary, error) {
		r := &Reader{DB: d}
		row, err := r.searchObject(SearchDicts, "dictionary", oid)
		if err != nil {
			return nil, err
		}
		template := r.Get(SearchTemplates.Catalog, row.OID("dicttemplate"))
		definition := dictionary.Definition{Name: SearchDicts.NameOf(row), TemplateName: SearchTemplates.NameOf(template), Options: row.Text("dictinitoption")}
		code, err := lookup(d, pgProc, template.OID("tmpllexize"), codeOf)
		if err := cmp.Or(r.Err(), err); err != nil {
			return nil, err
		}
		commandLine, _ := source.ServerCommandLine(d.cluster.Source) // Settings reports a failure.
		definition.Template, definition.Folder = searchTemplates[code], dictionary.ServerFolder(commandLine.Executable)
		if definition.Locale, err = d.Letters(); err != nil {
			return nil, err
		}
		return dictionary.New(definition), nil
	})
}

// UnaccentDictionary returns the one that unaccent(text) uses: that of its name, in the schema of that function.
func (d *Database) UnaccentDictionary() (types.OID, error) {
	r := &Reader{DB: d}
	var schemas []types.OID
	for _, function := range r.Named(Functions.Catalog, "proname", "unaccent") {
		code, err := codeOf(&function.row)
		r.Fail(err)
		if code == (nativeCode{"unaccent", "unaccent_dict"}) && function.Int2("pronargs") == 1 {
			schemas = append(schemas, Functions.SchemaOf(function))
		}
	}
	if len(schemas) > 1 {
		return 0, sqlstate.Unsupported("unaccent(text) in several schemas").WithHint("Name the dictionary as the first argument.")
	}
	for _, row := range r.Named(SearchDicts.Catalog, "dictname", "unaccent") {
		if slices.Contains(schemas, SearchDicts.SchemaOf(row)) {
			return row.OID("oid"), r.Err()
		}
	}
	return 0, cmp.Or[error](r.Err(), sqlstate.Errorf(sqlstate.UndefinedObject, `text search dictionary "unaccent" does not exist`))
}
