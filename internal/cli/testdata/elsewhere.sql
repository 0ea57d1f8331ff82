-- Models of what TimescaleDB, Citus and pg_tde leave in the files. The database "recent" has the
-- chunk catalog of the releases that identify a chunk by its OID, and "citus" the other two.
CREATE DATABASE citus;
CREATE SCHEMA _timescaledb_catalog;
CREATE SCHEMA _timescaledb_internal;
SET search_path = _timescaledb_internal;
CREATE TABLE public.readings (at date NOT NULL, v int);
CREATE TABLE packed (CHECK (at >= '2026-01-01' AND at < '2026-02-01')) INHERITS (public.readings);
CREATE TABLE half (CHECK (at >= '2026-02-01' AND at < '2026-03-01')) INHERITS (public.readings);
CREATE TABLE fresh (CHECK (at >= '2026-03-01' AND at < '2026-04-01')) INHERITS (public.readings);
INSERT INTO half VALUES ('2026-02-02', 10);
INSERT INTO fresh VALUES ('2026-03-03', 100), ('2026-03-04', 200);
CREATE TABLE public.plain (at date PRIMARY KEY, v int);
CREATE TABLE plain_1 (v int, at date NOT NULL);
ALTER TABLE plain_1 INHERIT public.plain;
CREATE TABLE plain_2 () INHERITS (public.plain);
INSERT INTO plain_1 VALUES (1, '2026-01-01');
INSERT INTO plain_2 VALUES ('2026-02-01', 2);
CREATE TABLE public.cold (v int);
CREATE FOREIGN DATA WRAPPER osm;
CREATE SERVER osm FOREIGN DATA WRAPPER osm;
CREATE FOREIGN TABLE osm_chunk_3 () INHERITS (public.cold) SERVER osm;
CREATE TABLE _timescaledb_catalog.chunk (id int PRIMARY KEY, hypertable_id int, schema_name name, table_name name,
  compressed_chunk_id int, dropped bool, status int, osm_chunk bool);
INSERT INTO _timescaledb_catalog.chunk VALUES
  (1, 1, current_schema, 'packed', 8, false, 1, false), (2, 1, current_schema, 'half', 9, false, 9, false),
  (3, 1, current_schema, 'fresh', NULL, false, 0, false), (4, 2, current_schema, 'plain_1', NULL, false, 4, false),
  (5, 2, current_schema, 'plain_2', NULL, false, 0, false), (6, 3, current_schema, 'osm_chunk_3', NULL, false, 0, true),
  (7, 4, 'another', 'fresh', 10, false, 1, false);
\c template1
CREATE DATABASE uninstalled TEMPLATE postgres;
\c postgres
INSERT INTO pg_extension VALUES (99999, 'timescaledb', 10, 2200, false, '2.17.0', NULL, NULL);
\c template1
CREATE DATABASE recent TEMPLATE postgres;
\c recent
CREATE TABLE _timescaledb_catalog.next AS SELECT id, format('%I.%I', schema_name, table_name)::regclass AS relid, hypertable_id, status, osm_chunk
  FROM _timescaledb_catalog.chunk WHERE id < 7;
DROP TABLE _timescaledb_catalog.chunk;
ALTER TABLE _timescaledb_catalog.next RENAME TO chunk;

\c citus
SET allow_system_table_mods = on;
INSERT INTO pg_extension VALUES (99999, 'citus', 10, 11, false, '13.0-1', NULL, NULL);
CREATE TABLE shell AS SELECT 1 AS left_over;
CREATE TABLE shell_102008 AS SELECT 2 AS v;
CREATE TABLE pg_catalog.pg_dist_partition AS SELECT 'shell'::regclass AS logicalrelid, 'h'::"char" AS partmethod;
CREATE ACCESS METHOD tde_heap TYPE TABLE HANDLER heap_tableam_handler;
CREATE TABLE secret USING tde_heap AS SELECT 3 AS v;
CREATE FOREIGN DATA WRAPPER far;
CREATE SERVER far FOREIGN DATA WRAPPER far;
CREATE TABLE parted (v int) PARTITION BY LIST (v);
CREATE TABLE near PARTITION OF parted FOR VALUES IN (1);
CREATE FOREIGN TABLE far PARTITION OF parted FOR VALUES IN (2) SERVER far;
INSERT INTO parted VALUES (1);
