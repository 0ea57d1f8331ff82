-- Every alignment after every other, with NULLs anywhere.
CREATE TABLE aligned (b bool, d float8, c "char", t text, s int2, n numeric, u uuid, i interval, ti tid, f float4, nm name,
  b2 bool, l int8, t2 text, a int8[], s2 int2, ts timestamptz, id int PRIMARY KEY);
INSERT INTO aligned SELECT g % 2 = 0, g / 7.0, 'x', repeat('t', g % 140), -g, g / 3.0, md5(g::text)::uuid, g * interval '1 day 1 s',
  format('(%s,2)', g)::tid, g / 9.0, 'n' || g, true, -g * 4000000000, repeat('u', 256 - g % 260), ARRAY[g, NULL], g, to_timestamp(g * 1e6), g
  FROM generate_series(1, 600) g;
SELECT format('UPDATE aligned SET %I = NULL WHERE id > 200 AND hashint4(id * 32 + %s) %% 3 = 0', attname, attnum)
  FROM pg_attribute WHERE attrelid = 'aligned'::regclass AND attnum > 0 AND attname <> 'id' \gexec

-- Only words at fixed offsets.
CREATE TABLE words (s int2, l int8, c "char", o oid, id int PRIMARY KEY, d date);
INSERT INTO words SELECT nullif(-g % 9, 0), nullif(-g % 13, 0), (g % 256 - 128)::"char", -g, g, nullif(date '1999-12-01' + g % 50, '2000-01-01')
  FROM generate_series(1, 3000) g;
ALTER TABLE words ADD late int8 DEFAULT -7, ADD later int2;
INSERT INTO words VALUES (1, 2, 'c', 4, -5, '2020-01-01', 7, 8), (1, 2, 'c', 4, -6, '2020-01-01', NULL, 8);

SELECT format('CREATE TABLE wide (%s, id int PRIMARY KEY)', string_agg(format('c%s %s', g, (ARRAY['int2', 'text', 'int8', 'numeric'])[g % 4 + 1]), ','))
  FROM generate_series(1, 1599) g \gexec
SELECT format('INSERT INTO wide VALUES (%s, %s)', string_agg(CASE WHEN g % r = 0 THEN quote_literal(g) ELSE 'NULL' END, ',' ORDER BY g), r)
  FROM generate_series(1, 1599) g, generate_series(3, 12) r GROUP BY r \gexec

CREATE TYPE mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'so so' BEFORE 'glad';
CREATE DOMAIN tags AS text[];
CREATE TABLE altered (gone1 point, a text, gone2 text, id int PRIMARY KEY, gone3 int8);
INSERT INTO altered VALUES ('(1,2)', 'a', repeat(md5('x'), 9000), 1, 1), (NULL, NULL, 'short', 2, NULL);
ALTER TABLE altered DROP gone1, DROP gone2, ADD m mood DEFAULT 'so so', ADD gone4 text DEFAULT 'gone', ADD v varchar(9) DEFAULT 'v';
INSERT INTO altered (id, gone3) VALUES (3, 3);
ALTER TABLE altered DROP gone3, DROP gone4, ALTER v TYPE text, ADD long text DEFAULT repeat('long', 3000), ADD tg tags DEFAULT '{a,NULL}',
  ADD u uuid DEFAULT md5('u')::uuid, ADD nm name DEFAULT 'nm', ADD iv interval DEFAULT '1 mon', ADD f float4 DEFAULT 0.1, ADD e text DEFAULT '',
  ADD b bool DEFAULT false, ADD ms mood[] DEFAULT '{glad}', ADD no int DEFAULT NULL, ADD bp char(4) DEFAULT 'b', ADD ti tid DEFAULT '(1,2)',
  ADD big int8[] DEFAULT '[2:3]={1,2}', ADD none int[] DEFAULT '{}';
INSERT INTO altered (id, long) VALUES (4, NULL);
ALTER TABLE altered ALTER m DROP DEFAULT;

CREATE TABLE toasted (id int PRIMARY KEY, p text COMPRESSION pglz, l text COMPRESSION lz4, e bytea, m text, j jsonb, a int8[]);
ALTER TABLE toasted ALTER e SET STORAGE EXTERNAL, ALTER m SET STORAGE MAIN;
INSERT INTO toasted SELECT g, s, s, substr(noise(400, g), 1, 1996 * (g % 5) + g % 3)::bytea, s, jsonb_build_object('k', s, 'n', g),
  ARRAY(SELECT i % 50 FROM generate_series(1, g * 60) i)
  FROM generate_series(1, 40) g, repeat(noise(g * 2, g), g * g / 8 + 1) s;
ALTER TABLE toasted ALTER p SET COMPRESSION lz4;
UPDATE toasted SET p = p || 'x' WHERE id % 4 = 0;
DELETE FROM toasted WHERE id % 9 = 0;
VACUUM toasted;
BEGIN; UPDATE toasted SET l = l || 'never'; ROLLBACK;
BEGIN; DELETE FROM toasted; ROLLBACK;

CREATE TABLE no_columns ();
INSERT INTO no_columns SELECT FROM generate_series(1, 700);
\if :since_12
CREATE TABLE generated (id int PRIMARY KEY, twice int GENERATED ALWAYS AS (id * 2) STORED);
INSERT INTO generated VALUES (1);
\else
CREATE TABLE numbered (id int PRIMARY KEY, a text, b int8) WITH OIDS;
INSERT INTO numbered SELECT g, nullif(g % 3, 0), g FROM generate_series(1, 500) g;
\endif
CREATE MATERIALIZED VIEW summary AS SELECT id, l FROM toasted;
CREATE UNIQUE INDEX ON summary (id);
UPDATE toasted SET l = 'refreshed' WHERE id = 1;
REFRESH MATERIALIZED VIEW CONCURRENTLY summary;
