SHOW timezone
SHOW DateStyle
SHOW search_path
SHOW server_encoding
SET work_mem = '65536'; SHOW work_mem
SET work_mem = 100; SHOW work_mem
SET work_mem TO '1.5 GB'; SHOW WORK_MEM
fails: SET work_mem = '1kB'
fails: SET work_mem = 'lots'
fails: SET work_mem = 1, 2
fails: SET no_such_thing = 1
fails: SHOW no_such_thing
fails: SET server_encoding = 'LATIN1'
SET enable_tidscan = f; SHOW enable_tidscan
SET enable_tidscan TO DEFAULT; SHOW enable_tidscan
fails: SET enable_tidscan = o
SET statement_timeout = 120000; SHOW statement_timeout
SET parallel_setup_cost = 0.5; SHOW parallel_setup_cost
SET my.note = 'kept'; SHOW my.note
SET application_name = 'x'; SHOW application_name
SET client_encoding = 'utf-8'; SHOW client_encoding

-- Settings that change answers.
SET TIME ZONE 'asia/tokyo'; SHOW TIME ZONE
SELECT timestamptz '2024-01-01 00:00+00'
SET TIME ZONE -3.5; SELECT timestamptz '2024-01-01 00:00+00'
SET TIME ZONE LOCAL; SHOW timezone
fails: SET timezone = 'Nowhere/Land'
SET datestyle = German, DMY; SELECT date '1.2.2024', timestamp '2024-03-04 05:06'
RESET datestyle; SHOW datestyle
SET intervalstyle = iso_8601; SELECT interval '1 day 2 hours'
SET extra_float_digits = -3; SELECT 1 / 3::float8
SET bytea_output = 'escape'; SELECT '\x41ff'::bytea
SET search_path = "Other", public; SHOW search_path
SELECT * FROM t
SELECT 'public.t'::regclass, 't'::regclass
SET search_path = ''; SHOW search_path
fails: SELECT * FROM t
RESET ALL; SELECT count(*), 1 / 3::float8 FROM t

-- A transaction block decides how long settings last.
BEGIN; SET LOCAL timezone = 'Europe/Paris'; SET bytea_output = 'escape'; SHOW timezone
COMMIT; SELECT timestamptz '2024-01-01 00:00+00', '\x41'::bytea
BEGIN ISOLATION LEVEL REPEATABLE READ; SET bytea_output = 'hex'
fails: SELECT 1 / 0
fails: SELECT 1
COMMIT; SHOW bytea_output
refused: SET standard_conforming_strings = off
