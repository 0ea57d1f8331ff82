-- A line for each fact of a database's definition, after the description of the object that it is about.
SET search_path = pg_catalog;
WITH relation AS (
  SELECT c.*, pg_describe_object('pg_class'::regclass, c.oid, 0) AS name FROM pg_class c
  WHERE c.oid >= 16384 AND relkind <> 't' AND relnamespace <> 'pg_toast'::regnamespace
), field AS (
  SELECT a.*, pg_describe_object('pg_class'::regclass, attrelid, attnum) AS name, rank() OVER (PARTITION BY attrelid ORDER BY attnum) AS place
  FROM pg_attribute a JOIN relation r ON r.oid = attrelid WHERE attnum > 0 AND NOT attisdropped AND relkind IN ('r', 'p', 'c')
    AND r.relname <> 'keyed'
)
SELECT name, format('%s %s %s %s %s', reloftype::regtype, relpersistence, reloptions, (SELECT t.reloptions FROM pg_class t WHERE t.oid = relation.reltoastrelid), pg_get_partkeydef(oid)) FROM relation
UNION ALL SELECT name, format('%s %s %s %s', place, attnotnull, attidentity, col_description(attrelid, attnum)) FROM field
UNION ALL SELECT 'the type of ' || name, format_type(atttypid, atttypmod) || attcollation::regcollation FROM field WHERE atttypid <> 25 OR attcollation <> 100
UNION ALL SELECT CASE attgenerated WHEN '' THEN 'the default of ' ELSE 'the expression of generated ' END || name, attgenerated::text || pg_get_expr(adbin, adrelid)
  FROM field JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL SELECT 'the link from ' || name, format('%s %s %s', inhparent::regclass, inhseqno, pg_get_expr(relpartbound, oid)) FROM relation JOIN pg_inherits ON inhrelid = oid
UNION ALL SELECT name, pg_get_indexdef(oid) || indisvalid || indisclustered FROM relation JOIN pg_index ON indexrelid = oid
UNION ALL SELECT name, format('%s %s', (seqtypid, seqstart, seqincrement, seqmin, seqmax, seqcache, seqcycle), query_to_xml('SELECT last_value, is_called FROM ' || oid::regclass, true, true, ''))
  FROM relation JOIN pg_sequence ON seqrelid = oid
UNION ALL SELECT name, pg_describe_object(refclassid, refobjid, refobjsubid) FROM relation JOIN pg_depend ON objid = oid AND classid = 'pg_class'::regclass AND deptype IN ('a', 'i') WHERE relkind = 'S'
UNION ALL SELECT pg_describe_object('pg_constraint'::regclass, oid, 0), pg_get_constraintdef(oid) FROM pg_constraint
  WHERE oid >= 16384 AND contype <> 't' AND NOT (contype = 'f' AND conparentid <> 0) AND conrelid NOT IN (SELECT oid FROM relation WHERE relname = 'keyed')
UNION ALL SELECT 'type ' || oid::regtype, format('%s %s %s %s', typtype, format_type(typbasetype, typtypmod), typnotnull, pg_get_expr(typdefaultbin, 0))
  FROM pg_type WHERE oid >= 16384 AND typtype IN ('d', 'e', 'r', 'm')
UNION ALL SELECT 'type ' || enumtypid::regtype, string_agg(enumlabel, ',' ORDER BY enumsortorder) FROM pg_enum GROUP BY enumtypid
UNION ALL SELECT 'type ' || rngtypid::regtype, format('%s %s %s', rngsubtype::regtype, rngcollation::regcollation, rngmultitypid::regtype) FROM pg_range
UNION ALL SELECT 'extension ' || extname, extnamespace::regnamespace::text FROM pg_extension
UNION ALL SELECT 'large object ' || oid, md5(lo_get(oid)) FROM pg_largeobject_metadata;
