-- One index of each kind, with dead entries, a pending list and ranges that have no summary.
CREATE SCHEMA indexed;
CREATE EXTENSION pg_trgm SCHEMA indexed;
CREATE EXTENSION btree_gin SCHEMA indexed;
CREATE TABLE indexed.rows (a int, b int8, name text, tags int[], doc jsonb, path jsonb, body text, n int, at timestamp);
CREATE FUNCTION indexed.fill(first int, last int) RETURNS void LANGUAGE sql AS $$
  INSERT INTO indexed.rows SELECT g % 5, g % 1500, nullif('n' || g % 1000, 'n0'), ARRAY[g % 7, 10 + g % 11], jsonb_build_object('k', g % 90),
    jsonb_build_object('p', jsonb_build_object('q', g % 80)), left(md5(g::text), 12) || ' cafÉ ' || g, g % 400, '2020-01-01'::timestamp + g * interval '1 h'
  FROM generate_series(first, last) g $$;
SELECT indexed.fill(1, 3000);
CREATE INDEX by_pair ON indexed.rows (a, b DESC);
CREATE INDEX by_name ON indexed.rows (name NULLS FIRST) \if :since_11 \\ INCLUDE (a) \endif \\;
CREATE INDEX by_tags ON indexed.rows USING gin (tags);
CREATE INDEX by_doc ON indexed.rows USING gin (doc) WITH (fastupdate = off);
CREATE INDEX by_path ON indexed.rows USING gin (path jsonb_path_ops);
CREATE INDEX by_trigram ON indexed.rows USING gin (body indexed.gin_trgm_ops);
CREATE INDEX by_scalar ON indexed.rows USING gin (n);
CREATE INDEX by_range ON indexed.rows USING brin (at) WITH (pages_per_range = 2);
DELETE FROM indexed.rows WHERE n % 9 = 0;
VACUUM ANALYZE indexed.rows;
SELECT indexed.fill(3001, 3600);
UPDATE indexed.rows SET b = b + 1, at = at - interval '30 days' WHERE n % 13 = 0;

-- Relations that are not plain tables.
CREATE SEQUENCE indexed.unused AS int2 START 7;
CREATE SEQUENCE indexed.counted INCREMENT -3 CACHE 5;
SELECT nextval('indexed.counted') FROM generate_series(1, 8);
CREATE SEQUENCE indexed.restarted;
SELECT nextval('indexed.restarted'); ALTER SEQUENCE indexed.restarted RESTART 50;
BEGIN; SELECT nextval('indexed.restarted'); ROLLBACK;
CREATE MATERIALIZED VIEW indexed.empty AS SELECT 1 WITH NO DATA;
CREATE TABLE indexed.parts (k int, v text) PARTITION BY RANGE (k);
CREATE TABLE indexed.low PARTITION OF indexed.parts FOR VALUES FROM (MINVALUE) TO (10);
CREATE TABLE indexed.high (v text, k int);
ALTER TABLE indexed.parts ATTACH PARTITION indexed.high \if :since_11 \\ DEFAULT \else \\ FOR VALUES FROM (10) TO (MAXVALUE) \endif \\;
INSERT INTO indexed.parts SELECT g, 'v' || g FROM generate_series(1, 20) g;

-- Privileges come before the options and the missing value in a catalog's row, and their alignment has changed.
CREATE TABLE indexed.granted (a int) WITH (fillfactor = 50);
INSERT INTO indexed.granted VALUES (1);
ALTER TABLE indexed.granted ADD b int8 DEFAULT 5, ALTER b SET STATISTICS 10;
SELECT format('GRANT SELECT (b), INSERT ON indexed.granted TO %I', rolname) FROM pg_roles \gexec
