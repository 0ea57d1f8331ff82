-- The database has the other value of each setting of which pgsift follows only one.
SELECT 'plain', E'a\tb', $$a\b$$, NULL::int = 1, 1 = NULL::int, '{1,2}'::int[], timestamptz '2026-03-04 10:00 UTC' AT TIME ZONE 'Asia/Tokyo'
refused: SELECT 'a\tb'
refused: SELECT count(*) FROM o WHERE day = /* unknown */ (NULL)
refused: SELECT '{NULL}'::text[]
refused: SELECT timestamptz '2026-03-04 10:00 EST'
refused: SELECT now() AT TIME ZONE 'EST'
refused: SELECT quote_ident('a')
refused: SELECT format('%I', 'a')
refused: SELECT 'o'::regclass
refused: SELECT pg_get_indexdef(indexrelid) FROM pg_index
refused: SHOW array_nulls
SET standard_conforming_strings = on; SET transform_null_equals = off; SET array_nulls = on; SET quote_all_identifiers = off; SET timezone_abbreviations = 'Default'
SELECT 'a\tb', 1 = NULL, '{NULL}'::text[], timestamptz '2026-03-04 10:00 EST', quote_ident('a'), 'o'::regclass
SHOW random_page_cost
