-- Text that does not compress.
CREATE FUNCTION noise(length int) RETURNS text LANGUAGE sql
  AS $$ SELECT left(string_agg(md5(random()::text), ''), length) FROM generate_series(0, length / 32) $$;

CREATE TABLE accounts (id serial PRIMARY KEY, kind int, balance int, note text) WITH (fillfactor = 80);
CREATE INDEX accounts_kind ON accounts (kind);

-- Few keys fit a page, so that few rows make a tall tree.
CREATE TABLE tall (id int, key text);
CREATE INDEX tall_key ON tall (key);

CREATE TABLE repeats (id int, kind int, pad text);
CREATE INDEX repeats_kind ON repeats (kind, pad);

CREATE TABLE triples (pass int, key text);
CREATE INDEX triples_key ON triples (key) WITH (fillfactor = 100);

CREATE TABLE tagged (id int, pending int[], words text[]);
CREATE INDEX tagged_pending ON tagged USING gin (pending) WITH (gin_pending_list_limit = 64);
CREATE INDEX tagged_words ON tagged USING gin (words) WITH (fastupdate = off);

-- One key has a posting tree of several leaves.
CREATE TABLE crowd (id int, tags int[] DEFAULT '{1}');
CREATE INDEX crowd_tags ON crowd USING gin (tags);

CREATE TABLE readings (id int, label text) WITH (fillfactor = 10);
CREATE INDEX readings_label ON readings USING brin (id, label) WITH (pages_per_range = 1);

CREATE TABLE parts (id int, side int) PARTITION BY LIST (side);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);

CREATE TABLE loaded (id int PRIMARY KEY, note text DEFAULT 'copied');
CREATE TABLE rewritten (id int PRIMARY KEY, amount int);
CREATE TABLE journal (round int, what text);

CREATE TABLE hashed (id int);
CREATE INDEX hashed_id ON hashed USING hash (id);

CREATE UNLOGGED TABLE fleeting (id serial PRIMARY KEY);

-- An ON CONFLICT insertion always loses its race here: the first index inserts a
-- rival after the check for conflicts, and before the unique index is reached.
CREATE TABLE raced (id int, loses bool);
CREATE FUNCTION add_rival(int) RETURNS int LANGUAGE sql AS 'INSERT INTO public.raced VALUES ($1, false) RETURNING id';
CREATE FUNCTION race(id int, loses bool) RETURNS int IMMUTABLE LANGUAGE plpgsql
  AS 'BEGIN IF loses THEN RETURN public.add_rival(id); END IF; RETURN id; END';
CREATE INDEX raced_first ON raced (race(id, loses));
CREATE UNIQUE INDEX raced_id ON raced (id);
