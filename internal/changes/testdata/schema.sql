CREATE UNLOGGED TABLE audit (n bigserial, xid xid8, schema_name text, table_name text, operation text, old jsonb, new jsonb);
CREATE FUNCTION audited() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO public.audit (xid, schema_name, table_name, operation, old, new)
    VALUES (pg_current_xact_id(), TG_TABLE_SCHEMA, TG_TABLE_NAME, lower(TG_OP), to_jsonb(OLD), to_jsonb(NEW));
    RETURN NULL;
END $$;
CREATE PROCEDURE watch(t regclass) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE TRIGGER audited AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW EXECUTE FUNCTION audited()', t);
END $$;
-- Text that does not compress.
CREATE FUNCTION noise(seed int, bytes int) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg(md5(seed || ':' || i), '') FROM generate_series(1, bytes / 32) i);

CREATE TYPE mood AS ENUM ('calm', 'busy');
CREATE TYPE pair AS (a int, b text);
CREATE TABLE accounts (
    id int PRIMARY KEY, balance numeric(12, 2), kind int, note text, mood mood, pair pair, tags int[], seen timestamptz
) WITH (fillfactor = 70);
CREATE INDEX ON accounts (kind);
CREATE TABLE documents (id int PRIMARY KEY, revision int, body text, extra jsonb);
CREATE TABLE parts (id int, region int, label text) PARTITION BY LIST (region);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 (label text, gone int, region int, id int);
ALTER TABLE parts_1 DROP COLUMN gone;
ALTER TABLE parts ATTACH PARTITION parts_1 FOR VALUES IN (1);
CREATE SCHEMA side;
CREATE TABLE side.shifting (id int, amount int, body text);
-- An upsert always loses its race here: the first index inserts a rival after the check for conflicts.
CREATE TABLE raced (id int, loses bool);
CREATE FUNCTION add_rival(int) RETURNS int LANGUAGE sql AS 'INSERT INTO public.raced VALUES ($1, false) RETURNING id';
CREATE FUNCTION race(id int, loses bool) RETURNS int IMMUTABLE LANGUAGE plpgsql
AS 'BEGIN IF loses THEN RETURN public.add_rival(id); END IF; RETURN id; END';
CREATE INDEX ON raced (race(id, loses));
CREATE UNIQUE INDEX ON raced (id);

INSERT INTO accounts SELECT i, i * 1.5, i % 7, 'note ' || i, 'calm', (i, 'p')::pair, ARRAY[i, 1], '2026-01-01' FROM generate_series(1, 900) i;
INSERT INTO documents SELECT i, 0, noise(i, 3000 + i * 100), jsonb_build_object('long', repeat(noise(i, 2500), 9)) FROM generate_series(1, 45) i;
INSERT INTO parts SELECT i, i % 2, 'part ' || i FROM generate_series(1, 300) i;
INSERT INTO side.shifting SELECT i, i, CASE WHEN i % 20 = 0 THEN noise(i, 4000) END FROM generate_series(1, 150) i;
CALL watch('accounts');
CALL watch('documents');
CALL watch('parts');
CALL watch('raced');
CALL watch('side.shifting');
VACUUM FREEZE;
