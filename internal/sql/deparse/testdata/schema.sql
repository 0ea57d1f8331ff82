-- Objects of many shapes and with odd names. Each release makes as many of them as it can.
SELECT current_setting('server_version_num')::int >= 150000 AS v15, current_setting('server_version_num')::int >= 160000 AS v16,
       current_setting('server_version_num')::int >= 170000 AS v17, current_setting('server_version_num')::int >= 180000 AS v18 \gset
SET client_min_messages = error;
CREATE SCHEMA "Odd Schema";
CREATE SCHEMA hidden;
CREATE ROLE reader;
CREATE EXTENSION btree_gist SCHEMA hidden;
CREATE EXTENSION postgres_fdw;
CREATE TYPE mood AS ENUM ('sad', 'it''s ok', 'happy');
CREATE TYPE hidden.pair AS (x int, gone int, "Y y" text);
CREATE TYPE "Odd Schema".text AS (t int);
CREATE TYPE nest AS (p hidden.pair, ps hidden.pair[]);
CREATE COLLATION hidden.bytes (locale = 'C');
CREATE DOMAIN positive AS int NOT NULL DEFAULT 1 CHECK (VALUE > 0);
CREATE DOMAIN short AS varchar(5) CHECK (VALUE ~ '^\w' AND length(VALUE) > 1);
CREATE DOMAIN ints AS int[];
ALTER DOMAIN positive ADD CONSTRAINT small CHECK (VALUE < 1e6) NOT VALID;
CREATE FUNCTION hidden.twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
CREATE FUNCTION lower(text) RETURNS text IMMUTABLE LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION "Mixed"(a int, "B b" text DEFAULT 'x''y', c numeric DEFAULT CASE WHEN true THEN -1 ELSE 2.5 END) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION many(VARIADIC n int[]) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT 1';
CREATE FUNCTION outs(INOUT a char, OUT b bit, c varchar DEFAULT 'c') LANGUAGE sql AS $$SELECT 'a'::char, B'1'$$;
CREATE FUNCTION tab(int) RETURNS TABLE (id int, "Name" hidden.pair) LANGUAGE sql AS 'SELECT 1, NULL::hidden.pair';
CREATE FUNCTION anon() RETURNS SETOF record LANGUAGE sql AS $$SELECT 1, 'a'::text$$;
CREATE PROCEDURE proc(a int, OUT b int, INOUT c text DEFAULT NULL) LANGUAGE sql AS $$SELECT 1, 'a'$$;
CREATE FUNCTION hidden.fire() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE OPERATOR hidden.+ (leftarg = int, rightarg = int, function = int4mi);
CREATE OPERATOR * (leftarg = int, rightarg = int, function = int4mi);
CREATE OPERATOR !! (rightarg = int, function = hidden.twice);
CREATE SEQUENCE hidden."Seq 1" START 5;
CREATE SEQUENCE unused;
SELECT nextval('hidden."Seq 1"') \gset

CREATE TABLE t (
  id serial PRIMARY KEY, gone int, a int DEFAULT -1, b bigint DEFAULT 5, n numeric(8,2) DEFAULT 1.5, f float8 DEFAULT 1e30,
  s text DEFAULT E'it''s \\ a  \n line', v varchar(10) DEFAULT 'x', c char(3) DEFAULT 'ab'::char(3), ok bool DEFAULT true,
  d date DEFAULT CURRENT_DATE, ts timestamp(3) DEFAULT LOCALTIMESTAMP(2), tz timestamptz DEFAULT '2020-01-02 03:04:05+06',
  iv interval day to second(2) DEFAULT '-1 day 2 hours', arr int[] DEFAULT '{1,2}', j jsonb DEFAULT '{"a": [1, 2]}', m mood DEFAULT 'it''s ok',
  p hidden.pair DEFAULT ROW(1, 2, 'x'), q nest, dom positive DEFAULT 3, sh short DEFAULT 'ab', ds ints, by bytea DEFAULT '\x00ff',
  "select" name DEFAULT CURRENT_USER, "Mixed ""Case""" text COLLATE "C" DEFAULT NULL::varchar, "é (x) {y} \" int DEFAULT nextval('hidden."Seq 1"'),
  "json" int, "system_user" int, ":colon" int, "<>" int, "1" int, bits bit(3) DEFAULT B'101', r int4range DEFAULT '[1,5)', rc regclass DEFAULT 'pg_class',
  va varchar(4)[] DEFAULT ARRAY['a', 'b'], ty "Odd Schema".text, ident bigint GENERATED ALWAYS AS IDENTITY,
  twice numeric(9,1) GENERATED ALWAYS AS (a * 2 + b) STORED
);
ALTER TABLE t DROP gone;
ALTER TYPE hidden.pair DROP ATTRIBUTE gone;
INSERT INTO t (a, s) SELECT i, repeat(md5(i::text), 100 * i) FROM generate_series(1, 5) i;
COMMENT ON TABLE t IS 'the table';
COMMENT ON COLUMN t.a IS 'a column';
COMMENT ON ROLE reader IS 'a role';
COMMENT ON FUNCTION many IS 'a function';

-- Each expression becomes a check of its own.
CREATE TABLE checked (LIKE t);
SELECT format('ALTER TABLE checked ADD CHECK (%s) NOT VALID', CASE WHEN e LIKE '?%' THEN substr(e, 2) ELSE format('(%s) IS NULL', e) END)
FROM string_to_table($list$?a + 1 * 2 > (a + 1) * 2 - (3 - a) - a / 2 % 3
?NOT ok AND (a > 1 OR a < 0) OR NOT (ok AND a IS NULL) OR (ok OR ok) AND (ok AND NOT NOT ok)
?(a = 1) = ok AND (ok IS TRUE) IS NOT UNKNOWN AND (a > 1) IS NOT FALSE AND a IS DISTINCT FROM b + 1 AND a IS NOT DISTINCT FROM 2
?a BETWEEN 1 AND 2 AND b NOT BETWEEN SYMMETRIC 1 AND 2 AND v IN ('a', 'b') AND a NOT IN (1, 2, b) AND a = ANY (arr) AND a + 1 <> ALL (ds)
?s LIKE 'a%' AND v NOT ILIKE 'b' ESCAPE '!' AND s SIMILAR TO 'a' AND c = 'x' AND c::text = v AND "select" = 'x'
?(a, b) < (1, 2) AND (a, s) = (1, 'x') AND ROW(a, b) IS NOT NULL AND (d, d) OVERLAPS (d, d + 1) AND p IS NULL
?s IS NORMALIZED AND s || 'x' IS NOT NFKC NORMALIZED AND m > 'sad' AND r @> a AND j ? 'a' AND j -> 'a' ->> 0 = '1'
?checked IS NOT NULL AND tableoid > 0 AND (checked).a > 0
-a + - (a + 1) + @ a + 2 ^ a + (!! a) + (a OPERATOR(hidden.+) 1) + (a OPERATOR(public.*) 2) * 3
ARRAY[1, -1, 2147483648, -2147483648, 1.0, -1.5, 1e3, 1e-3, 'NaN', 5::numeric, 1.5::numeric(3,1), '7'::numeric(4,1)]
ROW(1::int2, '1'::int2, 1::float4, NULL::int, NULL, 'u', 'x'::varchar(2), 'x'::bpchar, 'x'::"char", B'1', '1'::bit(2), '1'::"bit", 'a'::name, false)
ROW((a + 1)::text, (a + b)::int, a::text::int, (v || 'x')::varchar(3), (-a)::float8, ok::int, (a > 1)::int, (NOT ok)::text, arr::text[], va::text[], 1::positive, v::short, dom + 1)
CASE WHEN a > 1 THEN 'x' WHEN ok THEN CASE a + 1 WHEN 1 THEN 'y' WHEN b THEN v END ELSE s END || CASE v WHEN 'a' THEN 1 ELSE 2.5 END
ROW(COALESCE(a, b, 0), NULLIF(v, ''), GREATEST(a, 1.5), LEAST(s, 'x'), ARRAY[]::int[], ARRAY[[a], [1]], ARRAY[v, 'x'], ARRAY[a]::text[])
ROW(arr[1], arr[a + 1:b], arr[:2], arr[1:], arr[1][2:3], (ARRAY[1])[1], j['a'][0], (p).x, (q).p."Y y", (q).ps[1].x, (ROW(1, 'a')::hidden.pair).x, (ROW(1, 2)).f1)
ROW(s COLLATE "C" < 'x', (s || 'x') COLLATE hidden.bytes, v COLLATE "POSIX", 'x' COLLATE "C", COLLATION FOR (s))
ROW(lower(s), public.lower(s), lower(v), hidden.twice(a), "Mixed"(1), "Mixed"(c => 1, a => 2), "Mixed"(1, "B b" => v), many(1, a), many(VARIADIC arr), concat('a', a, NULL), concat(VARIADIC va), left(s, 1), (outs('a')).b)
ROW(extract(year FROM d), extract('Epoch' FROM ts + iv), ts AT TIME ZONE 'UTC', (ts + iv) AT TIME ZONE (v || ''), position('a' IN v), overlay(s PLACING 'x' FROM 1), overlay(s PLACING v FROM 1 FOR a), normalize(s), normalize(s, NFD))
ROW(substring(s FROM 2), substring(v FOR 2), substring(s FROM 'a'), substring(s SIMILAR 'a' ESCAPE '#'), substring(by FROM 1 FOR 2), substring(s, 1, 2), trim(s), trim(LEADING 'x' FROM v), trim(TRAILING FROM s), trim(BOTH '\x00' FROM by), btrim(s))
ROW(CURRENT_TIME, CURRENT_TIME(1), CURRENT_TIMESTAMP, CURRENT_TIMESTAMP(0), LOCALTIME, LOCALTIME(3), LOCALTIMESTAMP, CURRENT_ROLE, USER, SESSION_USER, CURRENT_CATALOG, CURRENT_SCHEMA)
ROW(interval '1' year, '1 day'::interval(2), date '2020-01-01', time '01:02', 'infinity'::timestamp, 0.1::float8, '0.1'::float4, 't'::regclass, 'int4'::regtype, '{a,"b c"}'::text[], '(1,x)'::hidden.pair)
"Mixed ""Case""" || "é (x) {y} \" || "json" || "system_user" || ":colon" || "<>" || "1"$list$, E'\n') e \gexec

CREATE TABLE "Odd Schema"."Parent T" (a int, "B" int, c text, UNIQUE (a, "B") INCLUDE (c) WITH (fillfactor = 70), PRIMARY KEY (c) DEFERRABLE INITIALLY DEFERRED);
CREATE TABLE child (
  x int REFERENCES t ON DELETE CASCADE, y int, z int CHECK (z > 0) NO INHERIT, during tsrange, v varchar(5),
  FOREIGN KEY (y, z) REFERENCES "Odd Schema"."Parent T" (a, "B") MATCH FULL ON UPDATE SET NULL ON DELETE RESTRICT DEFERRABLE,
  EXCLUDE USING gist (x WITH =, during WITH &&) INCLUDE (y) WITH (buffering = on) WHERE (z > 0),
  EXCLUDE (lower(v) text_pattern_ops DESC WITH =, (x + 1) WITH =)
);
ALTER TABLE child ADD FOREIGN KEY (z) REFERENCES t ON UPDATE SET DEFAULT NOT VALID;
CREATE TABLE heir (extra int NOT NULL) INHERITS (child);
CREATE UNLOGGED TABLE scratch (a int PRIMARY KEY, s text);
CREATE TABLE hidden.t (a int);
CREATE TABLE public.pg_class (a int);
CREATE INDEX ON t (a DESC, b NULLS FIRST, n DESC NULLS LAST) INCLUDE (v, c) WITH (fillfactor = 50, deduplicate_items = off) WHERE a > 0 AND ok;
CREATE UNIQUE INDEX "Odd Index" ON t (lower(v), (a + 1), (v::text), (a::text), COALESCE(a, 0), (CASE WHEN ok THEN 1 END), (arr[1]), ((p).x), id);
CREATE INDEX ON t (v COLLATE "C", v text_pattern_ops, v bpchar_ops, v varchar_ops, "Mixed ""Case""", "Mixed ""Case""" COLLATE "default", (v || 'x') COLLATE hidden.bytes, lower("Mixed ""Case"""), sh, dom, m, arr, p, rc, "select");
CREATE INDEX ON t USING gin (j, j jsonb_path_ops, arr);
CREATE INDEX ON t USING brin (a int4_minmax_multi_ops (values_per_range = 16), d) WITH (pages_per_range = 4);
CREATE INDEX ON t USING hash (v) WHERE v IN ('a', 'b');
CREATE INDEX ON t USING gist (r, a);
CREATE STATISTICS stats_all ON a, b FROM t;
CREATE STATISTICS hidden.stats_some (ndistinct, mcv) ON "select", (a + 1 + b), lower(v), (CASE WHEN ok THEN 1 END) FROM t;
CREATE STATISTICS stats_one ON (a * 2) FROM t;
CREATE TRIGGER "A b" BEFORE INSERT OR DELETE OR UPDATE OF a, "select" ON t FOR EACH ROW EXECUTE FUNCTION hidden.fire('it''s', 1, '');
CREATE TRIGGER changed AFTER UPDATE ON t FOR EACH ROW WHEN (OLD.* IS DISTINCT FROM NEW.* AND CASE WHEN NEW.a > OLD.b THEN NEW.ok END) EXECUTE FUNCTION hidden.fire();
CREATE TRIGGER whole AFTER UPDATE ON t REFERENCING OLD TABLE AS "Old" NEW TABLE AS new_rows EXECUTE FUNCTION hidden.fire();
CREATE TRIGGER emptied AFTER TRUNCATE ON hidden.t EXECUTE FUNCTION hidden.fire();
CREATE CONSTRAINT TRIGGER late AFTER INSERT ON child FROM hidden.t DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION hidden.fire();
CREATE POLICY mine ON t USING ("select" = CURRENT_USER OR a = (SELECT max(a) FROM t)) WITH CHECK (EXISTS (SELECT 1 FROM child c JOIN heir USING (x) WHERE c.x = t.id));
CREATE POLICY listed ON child USING (x IN (SELECT id FROM t WHERE a = y) AND z = (SELECT hidden.twice(1)));

CREATE TABLE ranged (a int, d date, s varchar(5)) PARTITION BY RANGE (a, d, s);
CREATE TABLE ranged_low PARTITION OF ranged FOR VALUES FROM (MINVALUE, MINVALUE, MINVALUE) TO (-5, MAXVALUE, MAXVALUE);
CREATE TABLE ranged_top PARTITION OF ranged FOR VALUES FROM (9, MINVALUE, MINVALUE) TO (MAXVALUE, MAXVALUE, MAXVALUE);
CREATE TABLE ranged_same PARTITION OF ranged FOR VALUES FROM (1, '2020-01-01', 'a') TO (1, '2021-01-01', 'b') PARTITION BY LIST (s);
CREATE TABLE ranged_wide PARTITION OF ranged FOR VALUES FROM (2, '2020-01-01', MAXVALUE) TO (3, '2021-01-01', MINVALUE);
CREATE TABLE ranged_rest PARTITION OF ranged DEFAULT;
CREATE TABLE listed_two PARTITION OF ranged_same FOR VALUES IN ('z', 'it''s');
CREATE TABLE listed_null PARTITION OF ranged_same FOR VALUES IN (NULL, 'b');
CREATE TABLE listed_rest PARTITION OF ranged_same DEFAULT;
CREATE INDEX ON ranged (d);
CREATE TABLE hashed (a int, s text) PARTITION BY HASH (a, lower(s), (a + 1));
CREATE TABLE hashed_1 PARTITION OF hashed FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE TABLE collated (s text, ok bool, m mood, n numeric, arr int[]) PARTITION BY LIST (s COLLATE "C");
CREATE TABLE collated_1 PARTITION OF collated FOR VALUES IN ('a') PARTITION BY LIST (ok);
CREATE TABLE collated_2 PARTITION OF collated FOR VALUES IN (NULL) PARTITION BY RANGE ((n + 1));
CREATE TABLE collated_3 PARTITION OF collated DEFAULT PARTITION BY LIST (m);
CREATE TABLE collated_4 PARTITION OF collated_1 FOR VALUES IN (true, false) PARTITION BY LIST (arr);
CREATE TABLE collated_5 PARTITION OF collated_2 FOR VALUES FROM (-1.5) TO (2.5);
CREATE TABLE collated_6 PARTITION OF collated_3 FOR VALUES IN ('happy', 'sad');
CREATE TABLE collated_7 PARTITION OF collated_4 FOR VALUES IN ('{1}', '{2}');
CREATE TABLE patterned (s text) PARTITION BY RANGE (s text_pattern_ops);
CREATE TABLE patterned_1 PARTITION OF patterned FOR VALUES FROM (MINVALUE) TO (MAXVALUE);
CREATE TABLE alone (a int) PARTITION BY LIST (a);
CREATE TABLE alone_1 PARTITION OF alone DEFAULT;
CREATE SERVER remote FOREIGN DATA WRAPPER postgres_fdw OPTIONS (updatable 'false');
CREATE FOREIGN TABLE far (a int) SERVER remote;
CREATE FOREIGN TABLE far_open (a int) SERVER remote OPTIONS (updatable 'true');

CREATE TABLE l (k int, x int, s text);
CREATE TABLE r (k bigint, x int, y int);
INSERT INTO l VALUES (1, 1, 'a'), (2, NULL, 'b'), (2, 5, 'c');
INSERT INTO r VALUES (2, 5, 7), (3, 1, 8);
CREATE VIEW v_simple (one, "Two") AS SELECT k, x + 1, s, 1, CASE WHEN k > 1 THEN 1 END FROM ONLY l WHERE k > 0 ORDER BY s DESC, x NULLS FIRST, k USING >, s USING ~<~;
CREATE VIEW v_over AS SELECT "Two", s FROM v_simple;
CREATE VIEW v_shadow AS SELECT k AS x, x AS k FROM l ORDER BY l.x, 1 OFFSET 1 LIMIT ALL;
CREATE VIEW v_joins AS SELECT l.k, r.y, z.s FROM l LEFT JOIN (r JOIN l z ON z.x = r.x CROSS JOIN hidden.t) ON true RIGHT JOIN r r2 USING (y), t LIMIT 5;
CREATE VIEW v_using AS SELECT k, x, y FROM l FULL JOIN r USING (k, x);
CREATE TABLE r0 (LIKE r);
CREATE VIEW v_merged AS SELECT * FROM (l FULL JOIN r0 USING (x)) j (x, k1, s, k2), (SELECT k AS z FROM l FULL JOIN r USING (k)) q, (l a NATURAL JOIN l b) n (p, q, r);
CREATE VIEW v_clash AS SELECT x, o.k FROM (SELECT 1 AS z, k FROM l) o, l FULL JOIN r USING (x) WHERE EXISTS (SELECT FROM l a FULL JOIN r b USING (k), l c);
CREATE VIEW v_using_alias AS SELECT u.x FROM l JOIN r USING (x) AS u;
CREATE VIEW v_group AS SELECT k + 1 AS k1, count(*), sum(DISTINCT x) FILTER (WHERE x > 0), string_agg(s, ',' ORDER BY x DESC), percentile_cont(0.5) WITHIN GROUP (ORDER BY x),
  (SELECT max(y) FROM r WHERE r.x = l.k), lower(s) FROM l GROUP BY k, k + 1, lower(s), 1::int8 HAVING count(*) > 0 AND k > 0 ORDER BY count(x), 2, lower(s), k + 2;
CREATE VIEW v_sets AS SELECT k, x, GROUPING(k, x) FROM l GROUP BY DISTINCT ROLLUP (k, (x, s)), GROUPING SETS ((), (k), CUBE (x, s));
CREATE VIEW v_window AS SELECT DISTINCT ON (k, x + 1) k, rank() OVER w, count(*) FILTER (WHERE x > 1) OVER (w ROWS BETWEEN 1 PRECEDING AND 2 FOLLOWING EXCLUDE TIES) AS c,
  sum(x) OVER (ORDER BY k RANGE UNBOUNDED PRECEDING), min(x) OVER (), max(x) OVER (ORDER BY s GROUPS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING) FROM l WINDOW w AS (PARTITION BY k ORDER BY x);
CREATE VIEW v_union AS (SELECT k FROM l UNION SELECT x FROM r UNION ALL (SELECT 1 ORDER BY 1 LIMIT 1)) EXCEPT (SELECT 2 INTERSECT ALL VALUES (2), (3)) ORDER BY 1 DESC LIMIT 3;
CREATE VIEW v_with AS WITH RECURSIVE n (i) AS (VALUES (1) UNION ALL SELECT i + 1 FROM n WHERE i < 3), m AS MATERIALIZED (SELECT DISTINCT k FROM l)
  SELECT i, (WITH o AS NOT MATERIALIZED (SELECT 1) SELECT count(*) FROM o, m) FROM n, m other ORDER BY 1 FETCH FIRST 2 ROWS WITH TIES;
CREATE VIEW v_values AS VALUES (1, 'a'), (2.5, NULL);
CREATE VIEW v_functions AS SELECT v.*, g, u.*, w.b, a.i, tab."Name", (e.p).n FROM (VALUES (1, 2)) v (c1), LATERAL generate_series(1, v.c1) g, unnest(ARRAY[1], ARRAY['a']) WITH ORDINALITY u (u1, u2),
  ROWS FROM (anon() AS (a int, b text COLLATE "C"), generate_series(1, 1)) w, anon() a (i int, t text), tab(1), COALESCE(1, 2) co, CAST(1 AS int8) ca,
  LATERAL (SELECT information_schema._pg_expandarray(ARRAY[g]) AS p) e;
CREATE VIEW v_links AS SELECT l, ROW(l.*, 1)::text, ARRAY(SELECT x FROM r), k > ALL (SELECT x FROM l) AS a, k < ANY (SELECT 1) AS b, (k, x) IN (SELECT k, x FROM r) AS c,
  (k, x) < (SELECT 1, 2) AS d, k NOT IN (SELECT 1) AS e, k = ANY ((SELECT ARRAY[1])::int[]) AS f FROM l;
CREATE MATERIALIZED VIEW v_stored AS SELECT k, s FROM l;
CREATE VIEW v_ruled AS SELECT count(*) FROM l;
CREATE RULE drop_it AS ON DELETE TO v_ruled DO INSTEAD NOTHING;
CREATE TRIGGER instead INSTEAD OF INSERT ON v_ruled FOR EACH ROW EXECUTE FUNCTION hidden.fire();
CREATE RULE "Log it" AS ON INSERT TO r0 WHERE new.k > 1 AND new.x IN (SELECT x FROM l) DO ALSO INSERT INTO l (k, s) VALUES (new.k, DEFAULT);
CREATE RULE several AS ON UPDATE TO r0 DO (UPDATE ONLY l a SET k = new.k, s = 'x' FROM r WHERE a.x = old.x; DELETE FROM l USING r, t WHERE l.k = old.k; NOTIFY "A channel", 'it''s'; SELECT 1);
CREATE RULE copied AS ON DELETE TO r0 WHERE old.k > 0 DO INSERT INTO l SELECT old.k, 1 FROM t;
CREATE RULE given AS ON INSERT TO v_using DO INSTEAD INSERT INTO l AS z VALUES (1, 2), (new.k, 3) RETURNING z.k::int8, x, 1;
CREATE RULE blank AS ON INSERT TO v_values DO INSTEAD INSERT INTO t OVERRIDING SYSTEM VALUE VALUES (1);
CREATE RULE empty AS ON UPDATE TO v_values DO INSTEAD INSERT INTO t DEFAULT VALUES;
CREATE FUNCTION returned(a int, int) RETURNS int STABLE STRICT PARALLEL SAFE COST 2.5 RETURN CASE WHEN a > 0 THEN $2 END;
CREATE FUNCTION atomic(n int, OUT o int8) SECURITY DEFINER LEAKPROOF SET search_path = hidden, "Odd Schema" SET work_mem = '1MB'
  BEGIN ATOMIC UPDATE l SET k = n; SELECT n; SELECT count(*) FROM l WHERE k = n; END;
CREATE FUNCTION dollars() RETURNS SETOF text ROWS 5 LANGUAGE sql AS $a$SELECT '$function$'$a$;
CREATE TABLE marked (x xml CHECK (x IS DOCUMENT), e xml DEFAULT XMLELEMENT(NAME "A", XMLATTRIBUTES(1 AS b), 'c'), p xml DEFAULT XMLPI(NAME p, 'x'),
  f xml DEFAULT XMLCONCAT(XMLFOREST(1 AS a, 'x' AS b), XMLPARSE(CONTENT '<a/>')), CHECK (XMLEXISTS('/a' PASSING x)));
ALTER TABLE r RENAME x TO renamed;
ALTER TABLE r ADD s text;
ALTER VIEW v_union RENAME k TO "K";

\if :v15
CREATE TABLE since15 (a int, b int, n numeric(3,-2), UNIQUE NULLS NOT DISTINCT (a), FOREIGN KEY (a, b) REFERENCES "Odd Schema"."Parent T" (a, "B") ON DELETE SET NULL (b));
\endif
\if :v16
CREATE TABLE since16 (s text CHECK (s IS JSON) CHECK (s || 'x' IS NOT JSON OBJECT WITH UNIQUE KEYS), u text DEFAULT SYSTEM_USER,
  o json DEFAULT JSON_OBJECT('a' : 1, 'b' : '2' FORMAT JSON ABSENT ON NULL WITH UNIQUE), a jsonb DEFAULT JSON_ARRAY(1, 'x' NULL ON NULL RETURNING jsonb), e text DEFAULT JSON_ARRAY(RETURNING text));
\endif
\if :v17
CREATE TABLE since17 (j jsonb CHECK (JSON_EXISTS(j, '$.a' ERROR ON ERROR)) CHECK (JSON_VALUE(j, '$.a' RETURNING int DEFAULT 1 ON EMPTY) > 0) CHECK (JSON_QUERY(j, '$[*]' WITH WRAPPER EMPTY ON ERROR) IS NULL)
  CHECK (JSON_QUERY(j, '$' RETURNING text OMIT QUOTES) > JSON_VALUE(j, '$')), ts timestamp DEFAULT (now() AT LOCAL), a json DEFAULT JSON('1'), b json DEFAULT JSON_SCALAR(1), c text DEFAULT JSON_SERIALIZE('1'));
\endif
\if :v18
CREATE TABLE since18 (k int4range, during daterange, a int CONSTRAINT "a set" NOT NULL NO INHERIT, s text, PRIMARY KEY (k, during WITHOUT OVERLAPS), CHECK (a > 0) NOT ENFORCED,
  half numeric(4,1) GENERATED ALWAYS AS (a / 2.0) VIRTUAL, cut varchar(2) GENERATED ALWAYS AS (s || 'x') VIRTUAL);
CREATE TABLE since18_child (k int4range, during daterange, a int REFERENCES t NOT ENFORCED, FOREIGN KEY (k, PERIOD during) REFERENCES since18);
ALTER TABLE since18_child ADD NOT NULL a NOT VALID;
\endif
VACUUM ANALYZE t, l;
