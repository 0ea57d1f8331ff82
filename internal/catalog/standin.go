package catalog

// standIns are bodies for those of PostgreSQL's own functions that only read its catalogs, so that they use the indexes there.
var standIns = map[string]*Definition{
	"lo_get(oid)": inSQL(`SELECT lo_get($1, 0, 2147483647)`),
	// A page that was never written reads as zeros.
	"lo_get(oid,int8,int4)": {Language: LanguagePLpgSQL, Config: ownPath, Source: `
		DECLARE
			page_size CONSTANT int8 := 2048;
			first CONSTANT int8 := $2 / page_size;
			wanted int8;
			whole bytea;
		BEGIN
			IF NOT EXISTS (SELECT FROM pg_largeobject_metadata WHERE oid = $1) THEN
				RAISE undefined_object USING MESSAGE = format('large object %s does not exist', $1);
			ELSIF $2 < 0 OR $3 < 0 THEN
				RAISE invalid_parameter_value USING MESSAGE = 'a large object''s offset and length cannot be negative';
			END IF;
			SELECT least(pageno * page_size + length(data) - $2, $3) INTO wanted FROM pg_largeobject WHERE loid = $1 ORDER BY pageno DESC LIMIT 1;
			IF coalesce(wanted, 0) <= 0 THEN
				RETURN '';
			ELSIF wanted > 1073741819 THEN
				RAISE program_limit_exceeded USING MESSAGE = 'large object read request is too large';
			END IF;
			SELECT string_agg(coalesce(data, '') || decode(repeat('00', (page_size - coalesce(length(data), 0))::int), 'hex'), '' ORDER BY n) INTO whole
			FROM generate_series(first, ($2 + wanted - 1) / page_size) n LEFT JOIN pg_largeobject ON loid = $1 AND pageno = n;
			RETURN substr(whole, ($2 % page_size)::int + 1, wanted::int);
		END`},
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
