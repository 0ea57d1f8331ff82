-- Tables of more ordinary shapes than setup.sql's. Deterministic. The variable rows says how large.
CREATE TABLE customers AS
SELECT i AS id, 'customer ' || md5(i::text) AS name, i % 40 AS region_id FROM generate_series(1, :rows / 20) i;
ALTER TABLE customers ADD PRIMARY KEY (id);
CREATE TABLE regions AS SELECT i AS id, 'region ' || i AS name FROM generate_series(0, 39) i;

-- Text, numeric and NULL columns lie ahead of the ones that queries filter on.
CREATE TABLE orders AS
SELECT i AS id,
       initcap(translate(left(md5(i::text), 8 + i % 12), '0123456789', 'nopqrst -u')) COLLATE "default" AS reference,
       CASE WHEN i % 3 = 0 THEN 'note ' || i END AS note,
       ((hashint4(i) & 2147483647) % 100000 / 100.0)::numeric(10, 2) AS amount,
       CASE WHEN i % 7 = 0 THEN date '2024-01-01' + i % 365 END AS returned,
       1 + (hashint4(-i) & 2147483647) % (:rows / 20) AS customer_id,
       (hashint4(i + 1000000000) & 2147483647) % 1000 AS product
FROM generate_series(1, :rows) i;
CREATE INDEX ON orders (product);
CREATE TABLE churned (LIKE orders INCLUDING INDEXES);
INSERT INTO churned TABLE orders;
VACUUM (FREEZE, ANALYZE);

-- Nothing reads or vacuums this table afterwards, so its new versions have no hint bits.
UPDATE churned SET amount = amount + 1, product = (product + 1) % 1000 WHERE id % 2 = 0;
