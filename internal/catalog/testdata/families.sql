-- Partitions are made out of order, so that the order of their OIDs is the wrong one.
CREATE TABLE ranged (id int, k int8, t text) PARTITION BY RANGE (k, t);
CREATE TABLE ranged_default PARTITION OF ranged DEFAULT;
CREATE TABLE ranged_high PARTITION OF ranged FOR VALUES FROM (300, 'm') TO (MAXVALUE, MAXVALUE) PARTITION BY HASH (id);
CREATE TABLE ranged_high_3 PARTITION OF ranged_high FOR VALUES WITH (MODULUS 4, REMAINDER 3);
CREATE TABLE ranged_high_0 PARTITION OF ranged_high FOR VALUES WITH (MODULUS 4, REMAINDER 1);
CREATE TABLE ranged_high_even PARTITION OF ranged_high FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE ranged_edge PARTITION OF ranged FOR VALUES FROM (300, MINVALUE) TO (300, 'm');
CREATE TABLE ranged_middle (t text, gone int, k int8, id int);
ALTER TABLE ranged_middle DROP gone;
ALTER TABLE ranged ATTACH PARTITION ranged_middle FOR VALUES FROM (-200, '') TO (200, 'a');
CREATE TABLE ranged_low PARTITION OF ranged FOR VALUES FROM (MINVALUE, MINVALUE) TO (-300, MAXVALUE);
CREATE TABLE ranged_bare PARTITION OF ranged FOR VALUES FROM (250, 'a') TO (250, 'b') PARTITION BY LIST (id);
CREATE INDEX ON ranged (id);
INSERT INTO ranged SELECT g, nullif(g % 11 - 5, 1) * 100, chr(97 + g % 26) FROM generate_series(1, 600) g;
UPDATE ranged SET k = -k WHERE id % 10 = 0;
ALTER TABLE ranged ADD late numeric DEFAULT 1.50;

CREATE TYPE size AS ENUM ('small', 'large');
ALTER TYPE size ADD VALUE 'tiny' BEFORE 'small';
CREATE TABLE listed (id int, t text, s size, d date) PARTITION BY LIST (t);
CREATE TABLE listed_default PARTITION OF listed DEFAULT PARTITION BY RANGE (d);
CREATE TABLE listed_default_new PARTITION OF listed_default FOR VALUES FROM ('2000-01-01') TO ('infinity');
CREATE TABLE listed_default_old PARTITION OF listed_default FOR VALUES FROM ('-infinity') TO ('2000-01-01');
CREATE TABLE listed_null PARTITION OF listed FOR VALUES IN (NULL);
CREATE TABLE listed_c PARTITION OF listed FOR VALUES IN ('c', '{ (é') PARTITION BY LIST (s);
CREATE TABLE listed_c_small PARTITION OF listed_c FOR VALUES IN ('small');
CREATE TABLE listed_c_rest PARTITION OF listed_c FOR VALUES IN (NULL, 'large', 'tiny');
CREATE TABLE listed_z PARTITION OF listed FOR VALUES IN ('z', '', 'b');
CREATE TABLE listed_detached PARTITION OF listed FOR VALUES IN ('d');
CREATE INDEX ON listed (id);
INSERT INTO listed SELECT g, nullif(chr(97 + g % 26), 'a'), (enum_range(NULL::size))[g % 7], date '1999-09-01' + g FROM generate_series(1, 400) g;
ALTER TABLE listed DETACH PARTITION listed_detached;
-- As an interrupted DETACH CONCURRENTLY leaves it.
UPDATE pg_inherits SET inhdetachpending = true WHERE inhrelid = 'listed_c_small'::regclass;
BEGIN; ALTER TABLE listed DETACH PARTITION listed_z; ROLLBACK;

CREATE TABLE hashed (id int PRIMARY KEY, f float8) PARTITION BY HASH (id);
SELECT format('CREATE TABLE hashed_%s PARTITION OF hashed FOR VALUES WITH (MODULUS 12, REMAINDER %1$s)', g * 5 % 12) FROM generate_series(1, 12) g \gexec
INSERT INTO hashed SELECT g, 1.0 / g FROM generate_series(1, 500) g;

CREATE TABLE adopted (extra int, t text, id int PRIMARY KEY);
CREATE TABLE top (id int PRIMARY KEY, t text);
CREATE TABLE lefty (l int) INHERITS (top);
CREATE TABLE grandchild () INHERITS (lefty);
CREATE TABLE righty (r int) INHERITS (top);
CREATE TABLE bottom (b int) INHERITS (righty, lefty);
ALTER TABLE adopted INHERIT top;
SELECT format('INSERT INTO %I (id, t) SELECT g, %1$L FROM generate_series(1, 5) g', name)
  FROM unnest('{bottom,top,adopted,lefty,righty,grandchild}'::text[]) name \gexec
