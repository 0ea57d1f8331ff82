-- A step is a line, with the indented lines after it. "11:" keeps it for that version and later
-- ones, and "bulk:" marks one that writes many records. :round counts from 1, and :scratch is a folder.

-- Heap pages: every way to write a row, with pages that VACUUM has marked all-visible.
INSERT INTO accounts (kind, balance, note) SELECT n % 5, random() * 1000, noise(40) FROM generate_series(1, 250) n
INSERT INTO accounts (kind, balance, note) SELECT 5, NULL, noise(9000) FROM generate_series(1, 2)
VACUUM (FREEZE) accounts
SELECT id FROM accounts WHERE random() < 0.05 FOR UPDATE
UPDATE accounts SET balance = balance + 1 WHERE random() < 0.1
UPDATE accounts SET balance = balance + 1 WHERE id % 50 = 7
UPDATE accounts SET balance = balance + 1 WHERE id % 50 = 7
VACUUM accounts
UPDATE accounts SET note = note || noise(300), kind = 6 WHERE random() < 0.08
UPDATE accounts SET note = noise(7000) WHERE id = (SELECT min(id) FROM accounts WHERE kind = 5)
VACUUM accounts
DELETE FROM accounts WHERE random() < 0.2 AND id > 3
VACUUM accounts
INSERT INTO accounts (id, kind, balance) SELECT n, 0, 0 FROM generate_series(1, 25) n
  ON CONFLICT (id) DO UPDATE SET balance = excluded.balance
INSERT INTO raced VALUES (:round, true) ON CONFLICT (id) DO NOTHING
INSERT INTO parts SELECT n, n % 2 FROM generate_series(1, 10) n
11: UPDATE parts SET side = 1 - side WHERE random() < 0.4 OR id = 1
COPY (SELECT generate_series(1, 300)) TO ':scratch/ids'
BEGIN; TRUNCATE loaded; COPY loaded (id) FROM ':scratch/ids' (FREEZE); COMMIT
COPY (SELECT generate_series(301, 400)) TO ':scratch/ids'
COPY loaded (id) FROM ':scratch/ids'

-- Row locks that share a row, and so make multixacts.
BEGIN; UPDATE accounts SET balance = -:round WHERE id = 1; SELECT id FROM accounts WHERE id = 2 FOR SHARE; PREPARE TRANSACTION 'one'
BEGIN; SELECT id FROM accounts WHERE id IN (1, 3) FOR KEY SHARE; SELECT id FROM accounts WHERE id = 2 FOR SHARE; PREPARE TRANSACTION 'other'
UPDATE accounts SET balance = -:round WHERE id = 3
COMMIT PREPARED 'one'
COMMIT PREPARED 'other'

-- Savepoints, a rollback, and prepared transactions, of which one outlasts the round.
BEGIN; INSERT INTO journal VALUES (:round, 'top');
  SAVEPOINT a; INSERT INTO journal VALUES (:round, 'released'); RELEASE a;
  SAVEPOINT b; DELETE FROM journal; CREATE TABLE never (id int); ROLLBACK TO b; COMMIT
BEGIN; DELETE FROM parts; INSERT INTO journal VALUES (:round, 'rolled back'); ROLLBACK
BEGIN; SAVEPOINT a; INSERT INTO journal VALUES (:round, 'prepared'); CREATE TABLE passing (id int); PREPARE TRANSACTION 'kept'
BEGIN; INSERT INTO journal VALUES (:round, 'abandoned'); CREATE TABLE never (id int); PREPARE TRANSACTION 'abandoned'
COMMIT PREPARED 'kept'
ROLLBACK PREPARED 'abandoned'

-- B-trees: splits at every level, deletion of whole branches, and growth from a skinny tree.
INSERT INTO tall SELECT n, noise(1800) FROM generate_series(1, 90) n
DELETE FROM tall WHERE key BETWEEN '3' AND 'c'
VACUUM tall
DELETE FROM tall
VACUUM tall
INSERT INTO tall SELECT n, noise(1800) FROM generate_series(1, 30) n
VACUUM tall

-- Posting lists, with new rows in the gaps between their TIDs.
INSERT INTO repeats SELECT n, n % 7, repeat('x', 300 * (n % 2)) FROM generate_series(1, 500) n
DELETE FROM repeats WHERE random() < 0.4
VACUUM repeats
INSERT INTO repeats SELECT n, random() * 6, repeat('x', 300 * (n % 2)) FROM generate_series(1, 350) n
DELETE FROM repeats WHERE random() < 0.2
UPDATE repeats SET kind = kind + 1 WHERE random() < 0.2
INSERT INTO repeats SELECT n, random() * 12, repeat('x', 300) FROM generate_series(1, 200) n
UPDATE repeats SET id = id + 4 WHERE pad <> ''
UPDATE repeats SET id = id + 4 WHERE pad <> ''
DELETE FROM repeats WHERE id % 4 <> 0
VACUUM repeats

-- Entries that a scan has marked dead make room for new ones.
INSERT INTO repeats SELECT n, 100 + n, repeat('y', 300) FROM generate_series(1, 100) n
DELETE FROM repeats WHERE kind > 100
BEGIN; SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SELECT count(id) FROM repeats WHERE kind > 100; COMMIT
INSERT INTO repeats SELECT n, 100 + n, repeat('z', 300) FROM generate_series(1, 100) n

-- Full pages of posting lists, which must split to take a TID in the middle of one.
TRUNCATE triples
WITH keys AS (SELECT noise(700 + n % 2) FROM generate_series(1, 55) n)
  INSERT INTO triples SELECT pass, noise FROM generate_series(1, 3) pass, keys ORDER BY pass
DELETE FROM triples WHERE pass = 2
VACUUM triples
REINDEX INDEX triples_key
INSERT INTO triples SELECT 4, key FROM triples WHERE pass = 1

-- GIN: the pending list, the tree of keys, and a posting tree that loses a leaf.
INSERT INTO tagged SELECT n, ARRAY(SELECT (random() * 300)::int + 0 * n FROM generate_series(1, 25)), ARRAY[noise(1200 + n), 'all']
  FROM generate_series(1, 70) n
INSERT INTO tagged VALUES (0, ARRAY(SELECT generate_series(1, 900)), NULL)
DELETE FROM tagged WHERE random() < 0.5
VACUUM tagged
INSERT INTO tagged SELECT n, ARRAY[n, 7], ARRAY['all'] FROM generate_series(1, 5) n
TRUNCATE crowd
COPY (SELECT generate_series(1, 3000)) TO ':scratch/ids'
bulk: COPY crowd (id) FROM ':scratch/ids'
SELECT gin_clean_pending_list('crowd_tags')
COPY (SELECT generate_series(3001, 20000)) TO ':scratch/ids'
bulk: COPY crowd (id) FROM ':scratch/ids'
SELECT gin_clean_pending_list('crowd_tags')
bulk: DELETE FROM crowd WHERE id BETWEEN 5500 AND 15500 OR id % 100 = 0
VACUUM crowd
INSERT INTO crowd (id) SELECT generate_series(20001, 20060)
SELECT gin_clean_pending_list('crowd_tags')

-- BRIN: summaries that are made, grow in place, outgrow their page, and go.
INSERT INTO readings SELECT n, 'm' || noise(250) FROM generate_series(1, 40) n
SELECT brin_summarize_new_values('readings_label')
UPDATE readings SET label = chr(110 + :round % 10) || noise(700) WHERE random() < 0.3
SELECT brin_desummarize_range('readings_label', n) FROM generate_series(2, 4) n
DELETE FROM readings WHERE random() < 0.5

-- Files that come and go.
INSERT INTO rewritten SELECT :round * 100 + n, n FROM generate_series(1, 20) n
ALTER TABLE rewritten ALTER amount TYPE numeric USING amount + 1
VACUUM FULL rewritten
ALTER TABLE passing ADD note text DEFAULT 'new'; INSERT INTO passing VALUES (1); CREATE INDEX ON passing (id)
DROP TABLE passing
INSERT INTO hashed VALUES (:round); INSERT INTO fleeting DEFAULT VALUES

-- It would keep VACUUM from the next round's work, so that round ends it first.
BEGIN; INSERT INTO journal VALUES (:round, 'in doubt'); PREPARE TRANSACTION 'lasting'
