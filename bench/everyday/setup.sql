-- A retailer's warehouse and its help desk. web_sales and events are changed after the last VACUUM.
SELECT setseed(0.18);
CREATE FUNCTION pick(n int) RETURNS int LANGUAGE sql VOLATILE AS 'SELECT 1 + floor(random() * n)::int';
CREATE FUNCTION skewed(n int) RETURNS int LANGUAGE sql VOLATILE AS 'SELECT 1 + floor(random() ^ 2.5 * n)::int';
CREATE FUNCTION word() RETURNS text LANGUAGE sql VOLATILE AS $$
  SELECT ('{order,late,parcel,refund,broken,invoice,please,thanks,account,delivery,missing,wrong,colour,size,charged,twice,password,login,coupon,expired,
    address,change,cancel,urgent,Monday,Friday,courier,damaged,label,return,warranty,battery,screen,cable,manual,gift,receipt,discount,Zürich,café}'::text[])[skewed(40)] $$;

CREATE TABLE days AS
  SELECT n AS id, d AS day, extract(year FROM d)::int AS year, extract(quarter FROM d)::int AS quarter, extract(month FROM d)::int AS month,
    to_char(d, 'Dy')::char(3) AS weekday, n % 37 = 0 AS is_holiday
  FROM generate_series(1, 1826) n, LATERAL (SELECT date '2020-12-31' + n) c (d);
CREATE TABLE regions AS SELECT n AS id, 'Region ' || chr(64 + n) AS name FROM generate_series(1, 8) n;
CREATE TABLE stores AS SELECT n AS id, 'Store ' || n AS name, pick(8) AS region_id, (500 + pick(4000)) AS floor_space FROM generate_series(1, 200) n;
CREATE TABLE categories AS SELECT n AS id, (initcap(word()) || ' ' || n)::varchar(30) AS name, ('Department ' || n % 9)::char(20) AS department FROM generate_series(1, 100) n;
CREATE TABLE products AS
  SELECT n AS id, ('SKU-' || upper(left(md5(n::text), 10)))::char(16) AS sku, word() || ' ' || word() || ' ' || word() AS name, ('Brand ' || skewed(400))::varchar(20) AS brand,
    pick(100) AS category_id, (pick(30000) / 100.0)::numeric(7, 2) AS price,
    jsonb_build_object('colour', word(), 'weight', pick(5000), 'tags', jsonb_build_array(word(), word())) AS attributes
  FROM generate_series(1, 20000) n;
CREATE TABLE customers AS
  SELECT n AS id, initcap(left(md5(n::text), 7)) || ' ' || initcap(word()) AS name, 'user' || n || '@' || word() || '.example' AS email,
    CASE WHEN random() > 0.04 THEN 'City ' || skewed(900) END AS city, ('{consumer,business,student,public}'::text[])[skewed(4)] AS segment,
    CASE WHEN random() > 0.2 THEN date '1940-01-01' + pick(24000) END AS born,
    jsonb_build_object('plan', ('{free,plus,pro}'::text[])[skewed(3)], 'newsletter', random() < 0.3, 'score', pick(100)) AS profile
  FROM generate_series(1, 200000) n;

CREATE TABLE sales (id bigint, day_id int, customer_id int, product_id int NOT NULL, store_id int, promotion_id int, quantity int,
  list_price numeric(7, 2), discount numeric(7, 2), paid numeric(9, 2), profit numeric(9, 2), payment varchar(10));
CREATE TABLE web_sales (LIKE sales);
INSERT INTO sales SELECT n, 1 + n::int8 * 1826 / 3000001, CASE WHEN random() > 0.03 THEN pick(200000) END, skewed(20000), CASE WHEN random() > 0.01 THEN pick(200) END,
    CASE WHEN random() < 0.3 THEN pick(300) END, q, p, d, q * p - d, CASE WHEN random() > 0.02 THEN q * p * (random() - 0.3)::numeric(3, 2) END,
    ('{card,cash,voucher,transfer}'::text[])[skewed(4)]
  FROM (SELECT n, skewed(20) q, pick(30000) / 100.0 p, (pick(4) / 4) * pick(900) / 100.0 d FROM generate_series(1, 3000000) n) s;
INSERT INTO web_sales SELECT id, day_id, pick(200000), skewed(20000), NULL, promotion_id, quantity, list_price, discount, paid, profit, payment FROM sales WHERE id % 3 = 0;
CREATE TABLE returns AS SELECT id AS sale_id, least(day_id + pick(30), 1826) AS day_id, product_id, customer_id, (paid * 0.9)::numeric(9, 2) AS refund, word() AS reason FROM sales WHERE random() < 0.08;

CREATE TABLE agents AS SELECT n AS id, CASE WHEN n > 1 THEN 1 + (n - 2) / 6 END AS manager_id, 'Agent ' || n AS name FROM generate_series(1, 20000) n;
CREATE TABLE tickets AS
  SELECT n::int8 AS id, skewed(200000) AS customer_id, CASE WHEN random() > 0.1 THEN pick(20000) END AS agent_id, ('{closed,open,pending,spam}'::text[])[skewed(4)] AS status,
    pick(5)::int2 AS priority, initcap(word()) || ' ' || word() || ' ' || word() AS title,
    concat_ws(' ', word(), word(), word(), 'no', pick(99999), word(), word(), word(), word(), word(), word(), word(), word()) AS body,
    at AS created_at, CASE WHEN random() < 0.8 THEN at + pick(9000) * interval '1 min' END AS closed_at, ARRAY[word(), word()] AS tags
  FROM generate_series(1, 600000) n, LATERAL (SELECT timestamptz '2023-01-01 00:00+00' + n * interval '150 s') c (at);
CREATE TABLE events AS
  SELECT n::int8 AS id, pick(50000) AS customer_id, ('{view,click,search,cart,purchase,error}'::text[])[skewed(6)] AS kind,
    timestamptz '2025-01-01 00:00+00' + n * interval '17 s' AS at, random() * 900 AS duration,
    jsonb_build_object('path', '/' || word(), 'status', ('{200,302,404,500}'::int[])[skewed(4)], 'device', jsonb_build_object('os', ('{ios,android,linux}'::text[])[pick(3)])) AS payload
  FROM generate_series(1, 1500000) n;

SELECT format('ALTER TABLE %I ADD PRIMARY KEY (id)', t) FROM unnest('{days,regions,stores,categories,products,customers,sales,web_sales,agents,tickets,events}'::text[]) t \gexec
CREATE UNIQUE INDEX ON customers (email);
CREATE INDEX ON sales (day_id);
CREATE INDEX ON sales (customer_id);
CREATE INDEX ON sales (product_id);
CREATE INDEX ON returns (sale_id);
CREATE INDEX ON agents (manager_id);
CREATE INDEX ON tickets (customer_id, created_at);
CREATE INDEX ON tickets (created_at);
CREATE INDEX ON tickets (status);
CREATE INDEX ON tickets USING gin (to_tsvector('english', body));
CREATE INDEX ON events (customer_id, at DESC);
CREATE INDEX ON events (at);
VACUUM ANALYZE;
UPDATE web_sales SET discount = discount + 1, paid = paid - 1 WHERE id % 7 = 0;
UPDATE events SET duration = duration + 1 WHERE id % 11 = 0;
DELETE FROM events WHERE id % 97 = 0;
ANALYZE web_sales, events;
