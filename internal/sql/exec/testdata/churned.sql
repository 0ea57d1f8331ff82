-- A table with every kind of index, in the untidy state that real ones are in.
CREATE EXTENSION btree_gin;
CREATE EXTENSION pg_trgm;

CREATE FUNCTION pick(i int, salt int, n int) RETURNS int LANGUAGE sql IMMUTABLE
RETURN (hashint8extended(i, salt) & 2147483647) % n;

-- Few rows a page, so that there are many runs of blocks, and more pages than a 64kB bitmap holds.
CREATE TABLE churned (
    id int, a int, b bigint, c smallint, g int, f float8, r real, n numeric,
    word text, note text, day date, at timestamptz, local timestamp, flag bool,
    tags int[], doc jsonb, hot int
) WITH (fillfactor = 15);

CREATE FUNCTION fill(low int, high int) RETURNS void LANGUAGE sql BEGIN ATOMIC
INSERT INTO churned
SELECT i, nullif(pick(i, 1, 20), 0), nullif(pick(i, 2, 300), 7), nullif(pick(i, 3, 5), 4), nullif(pick(i, 4, 50), 0),
       CASE pick(i, 5, 200) WHEN 0 THEN NULL ELSE pick(i, 6, 1000) / 7.0 END,
       CASE pick(i, 7, 300) WHEN 0 THEN 'NaN' WHEN 1 THEN '-0' ELSE pick(i, 8, 100) / 10.0 END::real,
       round(pick(i, 9, 500) / 10.0, 1 + pick(i, 10, 2)),
       nullif(left(md5(pick(i, 11, 2000)::text), 5), left(md5('0'), 5)), left(md5(i::text), 8),
       date '2024-01-01' + pick(i, 12, 400), timestamptz '2024-01-01' + pick(i, 13, 9600) * interval '1 hour',
       timestamp '2024-01-01' + pick(i, 14, 9600) * interval '1 hour', nullif(pick(i, 15, 10), 1) = 0,
       CASE pick(i, 16, 30) WHEN 0 THEN NULL WHEN 1 THEN '{}' WHEN 2 THEN ARRAY[NULL, pick(i, 17, 40)]
            ELSE ARRAY[pick(i, 17, 40), pick(i, 18, 40)] END,
       CASE WHEN pick(i, 19, 20) > 0 THEN jsonb_build_object('k' || pick(i, 20, 30), pick(i, 21, 10)) END, 0
FROM generate_series(low, high) i;
END;

SELECT fill(1, 56000);
CREATE INDEX churned_id ON churned USING brin (id) WITH (pages_per_range = 16);
CREATE INDEX churned_abc ON churned (a, b DESC, c NULLS FIRST);
CREATE INDEX churned_r ON churned (r DESC NULLS LAST);
CREATE INDEX churned_n ON churned (n);
CREATE INDEX churned_word ON churned (word) INCLUDE (c);
CREATE INDEX churned_day ON churned (day);
CREATE INDEX churned_at ON churned (flag, at);
CREATE INDEX churned_local ON churned (local);
CREATE INDEX churned_g_tags ON churned USING gin (g, tags);
CREATE INDEX churned_doc ON churned USING gin (doc);
CREATE INDEX churned_doc_path ON churned USING gin (doc jsonb_path_ops);
CREATE INDEX churned_note ON churned USING gin (note gin_trgm_ops);

UPDATE churned SET hot = 1 WHERE id % 5 = 0;
DELETE FROM churned WHERE id % 11 = 0 OR id BETWEEN 20000 AND 23000;
VACUUM (ANALYZE) churned;

-- From here on nothing is tidied: pending lists, unsummarised ranges, HOT chains and no hints.
SELECT fill(56001, 60000);
UPDATE churned SET hot = 2 WHERE id % 7 = 0;
UPDATE churned SET a = a + 1, g = g + 1, word = word || 'x' WHERE id % 31 = 0;
BEGIN; SELECT fill(70000, 70500); UPDATE churned SET hot = 3 WHERE id % 13 = 0; DELETE FROM churned WHERE id % 17 = 0; ROLLBACK;
DELETE FROM churned WHERE id % 37 = 0;

-- Partitions of very different sizes, some without the index, and without statistics.
CREATE TABLE parted (id int, a int, f float8, word text) PARTITION BY RANGE (id);
CREATE TABLE parted_rest PARTITION OF parted DEFAULT;
CREATE TABLE parted_big PARTITION OF parted FOR VALUES FROM (1000) TO (40000) WITH (fillfactor = 20);
CREATE TABLE parted_none PARTITION OF parted FOR VALUES FROM (-10) TO (0);
CREATE TABLE parted_small (word text, f float8, a int, id int);
ALTER TABLE parted ATTACH PARTITION parted_small FOR VALUES FROM (0) TO (1000);
INSERT INTO parted SELECT i, pick(i, 1, 20), pick(i, 6, 1000) / 7.0, md5(i::text) FROM generate_series(0, 45000) i;
CREATE INDEX ON parted (id);
CREATE INDEX ON parted_big (a);
CREATE INDEX ON parted_small (a);
