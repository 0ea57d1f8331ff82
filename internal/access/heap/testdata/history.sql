-- A trigger keeps each version that a committed statement ended. Nothing is pruned, since a transaction stays prepared.
BEGIN; SELECT pg_current_xact_id(); PREPARE TRANSACTION 'horizon';
CREATE TABLE items (id int PRIMARY KEY, v text, big text) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF items FOR VALUES FROM (MINVALUE) TO (1000) WITH (fillfactor = 50);
CREATE TABLE high PARTITION OF items DEFAULT;
CREATE TABLE ended (state text, relation oid, place tid, LIKE items);
CREATE FUNCTION keep() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  -- A row that moves to another partition fires the trigger for DELETE.
  INSERT INTO ended VALUES (CASE WHEN current_query() LIKE 'DELETE%' THEN 'deleted' ELSE 'updated' END, TG_RELID, OLD.ctid, OLD.id, OLD.v, OLD.big);
  RETURN NULL;
END $$;
CREATE TRIGGER keep AFTER UPDATE OR DELETE ON items FOR EACH ROW EXECUTE FUNCTION keep();
CREATE FUNCTION noise(n int, seed int) RETURNS text LANGUAGE sql AS
$$ SELECT string_agg(repeat(md5(seed || ':' || g), 1 + seed % 4), '' ORDER BY g) FROM generate_series(1, n) g $$;

INSERT INTO items SELECT g, 'v' || g, CASE WHEN g % 5 = 0 THEN noise(200, g) END FROM generate_series(1, 300) g;
UPDATE items SET v = 'hot' WHERE id % 3 = 0;
UPDATE items SET v = 'hotter' WHERE id % 6 = 0;
UPDATE items SET big = noise(150, -id % 4 + 8) WHERE id % 20 = 0;
UPDATE items SET id = id + 1000 WHERE id % 7 = 0;
DELETE FROM items WHERE id % 11 = 0;
SELECT count(*) FROM items;

-- A delete after an update that was rolled back, and what is rolled back in other ways.
BEGIN; UPDATE items SET v = 'never' WHERE id < 100; ROLLBACK;
DELETE FROM items WHERE id % 13 = 0;
BEGIN; DELETE FROM items WHERE id > 200; ROLLBACK;
BEGIN; INSERT INTO items VALUES (-1); DELETE FROM items WHERE id = -1; ROLLBACK;
BEGIN;
INSERT INTO items VALUES (-2, 'short-lived', noise(300, 2)), (-3, 'first', NULL);
DELETE FROM items WHERE id = -2;
UPDATE items SET v = 'second' WHERE id = -3;
SAVEPOINT a; INSERT INTO items VALUES (-4); DELETE FROM items WHERE id IN (-4, 1, 5); ROLLBACK TO a;
SAVEPOINT b; DELETE FROM items WHERE id IN (2, 10); RELEASE b;
COMMIT;

-- A subtransaction that changes a row which its parent has locked makes a multixact.
BEGIN;
SELECT FROM items WHERE id BETWEEN 40 AND 80 FOR KEY SHARE;
SAVEPOINT a; DELETE FROM items WHERE id BETWEEN 40 AND 50; RELEASE a;
SAVEPOINT b; UPDATE items SET v = 'multi' WHERE id BETWEEN 51 AND 60; RELEASE b;
SAVEPOINT c; DELETE FROM items WHERE id BETWEEN 61 AND 70; ROLLBACK TO c;
COMMIT;
SELECT FROM items WHERE id BETWEEN 100 AND 110 FOR UPDATE;
INSERT INTO items VALUES (4, 'upserted') ON CONFLICT (id) DO UPDATE SET v = excluded.v;
BEGIN; DELETE FROM items WHERE id = 8; INSERT INTO items VALUES (-5); PREPARE TRANSACTION 'in doubt';
BEGIN; DELETE FROM items WHERE id = 15; PREPARE TRANSACTION 'done'; COMMIT PREPARED 'done';
