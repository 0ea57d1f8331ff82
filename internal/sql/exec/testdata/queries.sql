-- Each is run under several plans, worker counts, batch sizes and memory limits.
SELECT ctid, xmin, xmax, * FROM churned WHERE a = 3 AND b < 100
SELECT id, note FROM churned WHERE hot = 2 AND f > 100
SELECT id FROM churned WHERE g = 7 OFFSET 300 LIMIT 20
SELECT id FROM churned LIMIT 0
SELECT count(*), sum(id) FROM churned WHERE false
SELECT count(*) FROM churned WHERE a = NULL

-- Skip scans.
SELECT id FROM churned WHERE b = 5
SELECT id FROM churned WHERE c IS NULL AND b IN (1, 2, 299) AND a > 10
SELECT count(*), sum(id) FROM churned WHERE c = 2
SELECT count(*), sum(id) FROM churned WHERE a IS NULL AND b IS NULL
SELECT id FROM churned WHERE at BETWEEN '2024-03-01' AND '2024-03-02'

-- Ordered scans. The results have no ties that could differ.
SELECT a, b, c FROM churned ORDER BY a, b DESC, c NULLS FIRST LIMIT 700
SELECT a, b, c FROM churned ORDER BY a DESC, b, c DESC NULLS LAST LIMIT 700
SELECT a, b FROM churned ORDER BY a, b LIMIT 50
SELECT b FROM churned WHERE a = 5 ORDER BY b LIMIT 40 OFFSET 100
SELECT a, b FROM churned WHERE b IN (3, 200) AND hot = 1 ORDER BY a DESC, b LIMIT 60
SELECT word FROM churned WHERE word > 'f' AND id % 3 = 0 ORDER BY word DESC LIMIT 25
SELECT word FROM churned ORDER BY word NULLS FIRST LIMIT 60
SELECT word FROM churned WHERE word LIKE 'a%' ORDER BY word NULLS FIRST LIMIT 60
SELECT day FROM churned ORDER BY day
SELECT r + 0 FROM churned ORDER BY r DESC NULLS LAST LIMIT 300
SELECT min(a), max(a), min(word), max(word), min(day), max(local) FROM churned
SELECT min(b), max(b) FROM churned WHERE a = 4 AND hot = 2
SELECT min(word), max(day) FROM churned WHERE a = 1000
SELECT min(n), max(n), min(r), max(r) FROM churned

-- Ranges of ctid.
SELECT count(*), sum(id) FROM churned WHERE ctid >= '(1000,0)' AND ctid < '(3000,2)'
SELECT id FROM churned WHERE ctid IN ('(0,1)', '(0,2)', '(700,3)', '(4000000,1)')
SELECT count(*) FROM churned WHERE ctid < '(5,1)' OR ctid > '(9000,1)'
SELECT count(*) FROM churned WHERE ctid <= '(4294967295,65535)'

-- Sorts and groups.
SELECT * FROM churned ORDER BY f DESC NULLS LAST, id LIMIT 1500
SELECT ctid, xmin, note || word, tags, doc FROM churned WHERE hot = 2 AND a > 3 ORDER BY lower(note), id OFFSET 7 LIMIT 30
SELECT * FROM churned ORDER BY ctid DESC LIMIT 3
SELECT * FROM churned ORDER BY note, id OFFSET 49000
SELECT * FROM churned ORDER BY note LIMIT 0
SELECT id, word, f FROM churned ORDER BY f DESC, word, id
SELECT id FROM churned ORDER BY n, id DESC OFFSET 40000 LIMIT 10
SELECT b, count(*), sum(id), avg(n), count(DISTINCT a) FROM churned GROUP BY b
SELECT n, sum(f), avg(r) FROM churned WHERE a < 10 GROUP BY n HAVING count(*) > 30
SELECT DISTINCT word, c FROM churned
SELECT a, string_agg(note, ','), array_agg(id) FROM churned WHERE g = 3 GROUP BY a

-- Partitions.
SELECT tableoid::regclass, * FROM parted WHERE a = 3
SELECT sum(f), count(*) FROM parted WHERE a IN (1, 2) OR id > 44000
SELECT id FROM parted WHERE word LIKE '%abc%'
SELECT * FROM parted ORDER BY id DESC LIMIT 5
SELECT min(id), max(id) FROM parted WHERE a = 7
SELECT count(*) FROM ONLY parted
