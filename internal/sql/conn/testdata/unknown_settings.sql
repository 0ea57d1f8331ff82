-- The server has America/New_York, "ISO, DMY" and sql_standard, in a file that pgsift does not have.
SELECT count(*), min(at) AT TIME ZONE 'UTC', extract(epoch FROM max(at)) FROM o WHERE at > '2026-02-01 00:00Z'
SELECT count(*) FROM o WHERE at + interval '36 hours' < '2026-02-10 12:00 Europe/Paris' AND at > '2026-02-01 10:00 EST'
SELECT date_trunc('day', at, 'Asia/Tokyo') AT TIME ZONE 'UTC', date_trunc('second', at) = at FROM o
SELECT day, day + 1, day::text, day < local, local + interval '1 month', to_char(local, 'DD Mon YYYY'), to_json(local) FROM o
SELECT count(*) FROM o WHERE day < timestamp '2026-03-01 12:00' AND local > date '2026-02-03'
SELECT date '2026-03-04', date '25/03/2026', date '4 March 2026', date 'Mar 4, 2026', date '20260304', date '03/03/2026'
SELECT to_timestamp('2026-03-04 10 +02', 'YYYY-MM-DD HH24 TZH') AT TIME ZONE 'UTC', timetz '10:00+02', timestamptz 'infinity'::timestamp
SELECT count(*) OVER (ORDER BY at RANGE '48 hours' PRECEDING) FROM o
SELECT at::date FROM o WHERE false
SELECT to_char(1234.5, '9,999.99'), extract(epoch FROM interval '-1 day +2 hours'), extract(epoch FROM interval '-1 day')
SELECT count(price), max(price) = min(price) FROM o
SELECT count(*) FROM parted WHERE at >= '2026-03-01 00:00-05'
SELECT '2026-02-01 00:00Z'::recent IS NULL
fails: SELECT date '31/31/2026'
refused: SELECT min(at)::date FROM o
refused: SELECT at::text FROM o
refused: SELECT at || '' FROM o
refused: SELECT ARRAY[at]::text FROM o
refused: SELECT o::text FROM o
refused: SELECT tstzrange(at, NULL)::text FROM o
refused: SELECT to_jsonb(at) FROM o
refused: SELECT json_agg(at) FROM o
refused: SELECT format('%s', at) FROM o
refused: SELECT count(*) FROM o WHERE at > '2026-02-01 00:00'
refused: SELECT count(*) FROM o WHERE at > '2026-02-01 00:00 CST'
refused: SELECT count(*) FROM o WHERE at = timestamp '2026-01-31 22:00'
refused: SELECT count(*) FROM o WHERE at < date '2026-02-01'
refused: SELECT count(*) FROM o WHERE at = ANY (ARRAY[timestamp '2026-01-31 22:00'])
refused: SELECT count(*) FROM o WHERE local = timestamptz '2026-02-01 03:00Z'
refused: SELECT count(*) FROM o WHERE day > timestamptz '2030-02-01 03:00Z'
refused: SELECT count(*) FROM parted WHERE at >= date '2026-03-01'
refused: SELECT count(*) FROM o a JOIN o b ON a.at = b.local
refused: SELECT count(*) FROM o WHERE at > now() - interval '1 day'
refused: SELECT count(*) OVER (ORDER BY at RANGE '2 days' PRECEDING) FROM o
refused: SELECT generate_series(at, at + interval '48 hours', '1 day') FROM o
refused: SELECT current_date
refused: SELECT current_time
refused: SELECT localtime
refused: SELECT localtimestamp
refused: SELECT date 'today'
refused: SELECT date 'now'
refused: SELECT time 'now'
refused: SELECT timestamp 'now'
refused: SELECT timetz '10:00'
refused: SELECT date '04/03/2026'
refused: SELECT date '26-03-04'
refused: SELECT '{"04/03/2026 10:00"}'::timestamp[]
refused: SELECT interval '-1 2:03:04'
refused: SELECT price FROM o
refused: SELECT price::numeric FROM o
refused: SELECT to_char(1234.5, '9G999D99')
refused: SELECT to_char(1234.5, 'L9999')
refused: SHOW TimeZone
refused: SHOW lc_time
refused: SELECT current_setting('DateStyle')

-- A value makes a setting known for as long as it holds.
SET TimeZone = 'America/New_York'
SELECT at, at::date, at::text FROM o
RESET TimeZone
refused: SELECT at::date FROM o
BEGIN; SET LOCAL TimeZone = 'Asia/Tokyo'; SELECT at::date FROM o
COMMIT
refused: SELECT at::date FROM o
SELECT set_config('TimeZone', 'UTC', false)
SELECT at::date FROM o
RESET ALL
refused: SELECT at::date FROM o
BEGIN; SET LOCAL work_mem = '1MB'; SET DateStyle = ISO; COMMIT
refused: SELECT date '04/03/2026'
SET DateStyle = SQL
refused: SELECT day FROM o
SET DateStyle = German
SELECT date '04/03/2026'
SET DateStyle TO DEFAULT
refused: SELECT date '04/03/2026'
SET lc_monetary = 'C'
SELECT price FROM o
