-- Values at the edges of each output format.
CREATE TYPE mood AS ENUM ('so "so"', 'fine, thanks');
CREATE DOMAIN amount AS numeric(6,2);
CREATE DOMAIN pair AS int[];

CREATE TABLE words (id int, word text, "two
lines" text, "日本 ""q"", x" int);
INSERT INTO words VALUES
  (1, 'plain', 'a', 1), (22, '', NULL, NULL), (NULL, NULL, '', -5),
  (4, E'tab\there', E'one\ntwo\n\nfour', 40000),
  (5, E'cr\rlf\r\n', E'\n', 0),
  (6, E'\\.', E'back\\slash \\N', 6),
  (7, 'say "hi", ''you''', E'\b\f\x0b\x01\x1b[31m\x7f', 7),
  (8, '日本語 é 😀', E'e\u0301\u009b', 8),
  (9, ' spaces ', E'日本\t|', 9);

CREATE TABLE kinds (
  b bool, i2 int2, i8 int8, o oid, x xid, t tid, f4 float4, f8 float8, n numeric, a amount,
  c char(4), ch "char", nm name, bin bytea, u uuid, m mood,
  d date, tm time, ts timestamp, tz timestamptz, iv interval, j json, jb jsonb,
  ints int[], texts text[], times timestamptz[], docs json[], pairs pair[], floats float8[]);
INSERT INTO kinds VALUES
  (true, -3, 9223372036854775807, 4000000000, '77', '(3,4)', 1.5, 1e100, 12345678901234567890.50, 3.5,
   'ab', ',', 'a"b', '\x00ff', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'so "so"',
   '2024-02-29', '01:02:03.5', '2024-02-29 01:02:03.25', '2024-07-01 12:00+02', '1 mon -2 days 03:04',
   E'{"a" :\n [1, 2.50, "x\\ny"]}', '{"k": {"n": null, "s": "é\t\u0001"}, "big": 1e30}',
   '[0:1][2:3]={{1,NULL},{3,4}}', ARRAY['a b', NULL, 'NULL', '"', ''], '{2024-01-01, infinity}',
   ARRAY['{"a": 1}', 'null']::json[], '{"{1,2}", NULL, "{}"}', '{NaN, -0, 1e-7}'),
  (false, 0, 0, 0, '0', '(0,0)', 'NaN', '-Infinity', 'NaN', 0,
   '', '', '', '', NULL, 'fine, thanks',
   '0044-03-15 BC', '24:00', '0044-03-15 12:00 BC', '0044-03-15 12:00+00 BC', '0', '"s"', 'null',
   '{}', '{}', NULL, '{}', '{}', '{Infinity}'),
  (NULL, NULL, NULL, NULL, NULL, NULL, '-0', 5e-324, 'Infinity', NULL,
   NULL, NULL, NULL, NULL, NULL, NULL,
   'infinity', NULL, '-infinity', '12024-01-01 00:00+00', NULL, NULL, NULL,
   '{{{1}},{{2}}}', NULL, NULL, NULL, NULL, NULL);

CREATE TABLE many AS SELECT i, repeat('x', i % 7) AS xs FROM generate_series(1, 25000) i;
