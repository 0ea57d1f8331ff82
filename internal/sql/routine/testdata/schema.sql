CREATE TYPE mood AS ENUM ('sad', 'ok', 'happy');
CREATE TYPE pair AS (a int, b text);
CREATE TYPE nest AS (p pair, list int[]);
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN required AS text NOT NULL;
CREATE DOMAIN ordered_pair AS pair CHECK ((VALUE).a < 10);
CREATE TABLE item (id int PRIMARY KEY, gone int, name varchar(8), price numeric(6, 2), parent int, tags text[]);
ALTER TABLE item DROP gone;
INSERT INTO item SELECT i, 'n' || i, i * 1.25, nullif(i / 2, 0), ARRAY['t' || i % 3, 'u'] FROM generate_series(1, 3000) i;
INSERT INTO item VALUES (0, NULL, NULL, NULL, NULL);
CREATE INDEX ON item (parent);
CREATE TABLE journal (note text);
CREATE SCHEMA other;
CREATE TABLE other.item AS SELECT 77 AS id;
CREATE ROLE clerk;
CREATE TABLE secret AS SELECT i AS id FROM generate_series(1, 10) i;
ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON secret USING (id < 4);
GRANT SELECT ON secret TO clerk;
ANALYZE;

-- SQL. A SET clause or a second statement keeps a function from being inlined.
CREATE FUNCTION add(a int, b int DEFAULT 10) RETURNS int LANGUAGE sql IMMUTABLE SET enable_tidscan = on AS 'SELECT a + $2';
CREATE FUNCTION name_of(id int) RETURNS text LANGUAGE sql STABLE STRICT AS 'SELECT name FROM item WHERE id = name_of.id';
CREATE FUNCTION shadowed(id int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM item WHERE id = id';
CREATE FUNCTION children(int) RETURNS SETOF item LANGUAGE sql AS 'SELECT * FROM item WHERE parent = $1 ORDER BY id';
CREATE FUNCTION whole_children(int) RETURNS SETOF item LANGUAGE sql AS 'SELECT item FROM item WHERE parent = $1 ORDER BY id DESC';
CREATE FUNCTION item_of(int) RETURNS item LANGUAGE sql AS 'SELECT * FROM item WHERE id = $1';
CREATE FUNCTION totals(top int) RETURNS TABLE (bucket int, total float8) LANGUAGE sql AS 'SELECT id % 3, sum(price) FROM item WHERE id <= top GROUP BY 1 ORDER BY 1';
CREATE FUNCTION split(n int, OUT half int, OUT rest text) LANGUAGE sql AS 'SELECT n / 2, n % 2';
CREATE FUNCTION both_of(anyelement, OUT one anyelement, OUT two anyarray) LANGUAGE sql AS 'SELECT $1, ARRAY[$1, $1]';
CREATE FUNCTION least_of(VARIADIC list anyarray) RETURNS anyelement LANGUAGE sql AS 'SELECT min(x) FROM unnest(list) x';
CREATE FUNCTION or_one(x anyelement DEFAULT 1, y int DEFAULT 2) RETURNS anyarray LANGUAGE sql AS 'SELECT 1; SELECT array_fill(x, ARRAY[y])';
CREATE FUNCTION fact(n int) RETURNS numeric LANGUAGE sql IMMUTABLE AS 'SELECT CASE WHEN n < 2 THEN 1 ELSE n * fact(n - 1) END';
CREATE FUNCTION height(n int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT 1 + coalesce(height(id * 2), 0) FROM item WHERE id = n';
CREATE FUNCTION open_record(int) RETURNS SETOF record LANGUAGE sql AS 'SELECT id, name FROM item WHERE id < $1 ORDER BY 1';
CREATE FUNCTION second(p pair) RETURNS text LANGUAGE sql AS 'SELECT 1; SELECT p.b || $1.a';
CREATE FUNCTION checked(int) RETURNS positive LANGUAGE sql AS 'SELECT 1; SELECT $1';
CREATE FUNCTION nothing() RETURNS void LANGUAGE sql AS 'SELECT 1; SELECT 2';
CREATE FUNCTION atomic_count(n int) RETURNS bigint BEGIN ATOMIC SELECT 1; SELECT count(*) FROM item WHERE id < n; END;
CREATE FUNCTION before(a text, b text) RETURNS bool LANGUAGE sql AS 'SELECT 1; SELECT a < b';
CREATE FUNCTION same(anyelement) RETURNS int LANGUAGE sql AS 'SELECT 1; SELECT $1';
CREATE FUNCTION elsewhere() RETURNS int LANGUAGE sql SET search_path = other AS 'SELECT max(id) FROM item';
CREATE FUNCTION in_tokyo(timestamptz) RETURNS text LANGUAGE sql SET timezone = 'Asia/Tokyo' SET app.flag = 'x' AS $$SELECT $1 || current_setting('app.flag')$$;
CREATE FUNCTION as_clerk() RETURNS text LANGUAGE sql SECURITY DEFINER AS 'SELECT current_user || count(*)::text || (session_user = current_user) FROM secret';
ALTER FUNCTION as_clerk OWNER TO clerk;
CREATE FUNCTION lazy_ratio(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN id > 5000 THEN 1 / n ELSE 7 END FROM item WHERE id = 1';
CREATE FUNCTION write_sql() RETURNS void LANGUAGE sql AS $$INSERT INTO journal VALUES ('x')$$;

-- PL/pgSQL: variables and control.
CREATE FUNCTION fib(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN IF n < 2 THEN RETURN n; END IF; RETURN fib(n - 1) + fib(n - 2); END $$;
CREATE FUNCTION deep(n int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN CASE WHEN n = 0 THEN 0 ELSE 1 + deep(n - 1) END; END $$;
CREATE FUNCTION grade(n numeric) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  CASE n WHEN 1, 2 THEN RETURN 'low'; WHEN 3 THEN RETURN 3; ELSE NULL; END CASE;
  CASE n::text WHEN '4' THEN RETURN 'four'; ELSE NULL; END CASE;
  CASE WHEN n > 10 THEN RETURN 'high'; WHEN n IS NULL THEN RETURN NULL; END CASE;
END $$;
CREATE FUNCTION loops(n int) RETURNS text LANGUAGE plpgsql AS $$
<<top>> DECLARE s text := ''; i int := 100;
BEGIN
  <<outer_loop>> FOR i IN REVERSE n..1 BY 2 LOOP
    FOR j IN 1..i LOOP
      CONTINUE outer_loop WHEN j = 3; EXIT outer_loop WHEN i = 2; CONTINUE WHEN j = 1;
      s := s || i || ':' || j || ':' || top.i || ' '; j := 50;
    END LOOP;
  END LOOP;
  s := s || found;
  WHILE i > 97 LOOP i := i - 1; s := s || i; END LOOP;
  <<part>> DECLARE s int := 5; BEGIN LOOP top.s := top.s || s; EXIT part; END LOOP; top.s := 'never'; END;
  FOR k IN 2147483646..2147483647 LOOP s := s || k; END LOOP;
  RETURN s;
END $$;
CREATE FUNCTION bounds(a int, b int, c int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN FOR i IN a..b BY c LOOP RETURN i; END LOOP; END $$;
CREATE FUNCTION casts(t text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE n numeric(5, 2) := t; i int := n; v varchar(4) := t; b bool := 't'; d date := '2020-02-03'; m mood := 'ok'; p item.price%TYPE := 1.005; q n%TYPE := 2.555;
  r item%ROWTYPE; x ALIAS FOR $1; c text COLLATE "C" := 'B';
BEGIN RETURN concat_ws('|', n, i, v, b, d + 1, m, p, q, r, r IS NULL, r.id, x, c < 'a', pg_typeof(q)); END $$;
CREATE FUNCTION domains(n int, t text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE p positive := n; r required := t; o ordered_pair; k int NOT NULL := n;
BEGIN o.a := n; o.b := t; RETURN p || r || o::text; END $$;
CREATE FUNCTION no_default() RETURNS int LANGUAGE plpgsql AS $$ DECLARE r required; BEGIN RETURN 1; END $$;
CREATE FUNCTION outs(INOUT n int, OUT twice bigint, t text, OUT p pair) LANGUAGE plpgsql AS $$ BEGIN twice := n * 2; n := n + 1; p.b := t; END $$;
CREATE FUNCTION doubled(x anyelement) RETURNS anyelement LANGUAGE plpgsql AS $$ DECLARE y x%TYPE := x; r ALIAS FOR $0; BEGIN r := x + y; RETURN r; END $$;
CREATE FUNCTION ends(a anyarray, OUT first anyelement, OUT last anyelement) LANGUAGE plpgsql AS $$ BEGIN first := a[1]; last := a[cardinality(a)]; END $$;
CREATE FUNCTION field_of(r record) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN r.name; END $$;
CREATE FUNCTION quiet() RETURNS void LANGUAGE plpgsql AS $$ BEGIN PERFORM 1; END $$;
CREATE FUNCTION make_pair(n int) RETURNS pair LANGUAGE plpgsql AS $$
BEGIN
  IF n = 0 THEN RETURN NULL; ELSIF n = 1 THEN RETURN ROW(1, 'x'::text); ELSIF n = 2 THEN RETURN ROW(1, 2);
  ELSIF n = 3 THEN RETURN 5; ELSIF n = 4 THEN RETURN ROW(1); ELSIF n = 5 THEN RETURN (1, 'x'); END IF;
END $$;
CREATE FUNCTION any_row() RETURNS record LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN SELECT 1 AS a, 'b'::text AS b INTO r; RETURN r; END $$;

-- Arrays and records.
CREATE FUNCTION arrays(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE a int[]; b text[] := '{}'; c int[] := '{{1,2},{3,4}}'; d int2[] := '{1}'; kept int[]; v nest; ps pair[]; w varchar(2)[];
BEGIN
  FOR i IN 1..n LOOP a[i] := i; b := b || repeat('x', i % 7); d := array_append(d, i::int2); IF i = 3 THEN kept := a; END IF; END LOOP;
  a[2] := a[1] + 40; d[2] := 9; b[1] := 'longer'; c[2][1] := 0; kept[6] := 6; kept[-1] := NULL; d := d || NULL::int2; d := d || 5::int2;
  v.p.b := 'deep'; v.list[3] := 3; ps[2].a := 1; ps[2].b := 'z'; w[1] := 'ab ';
  RETURN concat_ws('|', a, b, c, d, kept, v, ps, w);
END $$;
CREATE FUNCTION poke(a int[], i int, j int) RETURNS int[] LANGUAGE plpgsql AS $$ BEGIN IF j IS NULL THEN a[i] := 0; ELSE a[i][j] := 0; END IF; RETURN a; END $$;
CREATE FUNCTION poke_slice() RETURNS int[] LANGUAGE plpgsql AS $$ DECLARE a int[]; BEGIN a[1:2] := '{1,2}'; RETURN a; END $$;
CREATE FUNCTION each_of(a int[], how int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE s text := ''; x int; part int[]; y text; p pair;
BEGIN
  IF how = 0 THEN FOREACH x IN ARRAY a LOOP s := concat(s, x, ','); a := NULL; END LOOP;
  ELSIF how = 1 THEN FOREACH part SLICE 1 IN ARRAY a LOOP s := s || part::text; END LOOP;
  ELSIF how = 2 THEN FOREACH part IN ARRAY a LOOP END LOOP;
  ELSE FOREACH x, y IN ARRAY ARRAY[(1, 'a'), (2, 'b')]::pair[] LOOP s := s || x || y; END LOOP;
    FOREACH p IN ARRAY ARRAY[(3, 'c'), NULL]::pair[] LOOP s := concat(s, p.b); END LOOP;
  END IF;
  RETURN s || found;
END $$;
CREATE FUNCTION records(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE r record; p pair; i item; a int; b text; s text;
BEGIN
  IF n = 1 THEN RETURN r.id; END IF;
  s := r IS NULL;
  SELECT * INTO r FROM item WHERE id = n; s := concat(s, r, found);
  r.name := 'other'; s := concat(s, r.name, to_json(r));
  SELECT '5', 6, 7 INTO p; SELECT 8 INTO a, b; s := concat(s, p, a, b);
  SELECT 1, 2 INTO a, b; SELECT b, a INTO a, b; s := concat(s, a, b);
  SELECT * INTO i FROM item WHERE id = n; p := i; r := p; s := concat(s, i, p, r.b, (SELECT ROW(i.*)));
  IF n = 3 THEN RETURN r.missing; END IF;
  RETURN s;
END $$;

-- Queries.
CREATE FUNCTION price_of(n int) RETURNS numeric LANGUAGE plpgsql STABLE AS $$
DECLARE p numeric; BEGIN SELECT price INTO p FROM item WHERE id = n; IF NOT found THEN RETURN -1; END IF; RETURN p; END $$;
CREATE FUNCTION shapes(n int, t text) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN concat_ws('|', (SELECT count(*) FROM item WHERE parent = n), EXISTS (SELECT FROM item WHERE name = t AND id < 40),
    (WITH w AS MATERIALIZED (SELECT id FROM item WHERE id BETWEEN n AND n + 2) SELECT sum(x.id * y.id) FROM w x, w y),
    ARRAY(SELECT g FROM generate_series(1, n % 4) g), n IN (SELECT parent FROM item WHERE id = n * 2 + n % 3),
    (SELECT string_agg(c.name, ',' ORDER BY c.id) FROM item p JOIN item c ON c.parent = p.id WHERE p.id = n),
    ARRAY(SELECT id FROM item WHERE id > n ORDER BY id LIMIT n % 3 OFFSET n % 2),
    (WITH RECURSIVE up AS (SELECT n AS id UNION ALL SELECT parent FROM item JOIN up USING (id)) SELECT count(*) FROM up),
    (SELECT max(r) FROM (SELECT rank() OVER (ORDER BY x % (n + 1)) r FROM (VALUES (1), (2), (n)) v (x)) q),
    ARRAY(SELECT DISTINCT x FROM (SELECT n % 5 UNION SELECT 2 EXCEPT SELECT n % 3) q (x) ORDER BY 1));
END $$;
CREATE FUNCTION only_child(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE r item; BEGIN SELECT * INTO STRICT r FROM item WHERE parent = n; RETURN r.name;
EXCEPTION WHEN no_data_found THEN RETURN 'none: ' || sqlerrm; WHEN too_many_rows THEN RETURN sqlstate || sqlerrm; END $$;
CREATE FUNCTION ambiguous(id int) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN (SELECT max(id) FROM item); END $$;
CREATE FUNCTION unambiguous(id int) RETURNS int LANGUAGE plpgsql AS $$ #variable_conflict use_variable
BEGIN RETURN (SELECT max(id) FROM item); END $$;
CREATE FUNCTION odd_queries(n int) RETURNS int LANGUAGE plpgsql AS $$
DECLARE x int;
BEGIN
  IF n = 1 THEN SELECT 1; ELSIF n = 2 THEN x := id FROM item; ELSIF n = 3 THEN x := id FROM item WHERE id = 9;
  ELSIF n = 4 THEN SELECT 10 / (3 - id) INTO x FROM item; ELSIF n = 5 THEN COMMIT; END IF;
  RETURN x;
END $$;
CREATE FUNCTION walk(top int) RETURNS SETOF item LANGUAGE plpgsql AS $$
DECLARE r record; i item;
BEGIN
  FOR r IN SELECT id FROM item WHERE parent = top ORDER BY id LOOP
    SELECT * INTO i FROM item WHERE id = r.id; RETURN NEXT i; RETURN QUERY SELECT * FROM walk(r.id);
  END LOOP;
  IF top = 0 THEN RETURN NEXT NULL; END IF;
END $$;
CREATE FUNCTION report(top int) RETURNS TABLE (n int, label text) LANGUAGE plpgsql AS $$
DECLARE c bigint;
BEGIN
  FOR n, label IN SELECT id, name FROM item WHERE id <= top ORDER BY id LOOP RETURN NEXT; END LOOP;
  RETURN QUERY SELECT id, name::text FROM item WHERE id < top ORDER BY id DESC;
  GET DIAGNOSTICS c = ROW_COUNT; label := concat(c, found); RETURN NEXT;
  IF top = 7 THEN RETURN QUERY SELECT id, name FROM item; END IF;
  RETURN; RETURN NEXT;
END $$;
CREATE FUNCTION numbers(n int) RETURNS SETOF text LANGUAGE plpgsql AS $$ BEGIN FOR i IN 1..n LOOP RETURN NEXT i; END LOOP; RETURN QUERY VALUES ('end'); END $$;
CREATE FUNCTION dynamic(q text, arg anyelement) RETURNS text LANGUAGE plpgsql AS $$
DECLARE r record; c int; BEGIN EXECUTE q INTO r USING arg, 'two'; GET DIAGNOSTICS c := ROW_COUNT; RETURN concat(r, c, found); END $$;
CREATE FUNCTION rows_of(t regclass) RETURNS SETOF record LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  RETURN QUERY EXECUTE format('SELECT id FROM %s WHERE id > $1 ORDER BY 1 LIMIT 2', t) USING 5;
  FOR r IN EXECUTE 'SELECT max(id) FROM ' || t LOOP RETURN NEXT r; END LOOP;
END $$;
CREATE FUNCTION cursors(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE c SCROLL CURSOR (low int, high int) FOR SELECT id, name FROM item WHERE id BETWEEN low AND high ORDER BY id;
  u refcursor; r record; x int; s text := ''; k int;
BEGIN
  FOR i IN c(high := 3, low := 2) LOOP s := s || i.name; END LOOP;
  OPEN c(1, n);
  FETCH c INTO r; s := concat(s, r); FETCH LAST FROM c INTO r; s := concat(s, r); FETCH PRIOR FROM c INTO r; s := concat(s, r);
  FETCH ABSOLUTE 2 FROM c INTO r; s := concat(s, r); FETCH RELATIVE -5 FROM c INTO r; s := concat(s, r, found);
  MOVE FORWARD 2 IN c; s := s || next_from(c); MOVE FORWARD ALL IN c; GET DIAGNOSTICS k = ROW_COUNT; s := concat(s, k);
  LOOP FETCH BACKWARD FROM c INTO x; EXIT WHEN NOT found; k := (k * 3 + x) % 9973; END LOOP;
  CLOSE c;
  OPEN u NO SCROLL FOR EXECUTE 'SELECT $1' USING n; FETCH u INTO x;
  IF n = 4 THEN FETCH PRIOR FROM u INTO x; ELSIF n = 5 THEN OPEN u FOR SELECT 1; ELSIF n = 6 THEN CLOSE u; FETCH u INTO x; END IF;
  RETURN concat(s, '|', k, '|', x);
END $$;
CREATE FUNCTION next_from(c refcursor) RETURNS text LANGUAGE plpgsql AS $$ DECLARE r record; BEGIN FETCH c INTO r; RETURN r; END $$;
CREATE FUNCTION give_cursor() RETURNS refcursor LANGUAGE plpgsql AS $$ DECLARE c refcursor; BEGIN OPEN c FOR SELECT 1; RETURN c; END $$;

-- Errors.
CREATE FUNCTION raises(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  CASE n WHEN 1 THEN RAISE 'plain % and %%%', n, NULL;
  WHEN 2 THEN RAISE division_by_zero USING DETAIL = 'd', HINT = 'h';
  WHEN 3 THEN RAISE SQLSTATE 'AB123';
  WHEN 4 THEN RAISE USING ERRCODE = 'feature_not_supported', MESSAGE = ARRAY[n], COLUMN = 'c', TABLE = 't', SCHEMA = 's', CONSTRAINT = 'k', DATATYPE = 'y';
  WHEN 5 THEN RAISE;
  WHEN 6 THEN ASSERT n = 0, 'asserted';
  WHEN 7 THEN RAISE 'x' USING MESSAGE = 'y';
  WHEN 8 THEN RAISE USING HINT = NULL;
  WHEN 9 THEN RETURN n / 0;
  WHEN 10 THEN RAISE NOTICE 'note %', n; RAISE WARNING 'warned'; RAISE DEBUG 'hidden'; RAISE INFO 'told';
  END CASE;
  RETURN 0;
END $$;
CREATE FUNCTION caught(n int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE m text; d text; h text; c text; t text; s text; k text; y text; progress int := 0;
BEGIN
  BEGIN progress := 1; PERFORM raises(n); EXCEPTION WHEN data_exception THEN progress := 2; RAISE; END;
  RETURN 'none';
EXCEPTION WHEN OTHERS THEN
  GET STACKED DIAGNOSTICS m = MESSAGE_TEXT, d = PG_EXCEPTION_DETAIL, h = PG_EXCEPTION_HINT, c = COLUMN_NAME, t = TABLE_NAME, s = SCHEMA_NAME,
    k = CONSTRAINT_NAME, y = PG_DATATYPE_NAME;
  RETURN concat_ws('|', progress, sqlstate, sqlerrm, m, d, h, c, t, s, k, y);
END $$;
CREATE FUNCTION to_int(t text) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN RETURN t::int; EXCEPTION WHEN invalid_text_representation OR SQLSTATE '22003' THEN RETURN NULL; END $$;
CREATE FUNCTION late_cast(t text) RETURNS int LANGUAGE plpgsql AS $$ BEGIN RETURN t; EXCEPTION WHEN OTHERS THEN RETURN 0; END $$;
CREATE FUNCTION inverse(n int) RETURNS int LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT 100 / (id % 4) FROM item WHERE id = n); EXCEPTION WHEN division_by_zero THEN RETURN -1; END $$;
CREATE FUNCTION attempt(q text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE m text; BEGIN EXECUTE q; RETURN 'done'; EXCEPTION WHEN OTHERS OR query_canceled THEN m := sqlerrm; RAISE DEBUG '%', m; RETURN sqlstate; END $$;
CREATE FUNCTION message_of(q text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE m text; BEGIN EXECUTE q; EXCEPTION WHEN OTHERS THEN m := '> ' || sqlerrm; RETURN m; END $$;
CREATE FUNCTION rethrown(q text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN EXECUTE q; EXCEPTION WHEN OTHERS THEN RAISE 'again: %', sqlerrm; END $$;
CREATE FUNCTION write_plpgsql(really bool) RETURNS int LANGUAGE plpgsql AS $$
BEGIN IF really THEN UPDATE journal SET note = 'y'; END IF; RETURN 1; EXCEPTION WHEN OTHERS THEN RETURN 2; END $$;
CREATE FUNCTION spin() RETURNS int LANGUAGE plpgsql AS $$ BEGIN LOOP END LOOP; END $$;
CREATE FUNCTION hoard() RETURNS int LANGUAGE plpgsql AS $$ DECLARE s text := 'x'; BEGIN LOOP s := s || s; END LOOP; END $$;
CREATE FUNCTION on_change() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RETURN new; END $$;
CREATE LANGUAGE dialect HANDLER plpgsql_call_handler;
CREATE FUNCTION foreign_tongue() RETURNS int LANGUAGE dialect AS $$ BEGIN RETURN 1; END $$;

-- Aggregates.
CREATE FUNCTION join_step(state text, next text, separator text) RETURNS text LANGUAGE plpgsql AS $$ BEGIN RETURN concat_ws(separator, state, next); END $$;
CREATE AGGREGATE joined(text, text) (SFUNC = join_step, STYPE = text);
CREATE FUNCTION keep_first(anyelement, anyelement) RETURNS anyelement LANGUAGE sql STRICT AS 'SELECT $1';
CREATE AGGREGATE first(anyelement) (SFUNC = keep_first, STYPE = anyelement);
CREATE FUNCTION middle(numeric[]) RETURNS numeric LANGUAGE sql AS
  'SELECT avg(x) FROM (SELECT x FROM unnest($1) x ORDER BY 1 LIMIT 2 - cardinality($1) % 2 OFFSET greatest(ceil(cardinality($1) / 2.0) - 1, 0)) q';
CREATE AGGREGATE median(numeric) (SFUNC = array_append, STYPE = numeric[], FINALFUNC = middle, INITCOND = '{}');
CREATE FUNCTION tally(s pair, n int) RETURNS pair LANGUAGE plpgsql STRICT AS $$ BEGIN s.a := s.a + n; s.b := right(s.b || n, 9); RETURN s; END $$;
CREATE AGGREGATE tallied(int) (SFUNC = tally, STYPE = pair, INITCOND = '(0,"")');
CREATE VIEW ranked AS SELECT dense_rank(3.5, 'n7') WITHIN GROUP (ORDER BY parent, name DESC), median(price) FROM item;
CREATE COLLATION english (locale = 'en_US.UTF-8');

-- Integers at the edges of their types, and records that are read both by field and whole.
CREATE FUNCTION at_the_edges(a bigint, b bigint) RETURNS text LANGUAGE plpgsql AS $$
DECLARE narrow int2; whole int4; wide int8; told text := '';
BEGIN
  FOR step IN 1..12 LOOP
    BEGIN
      CASE step % 6
        WHEN 0 THEN wide := a + b - 1;
        WHEN 1 THEN wide := a * b;
        WHEN 2 THEN wide := a / b + a % b;
        WHEN 3 THEN whole := a; whole := whole * 2 - b::int;
        WHEN 4 THEN narrow := a; narrow := narrow + narrow;
        ELSE IF b <> 0 AND a / b > 1 OR a = b THEN wide := 1; ELSE wide := NULL; END IF;
      END CASE;
      told := concat_ws(' ', told, narrow, whole, wide);
    EXCEPTION WHEN OTHERS THEN told := told || ' ' || SQLSTATE;
    END;
  END LOOP;
  RETURN told;
END $$;
CREATE FUNCTION by_field_and_whole(last int) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE r record; before record; names text[] := '{start}';
BEGIN
  FOR r IN SELECT n, nullif(n % 5, 0) / 2.0 AS half, repeat('x', CASE WHEN n = 9 THEN 9000 ELSE n % 4 END) AS pad FROM generate_series(1, 2100) n LOOP
    EXIT WHEN r.n = last;
    CONTINUE WHEN r.half > 1.2 OR r.n > 20 AND r.n < 2090;
    IF r.n % 3 = 0 THEN r.pad := 'changed'; ELSIF r.n % 3 = 1 THEN before := r; END IF;
    names := names || left(r.pad, 3);
    RETURN NEXT concat_ws('/', r.n, r.half, md5(r::text), (SELECT r.n + 1), before.n, before.pad);
  END LOOP;
  RETURN NEXT r::text || names::text;
END $$;
-- The field's bytes belong to the loop's query, which ends before the caller reads them.
CREATE FUNCTION field_from_loop(wanted int) RETURNS text LANGUAGE plpgsql AS $$
DECLARE r record;
BEGIN
  FOR r IN EXECUTE 'SELECT n, repeat(md5(n::text), 3) AS digest FROM generate_series(1, 50) n ORDER BY 2' LOOP
    IF r.n = wanted THEN RETURN r.digest; END IF;
  END LOOP;
  FOR r IN SELECT n, md5(n::text) AS digest FROM generate_series(wanted, 3000) n LOOP
    RETURN r.digest;
  END LOOP;
END $$;
