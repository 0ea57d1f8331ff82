-- What analysts, applications and people type. A query follows the line that names it.

-- star-brands-of-a-month
SELECT d.year, p.brand, sum(s.paid) FROM sales s JOIN days d ON d.id = s.day_id JOIN products p ON p.id = s.product_id
WHERE d.month = 11 AND p.category_id < 8 GROUP BY 1, 2 ORDER BY 1, 3 DESC, 2 LIMIT 100;

-- star-averages
SELECT p.sku, avg(s.quantity), avg(s.list_price), avg(s.discount), avg(s.paid) FROM sales s JOIN customers c ON c.id = s.customer_id
JOIN days d ON d.id = s.day_id JOIN products p ON p.id = s.product_id WHERE c.segment = 'student' AND d.year = 2023 GROUP BY 1 ORDER BY 1 LIMIT 100;

-- snowflake-rollup
SELECT r.name, k.department, d.year, sum(s.paid), sum(s.profit) FROM sales s JOIN stores t ON t.id = s.store_id JOIN regions r ON r.id = t.region_id
JOIN products p ON p.id = s.product_id JOIN categories k ON k.id = p.category_id JOIN days d ON d.id = s.day_id GROUP BY ROLLUP (1, 2, 3) ORDER BY 1, 2, 3;

-- cube
SELECT payment, quantity, promotion_id IS NULL, count(*), sum(discount) FROM sales GROUP BY CUBE (1, 2, 3);

-- rollup-ranked
SELECT * FROM (SELECT k.department, p.brand, sum(s.profit) / sum(s.paid) AS margin,
    rank() OVER (PARTITION BY grouping(p.brand), k.department ORDER BY sum(s.profit) / sum(s.paid)) AS place
  FROM sales s JOIN products p ON p.id = s.product_id JOIN categories k ON k.id = p.category_id JOIN days d ON d.id = s.day_id
  WHERE d.year = 2022 GROUP BY ROLLUP (k.department, p.brand)) m WHERE place <= 5;

-- weekdays-across
SELECT t.name, sum(CASE WHEN d.weekday = 'Mon' THEN s.paid END), sum(CASE WHEN d.weekday = 'Tue' THEN s.paid END), sum(CASE WHEN d.weekday = 'Wed' THEN s.paid END),
  sum(CASE WHEN d.weekday IN ('Sat', 'Sun') THEN s.paid ELSE 0 END) FROM sales s JOIN days d ON d.id = s.day_id JOIN stores t ON t.id = s.store_id GROUP BY 1 ORDER BY 1;

-- channels-union
SELECT channel, d.year, d.quarter, count(*), sum(paid) FROM (SELECT 'store' AS channel, day_id, product_id, paid FROM sales UNION ALL SELECT 'web', day_id, product_id, paid FROM web_sales
  UNION ALL SELECT 'return', day_id, product_id, -refund FROM returns) f JOIN days d ON d.id = day_id JOIN products p ON p.id = product_id WHERE p.price > 250 GROUP BY ROLLUP (1, 2, 3);

-- year-over-year
WITH yearly AS (SELECT c.id, c.name, d.year, sum(s.paid - s.discount) AS total FROM sales s JOIN customers c ON c.id = s.customer_id JOIN days d ON d.id = s.day_id GROUP BY 1, 2, 3)
SELECT a.id, a.name, b.total / a.total FROM yearly a JOIN yearly b ON a.id = b.id WHERE a.year = 2022 AND b.year = 2023 AND a.total > 0 AND b.total > 3 * a.total ORDER BY 1 LIMIT 100;

-- return-rate
SELECT p.brand, count(r.sale_id)::numeric / count(*), coalesce(sum(r.refund), 0) FROM sales s LEFT JOIN returns r ON r.sale_id = s.id JOIN products p ON p.id = s.product_id GROUP BY 1;

-- above-their-store
WITH spent AS (SELECT customer_id, store_id, sum(paid) AS total FROM sales WHERE day_id BETWEEN 700 AND 701 GROUP BY 1, 2)
SELECT c.email FROM spent a JOIN customers c ON c.id = a.customer_id WHERE a.total > (SELECT 4 * avg(total) FROM spent b WHERE b.store_id = a.store_id) ORDER BY 1 LIMIT 100;

-- both-channels
SELECT count(*) FROM (SELECT customer_id, day_id FROM sales WHERE day_id < 400 INTERSECT SELECT customer_id, day_id FROM web_sales WHERE day_id < 400) b;

-- wide-except
SELECT count(*) FROM (SELECT id, day_id, quantity, list_price, paid, payment FROM web_sales EXCEPT SELECT id, day_id, quantity, list_price, paid, payment FROM sales WHERE id % 3 = 0) e;

-- full-join-of-channels
SELECT count(*) FILTER (WHERE w.product_id IS NULL), count(*) FILTER (WHERE s.product_id IS NULL), count(*)
FROM (SELECT DISTINCT customer_id, product_id FROM sales WHERE day_id > 1400) s FULL JOIN (SELECT DISTINCT customer_id, product_id FROM web_sales WHERE day_id > 1400) w USING (customer_id, product_id);

-- store-only-customers
SELECT c.segment, count(*) FROM customers c WHERE EXISTS (SELECT FROM sales s JOIN days d ON d.id = s.day_id WHERE s.customer_id = c.id AND d.year = 2024 AND d.quarter = 1)
  AND NOT EXISTS (SELECT FROM web_sales w WHERE w.customer_id = c.id AND w.day_id > 1000) GROUP BY 1;

-- buckets-by-subquery
SELECT (SELECT avg(paid) FROM sales WHERE quantity BETWEEN 1 AND 5), (SELECT avg(paid) FROM sales WHERE quantity BETWEEN 6 AND 10),
  (SELECT count(*) FROM sales WHERE quantity > 10 AND (discount > 5 OR profit < 0));

-- distinct-counts
SELECT d.year, count(DISTINCT s.customer_id), count(DISTINCT s.product_id) FROM sales s JOIN days d ON d.id = s.day_id GROUP BY 1;

-- spread
SELECT store_id, stddev_samp(quantity), var_pop(paid), min(profit), max(profit) FROM sales GROUP BY 1;

-- medians
SELECT payment, percentile_cont(0.5) WITHIN GROUP (ORDER BY paid) FROM web_sales GROUP BY 1;

-- moving-average
SELECT store_id, day_id, avg(total) OVER (PARTITION BY store_id ORDER BY day_id ROWS 6 PRECEDING) AS mean
FROM (SELECT store_id, day_id, sum(paid) AS total FROM sales GROUP BY 1, 2) t ORDER BY mean DESC, 1, 2 LIMIT 20;

-- running-total
SELECT max(so_far), count(*) FROM (SELECT sum(paid) OVER (PARTITION BY customer_id ORDER BY id) AS so_far FROM web_sales) r;

-- top-of-each-category
SELECT * FROM (SELECT p.category_id, p.id, sum(s.paid), row_number() OVER (PARTITION BY p.category_id ORDER BY sum(s.paid) DESC, p.id) AS n
  FROM sales s JOIN products p ON p.id = s.product_id GROUP BY 1, 2) t WHERE n <= 3;

-- share-of-department
SELECT p.sku, sum(w.paid) * 100 / sum(sum(w.paid)) OVER (PARTITION BY k.department) FROM web_sales w JOIN products p ON p.id = w.product_id
JOIN categories k ON k.id = p.category_id JOIN days d ON d.id = w.day_id WHERE d.day BETWEEN '2023-02-01' AND '2023-03-03' GROUP BY p.sku, k.department ORDER BY 2 DESC, 1 LIMIT 100;

-- many-groups
SELECT customer_id, product_id, sum(quantity) FROM sales GROUP BY 1, 2 HAVING count(*) > 2;

-- groups-by-text
SELECT c.city, c.segment, count(*), sum(s.paid) FROM sales s JOIN customers c ON c.id = s.customer_id GROUP BY 1, 2 ORDER BY 4 DESC LIMIT 20;

-- bought-again
SELECT count(*) FROM returns r JOIN web_sales w ON w.customer_id = r.customer_id AND w.day_id BETWEEN r.day_id AND r.day_id + 30;

-- rounded-formula
SELECT sum(round(paid * 1.19 - discount / 2, 2)), avg(profit / nullif(paid, 0)) FROM web_sales;

-- logarithms
SELECT sum(ln(price + 1)), sum(exp(price / 100)), sum(power(price, 1.5)) FROM products;

-- row-by-key
SELECT * FROM tickets WHERE id = 431207;

-- row-by-email
SELECT id, name, profile FROM customers WHERE email = (SELECT email FROM customers WHERE id = 77123);

-- rows-by-keys
SELECT id, title FROM tickets WHERE id IN (5, 1007, 20011, 30029, 140051, 250007, 360023, 470003, 580001, 599999);

-- row-with-its-relations
SELECT s.id, s.paid, c.name, p.name, t.name, d.day FROM sales s JOIN customers c ON c.id = s.customer_id JOIN products p ON p.id = s.product_id
LEFT JOIN stores t ON t.id = s.store_id JOIN days d ON d.id = s.day_id WHERE s.customer_id = 4242;

-- page-by-key
SELECT id, title, created_at FROM tickets WHERE created_at < '2024-06-01' ORDER BY created_at DESC LIMIT 50;

-- page-by-offset
SELECT id, title FROM tickets ORDER BY id LIMIT 50 OFFSET 200000;

-- page-filtered
SELECT t.id, t.title, c.name FROM tickets t JOIN customers c ON c.id = t.customer_id WHERE t.status = 'pending' AND t.priority = 1 ORDER BY t.created_at DESC LIMIT 25;

-- page-without-index
SELECT id, name FROM customers ORDER BY name, id LIMIT 20 OFFSET 100;

-- count-all
SELECT count(*) FROM sales;

-- count-unvacuumed
SELECT count(*) FROM events;

-- count-by-index
SELECT count(*) FROM tickets WHERE status = 'open';

-- count-of-a-range
SELECT count(*) FROM sales WHERE customer_id BETWEEN 1000 AND 9000;

-- counts-by-status
SELECT status, count(*) FROM tickets GROUP BY 1;

-- extremes
SELECT min(created_at), max(created_at), max(id) FROM tickets;

-- first-distinct
SELECT DISTINCT customer_id FROM sales ORDER BY 1 LIMIT 20;

-- first-groups
SELECT product_id, count(*), sum(paid) FROM sales WHERE product_id > 9000 GROUP BY 1 ORDER BY 1 LIMIT 10;

-- first-numbered
SELECT id, row_number() OVER (ORDER BY id), lag(created_at) OVER (ORDER BY id) FROM tickets ORDER BY id LIMIT 20;

-- latest-of-each
SELECT DISTINCT ON (customer_id) customer_id, kind, at FROM events ORDER BY customer_id, at DESC;

-- latest-by-lateral
SELECT c.id, e.kind, e.at FROM customers c, LATERAL (SELECT kind, at FROM events WHERE customer_id = c.id ORDER BY at DESC LIMIT 1) e WHERE c.id <= 5000;

-- latest-by-window
SELECT count(*), max(at) FROM (SELECT at, row_number() OVER (PARTITION BY customer_id ORDER BY at DESC) AS n FROM events) e WHERE n = 1;

-- counts-in-the-list
SELECT c.id, (SELECT count(*) FROM tickets t WHERE t.customer_id = c.id), (SELECT max(paid) FROM sales s WHERE s.customer_id = c.id) FROM customers c WHERE c.city = 'City 500';

-- never-wrote
SELECT count(*) FROM customers c LEFT JOIN tickets t ON t.customer_id = c.id WHERE t.id IS NULL;

-- duplicates
SELECT title, count(*) FROM tickets GROUP BY 1 HAVING count(*) > 300;

-- daily-series
SELECT date_trunc('day', at), count(*), count(*) FILTER (WHERE kind = 'error'), max(duration) FROM events WHERE at >= '2025-06-01' GROUP BY 1 ORDER BY 1;

-- monthly-labels
SELECT to_char(created_at, 'YYYY-MM'), count(*), avg(closed_at - created_at) FROM tickets GROUP BY 1 ORDER BY 1;

-- sessions
SELECT count(*) FROM (SELECT at - lag(at) OVER (PARTITION BY customer_id ORDER BY at) AS gap FROM events WHERE kind <> 'view') g WHERE gap > interval '30 days';

-- json-fields
SELECT payload -> 'device' ->> 'os', count(*) FROM events WHERE (payload ->> 'status')::int >= 500 GROUP BY 1;

-- json-contains
SELECT count(*) FROM customers WHERE profile @> '{"plan": "pro", "newsletter": true}';

-- json-nested
SELECT json_build_object('id', c.id, 'name', c.name, 'tickets', (SELECT json_agg(json_build_object('id', t.id, 'title', t.title) ORDER BY t.id) FROM tickets t WHERE t.customer_id = c.id))
FROM customers c WHERE c.id BETWEEN 50000 AND 52000;

-- jsonb-rows
SELECT sum(length(to_jsonb(t)::text)) FROM tickets t WHERE id <= 200000;

-- jsonb-objects
SELECT count(DISTINCT jsonb_build_object('kind', kind, 'who', customer_id, 'device', payload -> 'device')) FROM events WHERE id <= 300000;

-- rows-as-text
SELECT sum(hashtext(t::text)) FROM tickets t;

-- search-words
SELECT id, ts_rank(to_tsvector('english', body), q) AS rank FROM tickets, websearch_to_tsquery('english', 'warranty battery receipt') q
WHERE to_tsvector('english', body) @@ q ORDER BY rank DESC, id LIMIT 10;

-- search-ilike
SELECT count(*) FROM tickets WHERE body ILIKE '%Courier%DAMAGED%' OR title ILIKE '%zürich%';

-- search-regexp
SELECT count(*) FROM tickets WHERE body ~ 'no 4[0-9]{3}7 ';

-- text-functions
SELECT split_part(email, '@', 2), count(*), max(length(upper(name))) FROM customers GROUP BY 1;

-- tags
SELECT tag, count(*) FROM tickets, unnest(tags) tag WHERE priority = 5 GROUP BY 1;

-- lists
SELECT agent_id, string_agg(title, '; ' ORDER BY id), array_agg(id ORDER BY id) FROM tickets WHERE status = 'spam' AND agent_id IS NOT NULL GROUP BY 1;

-- hierarchy
WITH RECURSIVE below AS (SELECT id, 0 AS depth FROM agents WHERE id = 2 UNION ALL SELECT a.id, depth + 1 FROM agents a JOIN below b ON a.manager_id = b.id)
SELECT depth, count(*) FROM below GROUP BY 1;

-- one-row-a-step
WITH RECURSIVE n (i, total) AS (SELECT 1, 1::int8 UNION ALL SELECT i + 1, total + i FROM n WHERE i < 100000) SELECT max(total) FROM n;

-- many-rows-out
SELECT * FROM tickets WHERE id <= 200000;

-- sorted-rows-out
SELECT email, name, born FROM customers ORDER BY email;
