-- Scaled integers
SELECT sum(price), avg(price), sum(rate), sum(large), avg(free), stddev(rate), var_pop(large), var_samp(falling) FROM forms WHERE id <> 20000
SELECT few, sum(price * (1 - rate)), sum(price * (1 - rate) * (1.5 + few)), avg(large + large), sum(large * rate), sum(free - price), count(price), count(*) FROM forms GROUP BY 1 ORDER BY 1
SELECT tail, sum(price * rate), max(price * rate), sum(price + 1), count(DISTINCT price + 1), sum(rate * 2) FROM forms WHERE id < 19000 GROUP BY 1 ORDER BY 1
SELECT id / 2, sum(price * rate), sum(price), avg(rate - few) FROM forms GROUP BY 1 HAVING sum(price) > 400 OR sum(price) IS NULL ORDER BY 1
SELECT few, flag, sum(price * rate), count(*) FROM forms WHERE id < 19000 GROUP BY CUBE (1, 2) ORDER BY 1, 2, 4, 3
SELECT id, price * rate - large, round(price * rate + 1, 3) / 7, -price + falling, price * 0 FROM forms WHERE id % 41 = 0 OR id = 20000 ORDER BY 1
SELECT count(*) FILTER (WHERE price < 100), count(*) FROM forms WHERE price >= -250.5 AND price <> 0 AND (rate > 0.123456 OR 0.1 >= rate OR large = 4611686018427387904) AND free < 1e40
SELECT count(*) FROM forms WHERE price > 'NaN' OR price = 'NaN' OR price < NULL OR rate = 0.5 OR rate <= -0.499
-- Keys
SELECT falling, count(*) FROM forms GROUP BY 1 ORDER BY 1
SELECT jumping, count(*), sum(id) FROM forms GROUP BY 1 ORDER BY 1
SELECT code, flag, label, count(*) FROM forms GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
SELECT free, few, count(*) FROM forms WHERE id < 8000 GROUP BY 1, 2 ORDER BY 1, 2
SELECT extract(year FROM day), round(price / 1000), price * 2 > 0, count(*) FROM forms WHERE id < 9000 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
SELECT a.id, a.label, a.free, a.few, b.flag, count(*) FROM forms b LEFT JOIN forms a ON a.id = b.tail GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 5
-- Joins
SELECT count(*), sum(a.price), min(b.label), sum(length(b.code)), count(b.price) FROM forms a JOIN forms b ON a.id = b.id + 1 AND a.few IS DISTINCT FROM b.few WHERE a.id <> 20000
SELECT count(*), count(a.id), count(b.id) FROM forms a FULL JOIN forms b ON a.few - 3 = b.few AND a.tail - 700 = -b.tail
SELECT count(*), sum(id) FROM forms WHERE id IN (SELECT id * 3 FROM forms WHERE id % 20 = 0)
SELECT count(*), sum(id) FROM forms WHERE tail = ANY (ARRAY(SELECT generate_series(1, 1400, 2))) AND few > 4
-- Conditions
SELECT count(*) FILTER (WHERE day < timestamp '2000-01-01'), count(*) FILTER (WHERE timestamp '2000-01-01 12:00' >= day), count(*) FILTER (WHERE day = timestamptz '1999-06-01') FROM forms
SELECT count(*), min(day), max(day) FROM forms WHERE day > timestamp '1999-12-01' AND day <= timestamp '2000-01-01'
SELECT count(*), min(day), max(day) FROM forms WHERE day >= timestamp '1999-12-01 00:00:01' AND day < timestamp '2000-01-01 00:00:01'
SELECT count(*) FILTER (WHERE code = 'abcdefgh'), count(*) FILTER (WHERE code <> 'abc  '), count(*) FILTER (WHERE flag IN ('', 'é')), count(*) FILTER (WHERE label NOT IN ('Kx ', 'Kx', '')), count(*) FILTER (WHERE (code IN ('ab', NULL)) IS NULL) FROM forms
SELECT count(*) FILTER (WHERE few IN (-1, 2, 6)), count(*) FILTER (WHERE few NOT IN (1, 100000)), count(*) FILTER (WHERE jumping IN (7, 9000000000000000000)) FROM forms
SELECT count(*) FILTER (WHERE label LIKE '%needle'), count(*) FILTER (WHERE label NOT LIKE 'K_ %NEEDLE%'), count(*) FILTER (WHERE label ILIKE '%x NeeD%'), count(*) FILTER (WHERE label NOT ILIKE '%İk'), count(*) FILTER (WHERE code LIKE '%h  %') FROM forms
SELECT count(*) FROM forms WHERE few <> 0 AND 10 / few > 2 AND tail < 10 AND flag = 'a'
