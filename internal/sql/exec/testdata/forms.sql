
-- Values on both sides of what fits in scaled integers, inline keys and a direct index, in stretches longer than a batch.
CREATE TABLE forms (
  id int PRIMARY KEY, few int, falling bigint, jumping bigint, day date, flag char(1), code char(17), label text,
  price numeric(12, 2), rate numeric(6, 5), large numeric(19, 0), free numeric, tail int
);
INSERT INTO forms SELECT i, nullif(i % 7, 3), -3 * i,
  CASE WHEN i % 9000 = 0 THEN (-1) ^ (i / 9000) * 9e18 WHEN i % 11 > 0 THEN i % 5000 * (1 + i / 12000 * 100000) END,
  CASE i % 4001 WHEN 0 THEN 'infinity' WHEN 1 THEN '-infinity' WHEN 2 THEN '5000000-01-01' ELSE date '1999-01-01' + i % 900 END,
  (ARRAY['a', ' ', 'é', NULL])[1 + i % 4], nullif(left('abcdefgh ijklmnop', i % 19), 'a'),
  CASE WHEN i % 13 > 0 THEN left(repeat('Kx ', 30), i % 70) || (ARRAY['', 'NEEDLE', 'needle', 'İK', 'nexdxe'])[1 + i % 5] END,
  CASE WHEN i = 20000 THEN 'NaN' WHEN i % 17 > 0 THEN (i * 7919 % 100003 - 50000) / 100.0 * 10 ^ (i / 4000) END, i % 1000 / 1000.0 - 0.5,
  CASE WHEN i < 9000 THEN i WHEN i < 18000 THEN 4611686018427387904 - i % 3 ELSE -9999999999999999999 + i END,
  CASE WHEN i < 8000 THEN round(i / 7.0, 3) ELSE round(i / 7.0, i % 5) END, i % 1500
FROM generate_series(1, 25000) i;
CREATE INDEX ON forms (day);
CREATE INDEX ON forms (tail, few);
VACUUM ANALYZE forms;
