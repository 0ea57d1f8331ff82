CREATE TYPE mood AS ENUM ('sad', 'ok');
CREATE DOMAIN price AS numeric(8,2);
CREATE TABLE typed (z bool, i2 int2, i4 int4, i8 int8, o oid, f4 float4, f8 float8, p price, n18 numeric(18,4), n38 numeric(38,10), hundreds numeric(3,-2),
  tiny numeric(2,5), n numeric, n50 numeric(50,1), d date, t time, ts timestamp, tz timestamptz, u uuid, j json, jb jsonb, b bytea, m mood, s text, iv interval,
  ints int4[], prices numeric(5,1)[], texts text[], moods mood[], days date[]);
INSERT INTO typed VALUES
  (true, -32768, -2147483648, -9223372036854775808, 4294967295, -1.5, 0.1, -999999.99, -99999999999999.9999, -9999999999999999999999999999.9999999999, -99900,
   -0.00099, 1.50, 1e48, '0001-01-01', '00:00', '1969-12-31 23:59:59.999999', '2020-06-01 12:00+05', '00112233-4455-6677-8899-aabbccddeeff', '{"a":  1}', '[1,"é"]', '\x00ff', 'ok', 'é', '1 mon -2 days',
   '{1,NULL,3}', '{-1.5}', '{"",NULL,"a b"}', '{ok,sad}', '{2020-02-29}'),
  (false, 32767, 2147483647, 9223372036854775807, 0, 'NaN', '-Infinity', 0.01, 0, 1844674407.3709551616, 0,
   0, 'NaN', 0, '9999-12-31', '23:59:59.999999', '2000-01-01', '1900-01-01 00:00+00', 'ffffffff-ffff-ffff-ffff-ffffffffffff', 'null', '{}', '', 'sad', '', '0',
   '{}', '{NULL}', '{}', '{}', '{}');
INSERT INTO typed DEFAULT VALUES;
CREATE TABLE unfit (kept date, n numeric(4,1), d date, ts timestamp, late timestamp, t time, square int[], shifted int[], inside date[]);
INSERT INTO unfit VALUES ('2020-01-01', 1, '2020-01-01', NULL, NULL, NULL, '{1}', NULL, NULL),
  (NULL, 'NaN', 'infinity', '-infinity', '294276-01-01', '24:00', '{{1},{2}}', '[0:0]={1}', '{infinity}');
CREATE TABLE nested (a int, list int[]) PARTITION BY HASH (a);
CREATE TABLE nested_0 PARTITION OF nested FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE nested_1 PARTITION OF nested FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO nested SELECT i, array_fill(i, ARRAY[i % 9]) FROM generate_series(1, 50000) i;
CREATE DOMAIN temper AS mood;
CREATE DOMAIN tempers AS temper[];
CREATE TABLE moods AS SELECT 'ok'::mood AS m, '{ok}'::mood[] AS a, 'ok'::temper AS d, '{ok}'::temper[] AS ad, '{ok}'::tempers AS dad;
