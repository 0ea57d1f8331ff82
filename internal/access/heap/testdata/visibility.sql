-- Each table has an index on id, and a history that only the commit log or the hints tell.
CREATE FUNCTION make(name text, n int) RETURNS void LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, v text) WITH (fillfactor = 70)', name);
  EXECUTE format('INSERT INTO %I SELECT g, ''v'' || g FROM generate_series(1, %s) g', name, n);
END $$;
CREATE FUNCTION churn(name text) RETURNS SETOF text LANGUAGE sql AS $$ SELECT format(step, name) FROM unnest(ARRAY[
  'UPDATE %I SET v = v || ''u'' WHERE id %% 3 = 0',
  'DELETE FROM %I WHERE id %% 7 = 0',
  'BEGIN; UPDATE %I SET v = ''never'' WHERE id %% 2 = 0; ROLLBACK',
  'BEGIN; DELETE FROM %I WHERE id %% 5 = 0; ROLLBACK',
  'BEGIN; INSERT INTO %I SELECT -g FROM generate_series(1, 50) g; ROLLBACK',
  'UPDATE %I SET id = id + 100000 WHERE id %% 11 = 0 AND id < 100000']) step $$;

SELECT make('hinted', 1000); SELECT churn('hinted') \gexec
SELECT count(*) FROM hinted;
SELECT make('frozen', 1000); SELECT churn('frozen') \gexec
VACUUM FREEZE frozen;
SELECT make('thawed', 1000); VACUUM FREEZE thawed; SELECT churn('thawed') \gexec
\if :since_12
SELECT make('half_vacuumed', 1000); SELECT churn('half_vacuumed') \gexec
VACUUM (INDEX_CLEANUP off) half_vacuumed;
\endif
SELECT make('reused', 1000); SELECT churn('reused') \gexec
VACUUM reused; INSERT INTO reused SELECT g FROM generate_series(2000, 2400) g;
SELECT make('emptied', 1000); DELETE FROM emptied; VACUUM emptied;
SELECT make('shortened', 1000); ANALYZE shortened; DELETE FROM shortened WHERE id > 100; VACUUM shortened;

SELECT make('savepoints', 300);
BEGIN;
SAVEPOINT a; DELETE FROM savepoints WHERE id < 50; RELEASE a;
SAVEPOINT b; UPDATE savepoints SET v = 'never' WHERE id < 100;
SAVEPOINT c; INSERT INTO savepoints VALUES (-1); RELEASE c; ROLLBACK TO b;
INSERT INTO savepoints VALUES (-2); UPDATE savepoints SET v = 'combo' WHERE id = -2;
SAVEPOINT d; DELETE FROM savepoints WHERE id = -2; ROLLBACK TO d;
SELECT FROM savepoints WHERE id > 200 FOR SHARE;
SAVEPOINT e; UPDATE savepoints SET v = 'never' WHERE id > 280; ROLLBACK TO e;
SAVEPOINT f; UPDATE savepoints SET v = 'multi' WHERE id BETWEEN 250 AND 290;
COMMIT;
BEGIN; SAVEPOINT a; INSERT INTO savepoints VALUES (-3); RELEASE a; ROLLBACK;
DO $$ BEGIN FOR i IN 1001..1200 LOOP
  BEGIN INSERT INTO savepoints VALUES (i); PERFORM 1 / (i % 3); EXCEPTION WHEN division_by_zero THEN END;
END LOOP; END $$;

SELECT make('locked', 100);
SELECT FROM locked WHERE id < 20 FOR UPDATE;
SELECT FROM locked WHERE id BETWEEN 20 AND 39 FOR NO KEY UPDATE;
SELECT FROM locked WHERE id BETWEEN 40 AND 59 FOR SHARE;
CREATE TABLE referring (id int PRIMARY KEY REFERENCES locked);
INSERT INTO referring SELECT generate_series(60, 80);

SELECT make('chains', 200);
SELECT format('BEGIN; UPDATE chains SET v = %s WHERE id %% 9 = %s; %s', i, i % 4, CASE i % 5 WHEN 0 THEN 'ROLLBACK' ELSE 'COMMIT' END)
  FROM generate_series(1, 60) i \gexec
SELECT make('late_index', 200); UPDATE late_index SET v = 'hot' WHERE id % 4 = 0;
REINDEX TABLE late_index; UPDATE late_index SET v = 'hotter' WHERE id % 8 = 0;

SELECT make('upserted', 100);
INSERT INTO upserted SELECT g, 'new' FROM generate_series(90, 110) g ON CONFLICT DO NOTHING;
INSERT INTO upserted SELECT g, 'newer' FROM generate_series(80, 120) g ON CONFLICT (id) DO UPDATE SET v = excluded.v WHERE excluded.id % 2 = 0;

SELECT make('undone', 100);
BEGIN; TRUNCATE undone; INSERT INTO undone VALUES (-1); ROLLBACK;
BEGIN; ALTER TABLE undone ALTER id TYPE bigint, DROP v, ADD w int DEFAULT 4; ALTER TABLE undone RENAME TO never; ROLLBACK;
BEGIN; DROP TABLE undone; ROLLBACK;

BEGIN; CREATE TABLE copied (id int PRIMARY KEY, v text);
COPY copied FROM stdin (FREEZE);
1	one
2	\N
\.
COMMIT;

CREATE UNLOGGED TABLE unlogged (id int PRIMARY KEY, v text);
INSERT INTO unlogged SELECT g, repeat(md5(g::text), g * 40) FROM generate_series(1, 50) g;
SELECT make('cold', 1000); SELECT churn('cold') \gexec

-- Last, since they hold back pruning and freezing.
SELECT make('prepared', 100);
BEGIN; INSERT INTO prepared VALUES (-1); PREPARE TRANSACTION 'insert';
BEGIN; UPDATE prepared SET v = 'never' WHERE id < 10; SAVEPOINT a; DELETE FROM prepared WHERE id = 11; PREPARE TRANSACTION 'update';
BEGIN; DELETE FROM prepared WHERE id > 90; PREPARE TRANSACTION 'delete';
BEGIN; UPDATE prepared SET v = 'kept' WHERE id = 50; PREPARE TRANSACTION 'commit'; COMMIT PREPARED 'commit';
BEGIN; UPDATE prepared SET v = 'never' WHERE id = 51; PREPARE TRANSACTION 'abort'; ROLLBACK PREPARED 'abort';
BEGIN; CREATE TABLE in_doubt (id int); ALTER TABLE hinted SET (fillfactor = 50); PREPARE TRANSACTION 'ddl';
DELETE FROM prepared WHERE id = 60;
