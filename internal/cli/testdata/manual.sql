-- What the examples in docs/ speak of.
CREATE DATABASE shop;
\c shop
CREATE TABLE customers AS SELECT i AS id, 'Customer ' || i AS name FROM generate_series(1, 50) i;
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, status int, total numeric, price numeric);
INSERT INTO orders SELECT i, 1 + i % 50, i % 4, i / 7.0, i % 90 FROM generate_series(1, 3000) i;
CREATE TABLE products AS SELECT i AS id, 9.95 AS price FROM generate_series(1, 50) i;
CREATE SCHEMA sales;
CREATE TABLE sales.items AS SELECT 1 AS id;
CREATE TABLE articles AS SELECT 1 AS id, 'How the lost rows came back' AS body;
CREATE TABLE readings AS SELECT timestamptz '2026-03-02' AS time, 21.5 AS temperature;
CREATE TABLE t AS SELECT 1 AS id, 'gone' AS note;
ALTER TABLE t DROP COLUMN note;
CREATE TABLE lone AS SELECT 1 AS id, string_agg(md5(i::text), '') AS name FROM generate_series(1, 500) i;
CREATE VIEW monthly_report AS SELECT status, sum(total) FROM orders GROUP BY 1;
VACUUM;
