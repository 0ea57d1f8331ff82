package catalog

// standIns are bodies for those of PostgreSQL's own functions that only read its catalogs, so that they use the indexes there.
var standIns = map[string]*Definition{
	"oidvectortypes(oidvector)": {Language: LanguageSQL, Source: `
		SELECT COALESCE(pg_catalog.string_agg(pg_catalog.format_type(t, NULL), ', ' ORDER BY n), '') FROM pg_catalog.unnest($1) WITH ORDINALITY u (t, n)`},
	"pg_basetype(regtype)": inSQL(`
		WITH RECURSIVE chain AS (SELECT oid, typbasetype FROM pg_type WHERE oid = $1
			UNION SELECT t.oid, t.typbasetype FROM pg_type t JOIN chain ON t.oid = chain.typbasetype)
		SELECT oid::regtype FROM chain WHERE typbasetype = 0`),
	"pg_get_replica_identity_index(regclass)": inSQL(`
		SELECT indexrelid::regclass FROM pg_index JOIN pg_class c ON c.oid = indrelid
		WHERE indrelid = $1 AND indisvalid AND indimmediate AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END`),
}

var ownPath = []string{"search_path=pg_catalog"}

func inSQL(source string) *Definition {
	return &Definition{Language: LanguageSQL, Config: ownPath, Source: source}
}

// HasStandIn reports whether the function's Definition is one of pgsift's.
func (f *Function) HasStandIn() bool { return IsBuiltin(f.OID) && standIns[f.Signature] != nil }
