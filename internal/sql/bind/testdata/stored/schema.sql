SELECT current_setting('server_version_num')::int >= 150000 AS v15, current_setting('server_version_num')::int >= 180000 AS v18 \gset

CREATE TYPE mood AS ENUM ('sad', 'fine', 'glad');
CREATE TYPE pair AS (gone int, a int, b text);
CREATE DOMAIN positive AS int NOT NULL CHECK (VALUE > 0);
CREATE DOMAIN short AS varchar(3) COLLATE "C" CHECK (VALUE <> 'no');
CREATE TABLE person (gone int, id int PRIMARY KEY, name varchar(20), boss int, mood mood, born date, tags text[], doc jsonb, pay numeric(8, 2));
INSERT INTO person SELECT 0, i, 'p' || i % 7, nullif(i / 2, 0), (enum_range(NULL::mood))[i % 4], date '2000-01-01' + i * 40,
  ARRAY['t' || i % 3, 'u'], jsonb_build_object('n', i, 'l', ARRAY[i, 1]), i * 10.5 FROM generate_series(1, 30) i;
CREATE TABLE sale (id int, person int, amount int, note text);
INSERT INTO sale SELECT i, i % 35, i * 7 % 23, CASE WHEN i % 3 = 0 THEN 'Note ' || i END FROM generate_series(1, 3000) i;
CREATE INDEX ON sale (id);
CREATE INDEX ON sale (person);
CREATE INDEX sale_note ON sale (lower(note)) WHERE amount IN (1, 2, 3);
CREATE TABLE edge (a int, b int, label text);
INSERT INTO edge VALUES (1, 2, 'x'), (1, 3, 'y'), (2, 3, NULL), (3, 1, 'z'), (3, 4, 'w'), (4, 4, NULL);
CREATE TABLE animal (id int, name text);
CREATE TABLE bird (wings int, name text, id int);
ALTER TABLE bird INHERIT animal;
CREATE TABLE owl () INHERITS (bird);
CREATE TYPE shape AS (sides int);
CREATE TABLE square OF shape;
INSERT INTO animal VALUES (1, 'cat');
INSERT INTO bird VALUES (2, 'hen', 2);
INSERT INTO owl VALUES (2, NULL, 3);
INSERT INTO square VALUES (4);
\if :v18
CREATE TABLE virtual (gone int, n int, s text, twice int GENERATED ALWAYS AS (n * 2), cut varchar(3) GENERATED ALWAYS AS (s)) PARTITION BY LIST (n);
ALTER TABLE virtual DROP gone;
CREATE TABLE virtual_rest PARTITION OF virtual DEFAULT;
INSERT INTO virtual VALUES (1, 'ab'), (2, 'long');
CREATE VIEW doubled AS SELECT twice, cut FROM virtual WHERE n = 1;
CREATE VIEW too_long AS SELECT cut FROM virtual;
\endif

-- Functions that are inlined, and some that must not be.
CREATE FUNCTION plus(a int, b int DEFAULT 2 * 5) RETURNS int LANGUAGE sql AS 'SELECT a + plus.b';
CREATE FUNCTION is_low(int) RETURNS bool LANGUAGE sql IMMUTABLE STRICT RETURN $1 < 4;
CREATE FUNCTION twice(float8) RETURNS float8 LANGUAGE sql AS 'SELECT $1 - $1';
CREATE FUNCTION or_zero(int) RETURNS int LANGUAGE sql STRICT AS 'SELECT coalesce($1, 0)';
CREATE FUNCTION first_of(int, int) RETURNS int LANGUAGE sql STRICT AS 'SELECT $1';
CREATE FUNCTION larger(anyelement, anyelement) RETURNS anyelement LANGUAGE sql AS 'SELECT CASE WHEN $1 > $2 THEN $1 ELSE $2 END';
CREATE FUNCTION before(text, text) RETURNS bool LANGUAGE sql RETURN $1 < $2;
CREATE FUNCTION cut(text) RETURNS varchar LANGUAGE sql AS 'SELECT $1::varchar(2)';
CREATE FUNCTION rounded(numeric) RETURNS int LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION checked(int) RETURNS positive LANGUAGE sql AS 'SELECT $1';
CREATE FUNCTION factorial_of(n int) RETURNS int LANGUAGE sql AS 'SELECT CASE WHEN n < 2 THEN 1 ELSE n * factorial_of(n - 1) END';
CREATE FUNCTION total(VARIADIC n int[]) RETURNS int LANGUAGE sql AS 'SELECT n[1] + coalesce(n[2], 0)';
CREATE FUNCTION greeting(person) RETURNS text LANGUAGE sql AS $$SELECT 'hello ' || $1.name$$;
CREATE FUNCTION described(animal) RETURNS text LANGUAGE sql AS 'SELECT $1.id || coalesce($1.name, ''?'')';
CREATE FUNCTION today() RETURNS date LANGUAGE sql STABLE AS 'SELECT current_date';
CREATE FUNCTION sales_of(who int) RETURNS SETOF sale LANGUAGE sql STABLE AS 'SELECT * FROM sale WHERE person = who';
CREATE FUNCTION best(who int, most int DEFAULT 2) RETURNS TABLE (id bigint, amount numeric) LANGUAGE sql STABLE
  BEGIN ATOMIC SELECT id, amount FROM sale WHERE person = who ORDER BY amount DESC, id LIMIT most; END;
CREATE FUNCTION upto(int) RETURNS SETOF int LANGUAGE sql STABLE AS 'SELECT g FROM generate_series(1, $1) g';
CREATE FUNCTION summed(int) RETURNS SETOF bigint LANGUAGE sql STABLE AS 'SELECT sum($1) FROM edge';
CREATE FUNCTION whole_edges() RETURNS SETOF edge LANGUAGE sql STABLE AS 'SELECT e FROM edge e';
CREATE FUNCTION anything(int) RETURNS SETOF record LANGUAGE sql STABLE AS 'SELECT a, label FROM edge WHERE b = $1';
CREATE FUNCTION elements(anyarray) RETURNS SETOF anyelement LANGUAGE sql IMMUTABLE AS 'SELECT x FROM unnest($1) x';

-- Names that say something else than the code does.
CREATE SCHEMA odd;
CREATE OPERATOR odd.= (leftarg = int, rightarg = int, function = int4gt);
CREATE OPERATOR odd.< (leftarg = int, rightarg = int, function = int4eq);
CREATE OPERATOR odd.~~ (leftarg = text, rightarg = text, function = textne);
CREATE OPERATOR odd.@> (leftarg = anyarray, rightarg = anyarray, function = arraycontained);
CREATE AGGREGATE odd.max(int) (sfunc = int4smaller, stype = int);
CREATE FUNCTION odd.starts_with(text, text) RETURNS bool LANGUAGE internal IMMUTABLE STRICT AS 'textne';
CREATE INDEX ON sale (note text_pattern_ops);
CREATE INDEX ON person USING gin (tags);
CREATE FUNCTION near(int, int) RETURNS bool LANGUAGE sql IMMUTABLE AS 'SELECT abs($1 - $2) <= 1';
CREATE OPERATOR ~= (leftarg = int, rightarg = int, function = near);
CREATE OPERATOR !!! (rightarg = int, function = factorial_of);
CREATE OPERATOR ## (rightarg = int, function = upto);
CREATE FUNCTION mood_number(mood) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT array_position(enum_range($1), $1)';
CREATE FUNCTION mood_of(bool) RETURNS mood LANGUAGE sql IMMUTABLE AS $$SELECT CASE WHEN $1 THEN 'glad'::mood ELSE 'sad' END$$;
CREATE CAST (mood AS int) WITH FUNCTION mood_number;
CREATE CAST (bool AS mood) WITH FUNCTION mood_of AS IMPLICIT;
CREATE CAST (mood AS json) WITH INOUT;
CREATE CAST (date AS pair) WITH INOUT;

CREATE VIEW plain AS SELECT id, name AS called, pay FROM person WHERE id > 3;
CREATE VIEW stacked (n, who) AS SELECT p.id, p FROM plain p WHERE pay < 200;
CREATE VIEW totals AS SELECT p.id, p.name, count(s.id), sum(amount) FROM person p LEFT JOIN sale s ON s.person = p.id GROUP BY p.id;
CREATE VIEW all_sales AS SELECT * FROM sale;
CREATE VIEW merged AS SELECT * FROM person FULL JOIN (SELECT person::bigint AS id, max(amount) FROM sale GROUP BY 1) s USING (id);
CREATE VIEW system_columns AS SELECT ctid, xmin, cmin, xmax, cmax, tableoid::regclass, id FROM animal;
CREATE VIEW whole_rows AS SELECT p, to_jsonb(p) AS doc, (p).name, p.greeting FROM person p;
CREATE VIEW rows_made AS SELECT ROW(0, id, name)::pair AS made, (ROW(0, id, name)::pair).b FROM person;
CREATE VIEW rows_spread AS SELECT u.a, u.b, u.ordinality FROM unnest(ARRAY[ROW(0, 1, 'x')::pair]) WITH ORDINALITY u;
CREATE VIEW ancestors AS SELECT b::animal AS one, described(b), ARRAY[b]::animal[] AS many FROM bird b;
CREATE VIEW domains AS SELECT id::positive, name::short, ARRAY[id]::positive[] AS ids FROM person;
CREATE VIEW bad_domain AS SELECT (id - 1)::positive FROM person;
CREATE VIEW calls AS SELECT plus(id), plus(b => 1, a => id) AS named, total(id, 2), larger(name, 'p3'), id ~= 5 AS near, mood::int, !!! (id % 5) AS f FROM person;
CREATE VIEW tops AS SELECT p.id AS person, b.* FROM person p, best(p.id) b;
CREATE VIEW declared AS SELECT * FROM anything(3) AS (n int, s text COLLATE "C");
CREATE VIEW side_by_side AS SELECT * FROM ROWS FROM (json_to_recordset('[{"a": 1}]') AS (a int), generate_series(1, 2), unnest(ARRAY[ROW(0, 1, 'x')::pair])) r (x, y);
CREATE VIEW sorted_using AS SELECT array_agg(name ORDER BY name USING ~>~, id USING <) FROM person;
CREATE VIEW tied AS SELECT amount FROM sale ORDER BY amount FETCH FIRST 2 ROWS WITH TIES;
CREATE VIEW sampled AS SELECT count(*) FROM sale TABLESAMPLE BERNOULLI (100);
CREATE VIEW partly AS SELECT id, pg_stat_get_backend_pid(id) AS pid FROM person WHERE id < 0;
CREATE RECURSIVE VIEW chain (id, depth) AS SELECT id, 0 FROM person WHERE boss IS NULL UNION ALL SELECT p.id, depth + 1 FROM person p JOIN chain ON boss = chain.id;
CREATE VIEW walked AS WITH RECURSIVE w AS (SELECT * FROM edge WHERE a = 1 UNION ALL SELECT e.* FROM edge e, w WHERE e.a = w.b)
  SEARCH BREADTH FIRST BY a, b SET seq CYCLE a, b SET looped TO 'y' DEFAULT 'n' USING path SELECT a, b, seq::text, looped, path::text FROM w;
CREATE MATERIALIZED VIEW kept AS TABLE totals;
CREATE VIEW over_kept AS SELECT max(sum) FROM kept;
CREATE VIEW nonzero WITH (security_barrier) AS SELECT * FROM sale WHERE amount::text || '' <> ALL (ARRAY['0', 'a', 'b']);
CREATE VIEW locked AS SELECT id FROM person FOR UPDATE;
CREATE VIEW endless AS SELECT 1 AS n;
CREATE VIEW endless_too AS TABLE endless;
CREATE OR REPLACE VIEW endless AS TABLE endless_too;

-- A view means the same after all that it names has changed.
CREATE TABLE old_name (a int, b int, c text);
INSERT INTO old_name VALUES (1, 2, 'x');
CREATE VIEW outlives AS SELECT a, x.b, o FROM old_name o JOIN (SELECT 1 AS a, 5 AS b) x USING (a);
CREATE VIEW widened AS SELECT 1 AS a;
CREATE VIEW over_widened AS SELECT w FROM widened w;
CREATE OR REPLACE VIEW widened AS SELECT 1 AS a, 2 AS b;
ALTER TABLE old_name RENAME a TO z;
ALTER TABLE old_name RENAME b TO a;
ALTER TABLE old_name ADD d int DEFAULT 7, DROP c;
ALTER TABLE old_name SET SCHEMA odd;
ALTER TABLE person DROP gone CASCADE;
ALTER TYPE pair DROP ATTRIBUTE gone CASCADE;
ALTER TYPE pair ADD ATTRIBUTE c date;

-- Policies apply to a view's owner.
CREATE ROLE clerk;
CREATE ROLE staff ROLE clerk;
CREATE TABLE secret AS SELECT id, person, amount FROM sale WHERE id < 100;
ALTER TABLE secret ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY;
CREATE POLICY few ON secret TO staff USING (id < 20);
CREATE POLICY known ON secret FOR SELECT USING (EXISTS (SELECT FROM edge WHERE a = secret.amount));
CREATE POLICY never_zero ON secret AS RESTRICTIVE USING (amount::text <> '0');
CREATE POLICY writes ON secret FOR UPDATE USING (true);
CREATE TABLE closed AS SELECT 1 AS n;
ALTER TABLE closed ENABLE ROW LEVEL SECURITY;
CREATE TABLE circular AS SELECT 1 AS n;
ALTER TABLE circular ENABLE ROW LEVEL SECURITY;
CREATE POLICY itself ON circular USING (n IN (SELECT n FROM circular));
CREATE FUNCTION secrets() RETURNS SETOF secret LANGUAGE sql STABLE AS 'TABLE secret';
CREATE VIEW as_root AS TABLE secret;
CREATE VIEW as_clerk AS SELECT s.*, s AS whole FROM secret s;
CREATE VIEW clerk_grouped AS SELECT id, amount, count(*) FROM secret GROUP BY id;
CREATE VIEW clerk_places AS SELECT ctid, tableoid::regclass FROM secret;
CREATE VIEW clerk_over_root AS TABLE as_root;
CREATE VIEW clerk_calls AS SELECT * FROM secrets();
CREATE VIEW clerk_closed AS TABLE closed;
CREATE VIEW clerk_circular AS TABLE circular;
CREATE VIEW as_invoker AS TABLE secret;
CREATE VIEW clerk_over_invoker AS TABLE as_invoker;
\if :v15
ALTER VIEW as_invoker SET (security_invoker);
\endif
CREATE ROLE boss NOINHERIT;
CREATE ROLE temp IN ROLE pg_read_all_data;
CREATE SEQUENCE counter;
GRANT clerk TO boss WITH ADMIN OPTION;
GRANT SELECT (name), UPDATE (id) ON person TO boss WITH GRANT OPTION;
GRANT UPDATE ON sale TO PUBLIC;
GRANT USAGE ON counter TO staff;
GRANT USAGE ON SCHEMA odd TO staff;
REVOKE USAGE ON TYPE mood FROM PUBLIC;
REVOKE EXECUTE ON FUNCTION today FROM PUBLIC;
ALTER DATABASE postgres OWNER TO boss;
GRANT SELECT ON ALL TABLES IN SCHEMA public TO clerk;
SELECT format('ALTER VIEW %I OWNER TO clerk', relname) FROM pg_class WHERE relname ~ '^(clerk_|as_clerk|as_invoker)' \gexec
ANALYZE;
