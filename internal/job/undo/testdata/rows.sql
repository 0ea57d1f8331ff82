-- case later_writes
CREATE TABLE t (id int PRIMARY KEY, a int, b text, c numeric);
INSERT INTO t SELECT i, i, 'row ' || i, i / 4.0 FROM generate_series(1, 9) i;
-- bad
UPDATE t SET a = 0 WHERE id <= 3;
UPDATE t SET c = round(c, 20), a = a + 1 WHERE id IN (3, 4);
UPDATE t SET b = NULL WHERE id = 5;
DELETE FROM t WHERE id IN (6, 4);
INSERT INTO t VALUES (20, 1, 'new', 1), (21, 1, 'gone', 1), (22, 1, 'deleted later', 1);
DELETE FROM t WHERE id = 21;
SAVEPOINT s; DELETE FROM t; ROLLBACK TO s;
SAVEPOINT s; UPDATE t SET b = 'kept' WHERE id = 9; RELEASE s;
-- good
UPDATE t SET b = 'later' WHERE id IN (1, 7);
DELETE FROM t WHERE id IN (8, 22);
INSERT INTO t VALUES (30);

-- case cascades
CREATE TABLE customers (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, orders int NOT NULL DEFAULT 0);
CREATE TABLE orders (id serial PRIMARY KEY, customer int REFERENCES customers, net numeric, gross numeric GENERATED ALWAYS AS (net * 2) STORED);
CREATE TABLE items (order_id int REFERENCES orders ON DELETE CASCADE ON UPDATE CASCADE, line int, note text, PRIMARY KEY (order_id, line));
CREATE TABLE tickets (id int PRIMARY KEY, order_id int REFERENCES orders ON DELETE SET NULL);
CREATE TABLE audit (what text);
CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
  UPDATE customers SET orders = orders + CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END WHERE id = coalesce(NEW.customer, OLD.customer);
  INSERT INTO audit VALUES (TG_OP);
  RETURN NULL; END$$;
CREATE TRIGGER counted AFTER INSERT OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION counted();
ALTER TABLE orders ENABLE ALWAYS TRIGGER counted;
INSERT INTO customers SELECT FROM generate_series(1, 3);
INSERT INTO orders (customer, net) SELECT 1 + i % 3, i FROM generate_series(1, 9) i;
INSERT INTO items SELECT id, line FROM orders, generate_series(1, 2) line;
INSERT INTO tickets VALUES (1, 3), (2, 4);
-- bad
DELETE FROM orders WHERE customer = 1;
DELETE FROM customers WHERE id = 1;
UPDATE orders SET id = 100, net = 0 WHERE id = 2;
-- good
UPDATE items SET note = 'later' WHERE line = 1 AND order_id IN (2, 100);

-- case fired
GRANT ALL ON SCHEMA fired TO clerk;
SET ROLE clerk;
CREATE TABLE items (order_id int, line int, PRIMARY KEY (order_id, line));
CREATE TABLE customers (id int PRIMARY KEY, email text UNIQUE, orders int NOT NULL DEFAULT 0, boss int REFERENCES customers);
CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers ON DELETE CASCADE);
ALTER TABLE items ADD FOREIGN KEY (order_id) REFERENCES orders ON DELETE CASCADE ON UPDATE CASCADE;
CREATE FUNCTION counted() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
  UPDATE customers SET orders = orders + CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END WHERE id = coalesce(NEW.customer, OLD.customer);
  RETURN NULL; END$$;
CREATE TRIGGER counted AFTER INSERT OR DELETE ON orders FOR EACH ROW EXECUTE FUNCTION counted();
INSERT INTO customers VALUES (1, 'a'), (2, 'b'), (3, 'c');
INSERT INTO orders SELECT i, 1 + i % 3 FROM generate_series(1, 9) i;
INSERT INTO items SELECT id, line FROM orders, generate_series(1, 2) line;
RESET ROLE;
-- bad
DELETE FROM customers WHERE id = 1;
INSERT INTO customers VALUES (4, 'a', 0, NULL), (5, 'e', 0, 4), (6, 'f', 0, 6);
INSERT INTO orders VALUES (20, 4), (21, 2);
INSERT INTO items VALUES (20, 1);
UPDATE orders SET id = 30, customer = 5 WHERE id = 2;
DELETE FROM orders WHERE id = 5;
-- fire clerk

-- case fired_spares_later_children
CREATE TABLE parents (id int PRIMARY KEY);
CREATE TABLE children (id int PRIMARY KEY, parent int REFERENCES parents ON DELETE CASCADE);
-- bad
INSERT INTO parents VALUES (1), (2);
-- twin
INSERT INTO parents VALUES (1);
-- good
INSERT INTO children VALUES (1, 1);
-- fire
-- policy skip
-- conflict (id)=(1)|other rows refer to it

-- case skipped
CREATE TABLE t (id int PRIMARY KEY, a int, b int, email text UNIQUE);
INSERT INTO t SELECT i, i, i, 'e' || i FROM generate_series(1, 8) i;
-- bad
UPDATE t SET a = 0, b = 0 WHERE id <= 3;
DELETE FROM t WHERE id IN (4, 5, 6);
INSERT INTO t VALUES (10, 0, 0), (11, 0, 0);
UPDATE t SET email = NULL WHERE id = 7;
-- twin
DELETE FROM t WHERE id IN (4, 5);
INSERT INTO t VALUES (10, 0, 0);
UPDATE t SET email = NULL WHERE id = 7;
-- good
UPDATE t SET a = 50 WHERE id IN (1, 10);
DELETE FROM t WHERE id = 2;
INSERT INTO t VALUES (4, 44, 4, 'e4'), (12, 0, 0, 'e5'), (13, 0, 0, 'e7');
-- policy skip
-- conflict (id)=(4)|its key was used again, with other values in: a
-- conflict (id)=(5)|duplicate key value
-- conflict (id)=(10)|changed since: a
-- conflict (id)=(1)|changed since: a
-- conflict (id)=(2)|deleted since
-- conflict (id)=(7)|duplicate key value

-- case overwritten
CREATE TABLE t (id int PRIMARY KEY, a int, b int);
INSERT INTO t SELECT i, i, i FROM generate_series(1, 5) i;
-- bad
UPDATE t SET a = 0 WHERE id <= 3;
DELETE FROM t WHERE id = 4;
INSERT INTO t VALUES (10, 0, 0);
-- shop
UPDATE t SET a = 50 WHERE id IN (1, 10);
DELETE FROM t WHERE id = 2;
INSERT INTO t VALUES (4, 44, 44);
-- good
UPDATE t SET b = 60 WHERE id = 1;
-- policy overwrite
-- conflict (id)=(4)
-- conflict (id)=(10)
-- conflict (id)=(1)
-- conflict (id)=(2)

-- case broken_keys
CREATE TABLE parents (id int PRIMARY KEY);
CREATE TABLE children (id int PRIMARY KEY, parent int REFERENCES parents);
INSERT INTO parents VALUES (1), (2), (3);
INSERT INTO children VALUES (1, 1), (2, 2);
-- bad
DELETE FROM children WHERE id = 1;
UPDATE children SET parent = 3;
INSERT INTO parents VALUES (4);
-- shop
DELETE FROM parents WHERE id < 3;
INSERT INTO children VALUES (4, 4);
-- policy skip
-- stops would break a foreign key
-- conflict (parent)=(1)
-- conflict (parent)=(2)
-- conflict (parent)=(4)

-- case unique_values
CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, place int UNIQUE, twice int GENERATED ALWAYS AS (place * 2) STORED);
INSERT INTO t (place) SELECT generate_series(1, 6);
CREATE TABLE shifted (id int PRIMARY KEY DEFERRABLE, name text);
INSERT INTO shifted SELECT i, 'n' || i / 2 FROM generate_series(1, 6) i;
CREATE TABLE reloaded (id int PRIMARY KEY, a int, b int);
INSERT INTO reloaded VALUES (1, 1, 1), (2, 2, 2);
-- bad
UPDATE t SET place = -place;
UPDATE t SET place = 7 + place;
UPDATE t SET id = DEFAULT WHERE id = 1;
UPDATE shifted SET id = id + 1;
DELETE FROM reloaded;
INSERT INTO reloaded VALUES (1, 9, 1), (2, 2, 2);
-- good
UPDATE reloaded SET b = 5;

-- case deferrable_unique
CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE DEFERRABLE);
INSERT INTO t VALUES (1, 1), (2, 2);
-- bad
DELETE FROM t;
-- twin
DELETE FROM t WHERE id = 1;
-- good
INSERT INTO t VALUES (3, 1);
-- policy skip
-- conflict (id)=(1)|duplicate key value

-- case keyless
CREATE TABLE t (a int, b json, c point);
INSERT INTO t SELECT i % 3, '{"k": 1}', '(1,2)' FROM generate_series(1, 12) i;
INSERT INTO t VALUES (NULL), (NULL), (7);
CREATE TABLE counters (id int GENERATED ALWAYS AS IDENTITY, n int);
INSERT INTO counters (n) SELECT generate_series(1, 5);
CREATE TABLE nothing ();
INSERT INTO nothing SELECT FROM generate_series(1, 3);
-- bad
DELETE FROM t WHERE ctid IN (SELECT ctid FROM t WHERE a = 0 LIMIT 2) OR a IS NULL;
INSERT INTO t SELECT * FROM t WHERE a = 1 LIMIT 3;
UPDATE t SET a = 2, b = '{"k": 1}', c = '(1,2)' WHERE a = 7;
UPDATE counters SET n = n + 1;
DELETE FROM nothing WHERE ctid <> '(0,1)';
-- good
INSERT INTO t VALUES (0, '{"k": 1}', '(1,2)'), (1, '{"k": 1}', '(1,2)'), (8, NULL, NULL);

-- case keyless_conflicts
CREATE TABLE t (a int, b int);
INSERT INTO t VALUES (1, 1), (2, 2);
-- bad
UPDATE t SET a = -a;
INSERT INTO t VALUES (3, 3), (4, 4);
-- twin
UPDATE t SET a = -1 WHERE a = 1;
INSERT INTO t VALUES (3, 3);
-- good
UPDATE t SET b = 0 WHERE b IN (1, 3);
-- policy skip
-- conflict (-1,1)|changed or deleted since
-- conflict (3,3)|changed or deleted since

-- case partitions
CREATE TABLE t (id int, region text, a int, b int, PRIMARY KEY (id, region)) PARTITION BY LIST (region);
CREATE TABLE north PARTITION OF t FOR VALUES IN ('n');
CREATE TABLE south (b int, gone int, a int, region text NOT NULL, id int NOT NULL);
ALTER TABLE south DROP gone;
ALTER TABLE t ATTACH PARTITION south FOR VALUES IN ('s');
INSERT INTO t SELECT i, CASE i % 2 WHEN 0 THEN 'n' ELSE 's' END, i, i FROM generate_series(1, 8) i;
CREATE TABLE parent (id int PRIMARY KEY, a int);
CREATE TABLE heir (extra int) INHERITS (parent);
INSERT INTO parent VALUES (1, 1);
INSERT INTO heir VALUES (1, 0, 2), (2, 2, 2);
-- bad
UPDATE t SET region = CASE region WHEN 'n' THEN 's' ELSE 'n' END, a = 0 WHERE id <= 4;
DELETE FROM t WHERE id IN (5, 6);
UPDATE parent SET a = 0;
-- good
UPDATE t SET b = 100 WHERE id <= 2;

-- case altered_since
CREATE TABLE t (id int PRIMARY KEY, a int, gone int, small int);
INSERT INTO t SELECT i, i, i, i FROM generate_series(1, 4) i;
CREATE TABLE rewritten (id int, a int);
INSERT INTO rewritten VALUES (1, 1), (2, 2);
-- bad
UPDATE t SET a = 0, gone = 0 WHERE id = 1;
DELETE FROM t WHERE id = 2;
INSERT INTO t VALUES (9, 9, 9, 9);
DELETE FROM rewritten WHERE id = 1;
-- good
ALTER TABLE t RENAME a TO "the A";
ALTER TABLE t RENAME id TO a;
ALTER TABLE t DROP gone, ADD gone text NOT NULL DEFAULT 'then', ADD later int;
ALTER TABLE t ALTER gone DROP DEFAULT, ALTER later SET DEFAULT 5;
ALTER TABLE t RENAME TO renamed;
ALTER TABLE rewritten ALTER a TYPE numeric(5,2), ADD b int DEFAULT 3;

-- case several
CREATE TABLE t (id int PRIMARY KEY, a int, b int, c int);
INSERT INTO t SELECT i, i, i, i FROM generate_series(1, 4) i;
-- bad
UPDATE t SET a = a + 10;
INSERT INTO t VALUES (5, 5, 5, 5);
-- good
UPDATE t SET c = 0 WHERE id < 3;
-- bad
UPDATE t SET a = a + 10, b = 0;
DELETE FROM t WHERE id = 2;
-- good
ALTER TABLE t ADD d int DEFAULT 1;
-- bad
DELETE FROM t WHERE id IN (1, 5);

-- case odd_text
CREATE EXTENSION citext WITH SCHEMA public;
CREATE TYPE mood AS ENUM ('a', 'b');
CREATE DOMAIN strict_mood AS mood NOT NULL;
CREATE TYPE two AS (x int, y text);
CREATE TABLE U&"t\000A\\q :x $sql$ %s" (k citext, m strict_mood, "'); DROP TABLE t; --" text, t text, u two, big text, f float8, n numeric,
  i interval, z timestamptz, bits bit(3), pad char(4), list int[], x xml, cash money, r regclass, PRIMARY KEY (k, m));
INSERT INTO U&"t\000A\\q :x $sql$ %s" SELECT 'Key' || i, 'a', E'\\.\n\\! echo\r\t$$ :x ''', '\N', '(,)',
  (SELECT string_agg(md5(j::text), '') FROM generate_series(1, 300) j), 0.1::float8 + 0.2, 1.0, '-1 day +2 hours', '1890-01-01 00:00', '101', 'a',
  '[0:1]={1,NULL}', '<a>b</a>text', 1.5, 'pg_class' FROM generate_series(1, 3) i;
-- bad
DELETE FROM U&"t\000A\\q :x $sql$ %s" WHERE k = 'key1';
UPDATE U&"t\000A\\q :x $sql$ %s" SET "'); DROP TABLE t; --" = '', t = NULL, u = NULL, big = big || '!', n = 1.00, i = '-22 hours' WHERE k = 'key2';
UPDATE U&"t\000A\\q :x $sql$ %s" SET k = 'KEY3', f = 0.3 WHERE k = 'key3';

-- case chosen
CREATE TABLE t (id int PRIMARY KEY, a int);
CREATE TABLE other (id int PRIMARY KEY);
INSERT INTO t SELECT i, i FROM generate_series(1, 4) i;
-- bad
UPDATE t SET a = a * 10;
UPDATE t SET a = a + 1;
INSERT INTO other VALUES (1);
CREATE FUNCTION f() RETURNS int RETURN 1;
-- twin
UPDATE t SET a = a * 10 + 1 WHERE a > 2;
INSERT INTO other VALUES (1);
CREATE FUNCTION f() RETURNS int RETURN 1;
-- table t
-- where a <= 2

-- case sequences
CREATE TABLE t (id serial PRIMARY KEY);
INSERT INTO t SELECT FROM generate_series(1, 3);
CREATE VIEW next_id AS SELECT last_value, is_called FROM t_id_seq;
-- bad
DELETE FROM t;
SELECT setval('t_id_seq', 1, false);
