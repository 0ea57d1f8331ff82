-- Each table has an index on id, and a history that only the commit log or the hints tell.
CREATE PROCEDURE make(name text, n int) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE format('CREATE TABLE %I (id int PRIMARY KEY, v text) WITH (fillfactor = 70)', name);
  EXECUTE format('INSERT INTO %I SELECT g, ''v'' || g FROM generate_series(1, %s) g', name, n);
END $$;
CREATE PROCEDURE churn(name text) LANGUAGE plpgsql AS $$ BEGIN
  EXECUTE format('UPDATE %I SET v = v || ''u'' WHERE id %% 3 = 0', name); COMMIT;
  EXECUTE format('DELETE FROM %I WHERE id %% 7 = 0', name); COMMIT;
  EXECUTE format('UPDATE %I SET v = ''never'' WHERE id %% 2 = 0', name); ROLLBACK;
  EXECUTE format('DELETE FROM %I WHERE id %% 5 = 0', name); ROLLBACK;
  EXECUTE format('INSERT INTO %I SELECT -g FROM generate_series(1, 50) g', name); ROLLBACK;
  EXECUTE format('UPDATE %I SET id = id + 100000 WHERE id %% 11 = 0 AND id < 100000', name);
END $$;

CALL make('hinted', 1000); CALL churn('hinted'); SELECT count(*) FROM hinted;
CALL make('frozen', 1000); CALL churn('frozen'); VACUUM FREEZE frozen;
CALL make('thawed', 1000); VACUUM FREEZE thawed; CALL churn('thawed');
CALL make('half_vacuumed', 1000); CALL churn('half_vacuumed'); VACUUM (INDEX_CLEANUP off) half_vacuumed;
CALL make('reused', 1000); CALL churn('reused'); VACUUM reused; INSERT INTO reused SELECT g FROM generate_series(2000, 2400) g;
CALL make('emptied', 1000); DELETE FROM emptied; VACUUM emptied;
CALL make('shortened', 1000); ANALYZE shortened; DELETE FROM shortened WHERE id > 100; VACUUM shortened;

CALL make('savepoints', 300);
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

CALL make('locked', 100);
SELECT FROM locked WHERE id < 20 FOR UPDATE;
SELECT FROM locked WHERE id BETWEEN 20 AND 39 FOR NO KEY UPDATE;
SELECT FROM locked WHERE id BETWEEN 40 AND 59 FOR SHARE;
CREATE TABLE referring (id int PRIMARY KEY REFERENCES locked);
INSERT INTO referring SELECT generate_series(60, 80);

CALL make('chains', 200);
DO $$ BEGIN FOR i IN 1..60 LOOP
  UPDATE chains SET v = i WHERE id % 9 = i % 4;
  IF i % 5 = 0 THEN ROLLBACK; ELSE COMMIT; END IF;
END LOOP; END $$;
CALL make('late_index', 200); UPDATE late_index SET v = 'hot' WHERE id % 4 = 0;
REINDEX TABLE late_index; UPDATE late_index SET v = 'hotter' WHERE id % 8 = 0;

CALL make('upserted', 100);
INSERT INTO upserted SELECT g, 'new' FROM generate_series(90, 110) g ON CONFLICT DO NOTHING;
INSERT INTO upserted SELECT g, 'newer' FROM generate_series(80, 120) g ON CONFLICT (id) DO UPDATE SET v = excluded.v WHERE excluded.id % 2 = 0;

CALL make('undone', 100);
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
CALL make('cold', 1000); CALL churn('cold');

-- Last, since they hold back pruning and freezing.
CALL make('prepared', 100);
BEGIN; INSERT INTO prepared VALUES (-1); PREPARE TRANSACTION 'insert';
BEGIN; UPDATE prepared SET v = 'never' WHERE id < 10; SAVEPOINT a; DELETE FROM prepared WHERE id = 11; PREPARE TRANSACTION 'update';
BEGIN; DELETE FROM prepared WHERE id > 90; PREPARE TRANSACTION 'delete';
BEGIN; UPDATE prepared SET v = 'kept' WHERE id = 50; PREPARE TRANSACTION 'commit'; COMMIT PREPARED 'commit';
BEGIN; UPDATE prepared SET v = 'never' WHERE id = 51; PREPARE TRANSACTION 'abort'; ROLLBACK PREPARED 'abort';
BEGIN; CREATE TABLE in_doubt (id int); ALTER TABLE hinted SET (fillfactor = 50); PREPARE TRANSACTION 'ddl';
DELETE FROM prepared WHERE id = 60;
