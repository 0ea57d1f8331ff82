-- A small star, whose keys have NULLs, repeats and gaps. Few rows a page make for many morsels.
CREATE TABLE shop (id int PRIMARY KEY, code text, region smallint, size numeric(5, 1), sign char(4));
INSERT INTO shop SELECT i, 's' || i, nullif(i % 7, 0), i % 11, 'c' || i % 9 FROM generate_series(1, 300) i WHERE i % 13 > 0;

CREATE TABLE item (id bigint, code text, kind int, wide bigint);
INSERT INTO item SELECT nullif(i % 900, 7), 's' || i % 400, i % 10, i * 1000003::int8 * 1000003 FROM generate_series(1, 1200) i;
CREATE INDEX ON item (id);

CREATE TABLE sale (id int PRIMARY KEY, shop int, item int, code text, day int, price numeric(6, 2), weight float8, wide bigint) WITH (fillfactor = 10);
INSERT INTO sale
SELECT i, nullif(pick(i, 1, 320), 5), nullif(pick(i, 2, 1000), 9), nullif('s' || pick(i, 3, 500), 's1'), nullif(i / 40, 3),
       pick(i, 4, 900) / 4.0, pick(i, 5, 1000) / 7.0, pick(i, 6, 1500) * 1000003::int8 * 1000003
FROM generate_series(1, 9000) i;
CREATE INDEX ON sale (shop, day DESC);
CREATE INDEX ON sale (item);
CREATE INDEX ON sale (code);
CREATE INDEX ON sale (day);

CREATE TABLE refund (LIKE sale) PARTITION BY HASH (id);
CREATE TABLE refund_even PARTITION OF refund FOR VALUES WITH (MODULUS 2, REMAINDER 0) WITH (fillfactor = 10);
CREATE TABLE refund_odd PARTITION OF refund FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO refund SELECT * FROM sale WHERE id % 5 = 0;
CREATE INDEX ON refund (item);
ANALYZE shop, item, sale, refund;
UPDATE sale SET weight = weight + 1 WHERE id % 9 = 0;

-- Each pair of columns is as alike as can be, and has one kind of extended statistics.
CREATE TABLE alike AS SELECT i % 100 AS a, i % 100 AS b, i % 100 AS c, 'd' || i % 100 AS d, i % 100 AS e, i % 100 AS f FROM generate_series(1, 10000) i;
CREATE STATISTICS alike_ab (dependencies) ON a, b FROM alike;
CREATE STATISTICS alike_cd (mcv) ON c, d FROM alike;
CREATE STATISTICS alike_ef (ndistinct) ON e, f FROM alike;
ANALYZE alike;
