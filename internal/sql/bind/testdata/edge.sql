CREATE TYPE mood AS ENUM ('sad', 'happy');
ALTER TYPE mood ADD VALUE 'ok' BEFORE 'happy';
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN code AS varchar(4);
CREATE DOMAIN price AS numeric(8,2);
CREATE DOMAIN numbers AS integer[];
CREATE DOMAIN feeling AS mood;

-- Each column cycles through its values and a NULL. The cycles differ, so values meet in many ways.
CREATE FUNCTION pick(n integer, VARIADIC choices text[]) RETURNS text LANGUAGE sql
    RETURN choices[(n + n / 13) % (cardinality(choices) + 1)];

CREATE TABLE edge AS SELECT
    g AS id,
    pick(g, 't', 'f')::boolean AS b,
    pick(g, '0', '1', '-1', '7', '32767', '-32768')::smallint AS i2,
    pick(g, '0', '1', '-1', '2', '7', '100', '2147483647', '-2147483648')::integer AS i4,
    pick(g, '0', '1', '-1', '7', '4294967296', '9007199254740993', '9223372036854775807', '-9223372036854775808', '3')::bigint AS i8,
    pick(g, '0', '1', '2', '3')::integer AS small,
    pick(g, '0', '-0', '0.1', '1', '-2.5', '16777216', '3.4e38', '1e-45', 'NaN', 'Infinity', '-Infinity')::real AS f4,
    pick(g, '0', '-0', '0.1', '1', '2.5', '-3.5', '1e15', '1.7e308', '5e-324', 'NaN', 'Infinity', '-Infinity')::float8 AS f8,
    pick(g, '0.1', '0.2', '-7.25', '1000.001', '3')::float8 AS ratio,
    pick(g, '0', '0.00', '1', '1.0', '0.1', '-2.5', '123456789012345678901234567890.123', '1e-20', 'NaN', 'Infinity', '-Infinity', '7', '0.5')::numeric AS n,
    pick(g, '0', '1.5', '-2.25', '999999.99', '7', '0.05')::numeric(8,2) AS amount,
    pick(g, '', 'a', 'A', 'a ', 'abc', 'a%c', 'a_c', 'a\c', 'é', 'Zoë', '42', 'NULL', 'it''s', 'b c', '日本') AS t,
    pick(g, '', 'a', 'a ', 'abc', 'B', '7', 'é')::varchar(5) AS v,
    pick(g, '', 'a', 'abc', 'B', 'é', ' a')::char(4) AS c,
    pick(g, '', 'a', 'abc', 'edge', 'B')::name AS nm,
    pick(g, '', 'a', 'B', '\377')::"char" AS ch,
    pick(g, '\x', '\x00', 'a', 'abc', '\xff00')::bytea AS by,
    pick(g, '00000000-0000-0000-0000-000000000000', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'ffffffff-ffff-ffff-ffff-ffffffffffff')::uuid AS u,
    pick(g, '0', '1', '1259', '4294967295')::oid AS o,
    pick(g, '0', '7', '4294967295')::xid AS x,
    pick(g, '(0,1)', '(1,0)', '(4294967295,65535)')::tid AS td,
    pick(g, '2000-01-01', '2024-02-29', '1999-12-31', '0044-03-15 BC', '5874897-12-31', 'infinity', '-infinity')::date AS d,
    pick(g, '00:00', '24:00', '12:34:56.789', '23:59:59.999999')::time AS tm,
    pick(g, '2000-01-01', '2024-02-29 12:34:56.5', '1969-12-31 23:59:59.999999', '0044-03-15 BC', '294276-12-31', 'infinity', '-infinity', '2024-03-31 02:30')::timestamp AS ts,
    pick(g, '2000-01-01', '2024-02-29 12:34:56.5+05', '1883-11-18 12:00', 'infinity', '-infinity', '2024-10-27 00:30')::timestamptz AS tz,
    pick(g, '0', '1 day', '24 hours', '1 mon', '30 days', '-1 year 2 days -03:04:05.678', '1.5 s', 'infinity', '-infinity')::interval AS iv,
    pick(g, 'null', '1.50', '"a"', '[1, "a", null]', '{"b":1, "a":{"c":[1,2]}, "b":2}')::json AS j,
    pick(g, 'null', 'true', '1.50', '1.5', '"a"', '[]', '{}', '[1, "a", null]', '{"a": {"c": [1, 2]}, "b": 2, "1": "x"}', '{"a": "abc"}')::jsonb AS jb,
    pick(g, 'sad', 'ok', 'happy')::mood AS m,
    pick(g, '1', '7', '100')::positive AS dp,
    pick(g, 'a', 'abc', '', 'B')::code AS dc,
    pick(g, '1', '2.5', '-0.01')::price AS dn,
    pick(g, '{}', '{1,7}')::numbers AS da,
    pick(g, 'sad', 'happy')::feeling AS dm,
    pick(g, '{}', '{1}', '{1,2,7}', '{1,NULL}', '{{1,2},{3,4}}', '[0:1]={7,1}', '{NULL}')::integer[] AS ai,
    pick(g, '{}', '{a}', '{a,abc,""}', '{"NULL",NULL}', '{"b c","a\\c"}')::text[] AS at,
    pick(g, '{a,B}', '{}', '{abc,NULL}')::varchar(5)[] AS av,
    pick(g, '{1.0,NaN}', '{1.00,NaN}', '{0.1}', '{}')::numeric[] AS an,
    pick(g, '{happy,sad}', '{ok}', '{ok,NULL}', '{}')::mood[] AS am,
    pick(g, '{1,7}', '{100}')::positive[] AS ad
FROM generate_series(1, 60) g;
ALTER TABLE edge ADD PRIMARY KEY (id);

CREATE TABLE empty (LIKE edge);
CREATE TABLE odd (id integer, p point, "Mixed Case" text, "select" integer);
INSERT INTO odd VALUES (1, '(1,2)', 'x', 3), (2, NULL, NULL, NULL);
CREATE SCHEMA other;
CREATE TABLE other.edge (a integer, b integer, note text, PRIMARY KEY (a, b));
INSERT INTO other.edge VALUES (1, 1, 'x'), (1, 2, 'y'), (2, 1, NULL);

CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE words (id integer, plain text, bytes text COLLATE "C", posix text COLLATE "POSIX",
    icu text COLLATE "en-x-icu", loose text COLLATE loose, utf8 text COLLATE pg_c_utf8, padded char(6), list text[], doc jsonb);
INSERT INTO words SELECT n, w, w, w, w, w, w, w, ARRAY[w, 'x'], to_jsonb(w)
FROM unnest(ARRAY['a', 'B', 'b', 'A', 'é', 'É', 'e', 'f', 'a b', 'ab', 'a-c', '_z', '10', '9', '', NULL, 'a', 'ß', 'Zoë']) WITH ORDINALITY AS u(w, n);

CREATE TABLE sizes (id int2, gone text, body text, n numeric, big int8, doc jsonb) PARTITION BY LIST (id);
ALTER TABLE sizes DROP COLUMN gone;
CREATE TABLE sizes_low (big int8, doc jsonb, id int2, body text, n numeric);
ALTER TABLE sizes ATTACH PARTITION sizes_low FOR VALUES IN (1, 2);
CREATE TABLE sizes_rest PARTITION OF sizes DEFAULT;
ALTER TABLE sizes_rest ALTER doc SET COMPRESSION lz4;
INSERT INTO sizes SELECT i, body, 1.5 * i, nullif(i, 4), to_jsonb(body) FROM (VALUES (1, 'a'), (2, repeat('b', 200)), (3, repeat('c', 9000)), (4, NULL),
  (5, (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 300) g)), (6, (SELECT string_agg(repeat(md5(g::text), 9), '') FROM generate_series(1, 900) g))) v (i, body);
SELECT lo_from_bytea(70001, convert_to(repeat('large ', 1000), 'UTF8')), lo_create(70002), lo_create(70003), lo_put(70003, 9000, 'far');
