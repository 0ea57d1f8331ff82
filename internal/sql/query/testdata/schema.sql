CREATE TABLE a (id int PRIMARY KEY, k int, s smallint, t text, n numeric(6,1), v int[]);
INSERT INTO a SELECT i, nullif(i % 7, 3), nullif(i % 5, 0) * 8000, nullif(chr(97 + i % 4), 'd'), nullif(i % 6, 1) / 2.0,
	CASE WHEN i % 9 > 0 THEN array_fill(i % 3, ARRAY[i % 4]) END FROM generate_series(1, 40) i;
CREATE TABLE b (id bigint, k int2, s smallint, t varchar(5), n numeric, v int[]);
INSERT INTO b SELECT i % 25, nullif(i % 9, 8), i % 3, nullif(chr(97 + i % 5), 'a'), i % 4, ARRAY[i % 5, NULL] FROM generate_series(1, 30) i;
CREATE INDEX ON b (k);
CREATE TABLE c (id int, k bigint, s smallint, t name, n numeric, v int[]) PARTITION BY RANGE (id);
CREATE TABLE c1 PARTITION OF c FOR VALUES FROM (MINVALUE) TO (6);
CREATE TABLE c2 PARTITION OF c DEFAULT;
INSERT INTO c SELECT nullif(i, 9), i / 2, 32767 - i, chr(97 + i % 3), NULL, '{}' FROM generate_series(0, 14) i;
CREATE INDEX ON c (id);
CREATE TABLE d (id bigint UNIQUE, k int NOT NULL, s smallint NOT NULL, t text UNIQUE, UNIQUE (k, s));
INSERT INTO d SELECT CASE WHEN i % 5 > 0 THEN i END, i % 4, i / 4, CASE WHEN i % 3 > 0 THEN chr(96 + i) END FROM generate_series(1, 12) i;
CREATE TABLE nothing (LIKE a);

CREATE TABLE big (id int PRIMARY KEY, k int, t text, filler text);
INSERT INTO big SELECT i, nullif(i % 3000, 5), 'w' || i % 1000, repeat('x', 60) FROM generate_series(1, 30000) i;
CREATE INDEX ON big (k);
CREATE INDEX ON big (t);

CREATE TYPE pair AS (x int, y text);
CREATE TABLE pairs (id int, ps pair[], doc json);
INSERT INTO pairs VALUES (1, ARRAY[(1, 'a'), (2, NULL)]::pair[], '{"a": 1, "b": [2]}'), (2, NULL, '{}');
ALTER TABLE pairs ADD PRIMARY KEY (id);
CREATE TABLE virtual (id int, doubled int GENERATED ALWAYS AS (id * 2) VIRTUAL, label varchar(9) GENERATED ALWAYS AS (coalesce(id::text, 'none')) VIRTUAL);
INSERT INTO virtual VALUES (1), (NULL), (3);
CREATE VIEW mine AS SELECT 1 AS one;
CREATE INDEX negated ON big ((-id));
ANALYZE a, b, big;

CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE DOMAIN small AS positive NOT NULL CHECK (VALUE < 10);
CREATE DOMAIN code AS varchar(3) CHECK (VALUE ~ '^[a-c]');

CREATE INDEX zero_k ON big (id) WHERE k = 0;
CREATE TABLE tagged (id int, tags int[]);
INSERT INTO tagged SELECT i, ARRAY[i % 3, i % 500] FROM generate_series(1, 3000) i;
CREATE INDEX ON tagged (tags);
CREATE INDEX ON tagged USING gin (tags);
ANALYZE tagged;

CREATE EXTENSION citext;
CREATE TABLE thinned (id int PRIMARY KEY);
INSERT INTO thinned SELECT generate_series(1, 10);
DELETE FROM thinned WHERE id IN (3, 4);
-- Rewriting pg_class leaves its own count of pages too high.
SELECT format('CREATE TABLE filler%s ()', i) FROM generate_series(1, 200) i \gexec
ANALYZE pg_class;
SELECT format('DROP TABLE filler%s', i) FROM generate_series(1, 200) i \gexec
VACUUM FULL pg_class;

-- Constraints that some rows break, and keys under another equality.
CREATE TABLE unchecked (id int);
INSERT INTO unchecked VALUES (1), (NULL);
ALTER TABLE unchecked ADD CONSTRAINT later NOT NULL id NOT VALID;
CREATE TABLE elder (id int PRIMARY KEY);
CREATE TABLE heir () INHERITS (elder);
INSERT INTO elder VALUES (1), (2);
INSERT INTO heir VALUES (1);
CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TABLE words (word text UNIQUE, n numeric, twice int, digits text);
CREATE UNIQUE INDEX ON words (twice) WHERE n > 1;
INSERT INTO words VALUES ('a', 1.0, 1, '7'), ('A', 1.00, 1, 'seven'), ('a ', 2, 2, '8');
CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM words WHERE upper(lower(upper(word))) = word || '' IS FALSE;
