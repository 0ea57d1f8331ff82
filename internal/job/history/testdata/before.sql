CREATE DATABASE shop;
CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0;
\c latin
SET client_encoding = UTF8;
CREATE TABLE café (id int);
\c shop
CREATE SCHEMA old;
CREATE TABLE orders (id serial PRIMARY KEY, note text);
INSERT INTO orders (note) SELECT 'first' FROM generate_series(1, 500);
CREATE TABLE old.doomed (id int PRIMARY KEY, note text);
CREATE TABLE emptied (id int PRIMARY KEY, note text);
CREATE TABLE reshaped AS SELECT generate_series(1, 30) AS id;
CREATE TABLE misnamed (id int);
ALTER TABLE misnamed RENAME TO first_name;
BEGIN; ALTER TABLE first_name RENAME TO never_named; ROLLBACK;
CREATE TABLE parts (id int, side int) PARTITION BY LIST (side);
CREATE TABLE parts_0 PARTITION OF parts FOR VALUES IN (0);
CREATE TABLE parts_1 PARTITION OF parts FOR VALUES IN (1);
CREATE UNLOGGED TABLE fleeting (id int);
CREATE MATERIALIZED VIEW summary AS SELECT count(*) FROM orders;
