-- case truncated
CREATE TABLE parents (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, note text);
CREATE TABLE children (parent int REFERENCES parents, n int);
INSERT INTO parents (note) SELECT repeat(md5(i::text), i * 100) FROM generate_series(1, 5) i;
INSERT INTO children VALUES (1, 1), (1, 1), (2, 2);
-- bad
DELETE FROM children WHERE n = 2;
TRUNCATE parents RESTART IDENTITY CASCADE;
INSERT INTO parents (note) VALUES ('after');
-- good
INSERT INTO parents OVERRIDING SYSTEM VALUE VALUES (100, 'later');
INSERT INTO children VALUES (100, 3);
-- backup

-- case dropped_table
GRANT USAGE ON SCHEMA dropped_table TO clerk;
CREATE TYPE state AS ENUM ('new', 'paid');
CREATE FUNCTION stamp() RETURNS text IMMUTABLE RETURN 'x';
CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.note := ''touched''; RETURN NEW; END';
CREATE TABLE customers (id int PRIMARY KEY);
CREATE TABLE orders (id serial PRIMARY KEY, number int GENERATED ALWAYS AS IDENTITY UNIQUE, customer int NOT NULL REFERENCES customers,
  state state DEFAULT 'new', note text DEFAULT stamp() CHECK (note <> ''), twice int GENERATED ALWAYS AS (id * 2) STORED) WITH (fillfactor = 80);
CREATE TABLE items (order_id int REFERENCES orders ON DELETE CASCADE, line int);
INSERT INTO customers VALUES (1);
INSERT INTO orders (customer) VALUES (1), (1), (1);
INSERT INTO items VALUES (1, 1), (3, 1);
CREATE INDEX ON orders (lower(note)) WHERE state = 'new';
CREATE VIEW open_orders WITH (security_barrier) AS SELECT id, note FROM orders WHERE state = 'new' WITH CHECK OPTION;
CREATE VIEW counted AS SELECT count(*) FROM open_orders;
CREATE MATERIALIZED VIEW kept AS SELECT o.id, o.note FROM orders o GROUP BY o.id;
CREATE UNIQUE INDEX ON kept (id);
CREATE FUNCTION label(o orders) RETURNS text RETURN o.note;
CREATE TRIGGER touch BEFORE INSERT ON orders FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER resting BEFORE UPDATE ON orders FOR EACH ROW EXECUTE FUNCTION touch();
ALTER TABLE orders DISABLE TRIGGER resting, ENABLE ROW LEVEL SECURITY, REPLICA IDENTITY FULL, OWNER TO clerk;
CREATE POLICY own ON orders FOR SELECT TO reader USING (customer = 1);
CREATE RULE kept AS ON DELETE TO orders DO ALSO NOTIFY orders;
CREATE STATISTICS pairs ON customer, state FROM orders;
CREATE PUBLICATION feed FOR TABLE orders WITH (publish = 'insert');
GRANT SELECT, UPDATE (note) ON orders TO reader;
GRANT INSERT ON open_orders TO reader WITH GRANT OPTION;
GRANT USAGE ON orders_id_seq TO PUBLIC;
COMMENT ON TABLE orders IS 'it''s'; COMMENT ON COLUMN orders.note IS 'n'; COMMENT ON VIEW counted IS 'v';
-- bad
UPDATE orders SET note = 'first this';
-- bad
DELETE FROM orders WHERE id = 1;
DROP TABLE orders CASCADE;
-- good
INSERT INTO items VALUES (2, 1);
-- backup

-- case dropped_partitions
CREATE TABLE t (id int PRIMARY KEY, a int CHECK (a > 0)) PARTITION BY RANGE (id);
CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
CREATE TABLE high PARTITION OF t FOR VALUES FROM (10) TO (20);
CREATE INDEX ON t (a);
INSERT INTO t VALUES (1, 1), (11, 11);
CREATE TABLE whole (id int PRIMARY KEY, t_id int) PARTITION BY HASH (id);
CREATE TABLE whole0 PARTITION OF whole FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE whole1 PARTITION OF whole FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE refers (id int REFERENCES whole);
INSERT INTO whole SELECT generate_series(1, 6);
INSERT INTO refers VALUES (1);
CREATE TABLE parent (id int);
CREATE TABLE heir (extra int) INHERITS (parent);
INSERT INTO heir VALUES (1, 1), (1, 1);
-- bad
DROP TABLE low, whole, heir CASCADE;
-- twin
ALTER TABLE heir NO INHERIT parent;
ALTER TABLE heir INHERIT parent;
-- good
INSERT INTO t VALUES (12, 12);
-- backup

-- case dropped_schema
CREATE TYPE mood AS ENUM ('a');
CREATE DOMAIN positive AS int CHECK (VALUE > 0);
CREATE FUNCTION one() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN 1; END';
REVOKE EXECUTE ON FUNCTION one FROM PUBLIC;
CREATE SEQUENCE loose;
CREATE TABLE t (id positive DEFAULT one(), m mood);
INSERT INTO t VALUES (1, 'a');
GRANT USAGE ON SCHEMA dropped_schema TO reader;
-- bad
DROP SCHEMA dropped_schema CASCADE;
-- backup

-- case dropped_columns
CREATE TABLE t (id int PRIMARY KEY, email text NOT NULL DEFAULT 'none' CHECK (email <> ''), a int, number int GENERATED ALWAYS AS IDENTITY,
  s serial, twice int GENERATED ALWAYS AS (a * 2) STORED);
INSERT INTO t (id, email, a) VALUES (1, 'a', 1), (2, 'b', 2), (3, 'c', 3), (4, 'd', 4);
CREATE UNIQUE INDEX ON t (email, id);
CREATE VIEW emails AS SELECT email FROM t;
COMMENT ON COLUMN t.email IS 'where to write';
GRANT SELECT (email) ON t TO reader;
CREATE TABLE unkeyed (a int, b int, c int);
INSERT INTO unkeyed VALUES (1, 1, 1), (1, 2, 2), (2, NULL, 3);
CREATE TABLE parted (id int PRIMARY KEY, a int NOT NULL) PARTITION BY RANGE (id);
CREATE TABLE part PARTITION OF parted FOR VALUES FROM (0) TO (10);
CREATE INDEX ON parted (a);
INSERT INTO parted VALUES (1, 5);
-- bad
UPDATE t SET email = 'lost' WHERE id = 1;
ALTER TABLE t DROP email CASCADE, DROP number, DROP s, DROP twice;
DELETE FROM t WHERE id = 4;
ALTER TABLE unkeyed DROP b, DROP c;
ALTER TABLE parted DROP a;
-- good
UPDATE t SET a = 20 WHERE id = 2;
DELETE FROM t WHERE id = 3;
INSERT INTO unkeyed (a) VALUES (3);

-- case dropped_column_later_rows
CREATE TABLE t (id int PRIMARY KEY, a int DEFAULT 7, b int NOT NULL);
INSERT INTO t VALUES (1, NULL, 1);
-- bad
ALTER TABLE t DROP a, DROP b;
-- twin
ALTER TABLE t ALTER b DROP NOT NULL;
-- good
INSERT INTO t (id) VALUES (2);
-- policy skip
-- conflict column b cannot be NOT NULL

-- case retyped
CREATE TABLE t (id int PRIMARY KEY, price numeric(8,2) DEFAULT 1.5 CHECK (price > 0), name text, at timestamptz, f float8, a int);
CREATE INDEX ON t (price);
CREATE VIEW prices AS SELECT price FROM t;
GRANT SELECT ON prices TO reader;
INSERT INTO t VALUES (1, 1.49, 'a long name', '2024-05-01 13:00', 0.1, 1), (2, 2, 'ab', NULL, 1 / 3.0, 2), (3, 3.51, NULL, '2024-12-01 00:30', 1, 3);
CREATE TABLE unkeyed (price numeric(5,2));
INSERT INTO unkeyed VALUES (1.49), (1), (1.01), (2);
CREATE TABLE widened (name varchar(3));
INSERT INTO widened VALUES ('abc');
-- bad
DROP VIEW prices;
ALTER TABLE t ALTER price TYPE int, ALTER name TYPE varchar(3) USING left(name, 3), ALTER at TYPE date, ALTER f TYPE real;
CREATE VIEW prices AS SELECT price FROM t;
ALTER TABLE unkeyed ALTER price TYPE int;
ALTER TABLE widened ALTER name TYPE text;
-- good
UPDATE t SET a = 10 WHERE id = 1;
DELETE FROM t WHERE id = 3;
INSERT INTO t VALUES (4, 4, 'new', '2025-01-01');
-- backup

-- case beyond
CREATE TABLE t (id int PRIMARY KEY, a int);
CREATE TABLE gone (id int);
CREATE FUNCTION f() RETURNS int RETURN 1;
INSERT INTO t VALUES (1, 1);
-- bad
UPDATE t SET a = 2;
INSERT INTO gone VALUES (1);
CREATE TEMPORARY TABLE scratch (id serial PRIMARY KEY, note text);
ANALYZE t;
CREATE INDEX ON t (a);
CREATE TABLE fresh (id int PRIMARY KEY);
ALTER TABLE t ADD b int;
ALTER TABLE t RENAME a TO c;
CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2;
SELECT lo_from_bytea(77001, 'data');
-- twin
CREATE TABLE fresh (id int PRIMARY KEY);
ALTER TABLE t ADD b int;
ALTER TABLE t RENAME a TO c;
CREATE OR REPLACE FUNCTION f() RETURNS int RETURN 2;
SELECT lo_from_bytea(77001, 'data');
-- good
DROP TABLE gone;
-- left the creation of large object 77001
-- left the creation of table beyond.fresh
-- left the creation of column b of table beyond.t
-- left a change to column a of table beyond.t
-- left a change to function beyond.f()
-- left a change to large objects
-- left the rows of beyond.gone, which is gone now
