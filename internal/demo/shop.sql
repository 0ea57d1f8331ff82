-- The cluster behind --demo; scripts/make-demo runs this. Every value is
-- invented, and follows from its row's number.
CREATE DATABASE shop;
\c shop

-- draw returns a number from 0 to n-1 for a row; each topic is an independent series.
CREATE FUNCTION pg_temp.draw(id int, topic text, n int) RETURNS int
  RETURN (hashint4extended(id, hashtext(topic)) & 2147483647) % n;
CREATE FUNCTION pg_temp.pick(id int, topic text, VARIADIC choices text[]) RETURNS text
  RETURN choices[1 + pg_temp.draw(id, topic, cardinality(choices))];

CREATE TYPE order_status AS ENUM ('placed', 'paid', 'shipped', 'delivered', 'cancelled');

CREATE TABLE customers (
  id        integer PRIMARY KEY,
  name      text NOT NULL,
  email     text NOT NULL UNIQUE,
  country   char(2) NOT NULL,
  signed_up date NOT NULL,
  profile   jsonb
);

CREATE TABLE products (
  id         integer PRIMARY KEY,
  sku        varchar(12) NOT NULL UNIQUE,
  name       text NOT NULL,
  price      numeric(8,2) NOT NULL,
  in_stock   boolean NOT NULL,
  tags       text[] NOT NULL,
  attributes jsonb NOT NULL,
  manual     text
);

CREATE TABLE orders (
  id          integer PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customers,
  placed_at   timestamptz NOT NULL,
  status      order_status NOT NULL,
  total       numeric(10,2) NOT NULL,
  note        text
);

CREATE TABLE order_items (
  order_id   integer REFERENCES orders,
  line       smallint,
  product_id integer NOT NULL REFERENCES products,
  quantity   smallint NOT NULL,
  unit_price numeric(8,2) NOT NULL,
  PRIMARY KEY (order_id, line)
);

INSERT INTO customers
SELECT id, given || ' ' || family, format('%s%s@example.com', lower(family), id),
       pg_temp.pick(id, 'country', 'US', 'US', 'US', 'DE', 'DE', 'GB', 'FR', 'BR', 'IN', 'JP', 'NG', 'SE'),
       date '2022-01-01' + id * 730 / 1500,
       CASE WHEN pg_temp.draw(id, 'has profile', 10) > 0 THEN
         jsonb_build_object('newsletter', pg_temp.draw(id, 'newsletter', 3) = 0,
                            'tier', pg_temp.pick(id, 'tier', 'basic', 'basic', 'basic', 'silver', 'gold'))
       END
FROM generate_series(1, 1500) id,
     pg_temp.pick(id, 'given', 'Ada', 'Björn', 'Chidi', 'Dana', 'Elif', 'Farid', 'Grace', 'Hana', 'Inês', 'Jonas',
                  'Kavya', 'Liam', 'Mei', 'Noor', 'Omar', 'Priya', 'Rosa', 'Sam', 'Tomás', 'Zoë') given,
     pg_temp.pick(id, 'family', 'Abe', 'Berg', 'Costa', 'Diaz', 'Eze', 'Fischer', 'Gupta', 'Haddad', 'Ito', 'Jones',
                  'Kim', 'Lopez', 'Martin', 'Novak', 'Okafor', 'Patel', 'Rossi', 'Silva', 'Tran', 'Weber') family;

-- Every tenth manual is long enough to be compressed and moved to the TOAST table.
INSERT INTO products
SELECT id, 'SKU-' || to_char(id, 'FM0000'), initcap(material) || ' ' || thing,
       4.95 + pg_temp.draw(id, 'price', 120), pg_temp.draw(id, 'stock', 8) > 0,
       ARRAY[pg_temp.pick(id, 'room', 'kitchen', 'office', 'garden', 'travel'), material]
         || CASE WHEN pg_temp.draw(id, 'sale', 5) = 0 THEN ARRAY['sale'] END,
       jsonb_build_object('color', pg_temp.pick(id, 'color', 'black', 'blue', 'green', 'red', 'white'),
                          'grams', 50 * (1 + pg_temp.draw(id, 'weight', 40))),
       CASE WHEN id % 10 = 0 THEN
         (SELECT string_agg(format('Step %s: %s the %s %s.', step,
                   pg_temp.pick(id * 1000 + step, 'verb', 'rinse', 'dry', 'turn', 'tighten', 'inspect', 'polish'),
                   pg_temp.pick(id * 1000 + step, 'side', 'left', 'right', 'upper', 'lower'),
                   pg_temp.pick(id * 1000 + step, 'part', 'handle', 'lid', 'hinge', 'base', 'rim')), E'\n' ORDER BY step)
          FROM generate_series(1, 400) step)
       END
FROM generate_series(1, 200) id,
     pg_temp.pick(id, 'material', 'bamboo', 'ceramic', 'copper', 'glass', 'oak', 'steel') material,
     pg_temp.pick(id, 'thing', 'bottle', 'bowl', 'box', 'clock', 'kettle', 'lamp', 'mug', 'planter', 'stool', 'tray') thing;

CREATE TEMPORARY VIEW lines AS
SELECT order_id, line, products.id AS product_id, 1 + pg_temp.draw(order_id * 10 + line, 'quantity', 3) AS quantity, price
FROM generate_series(1, 12000) order_id
CROSS JOIN generate_series(1, 1 + pg_temp.draw(order_id, 'lines', 4)) line
JOIN products ON products.id = 1 + pg_temp.draw(order_id * 10 + line, 'product', 200);

INSERT INTO orders
SELECT id, 1 + pg_temp.draw(id, 'customer', 1500),
       timestamptz '2024-01-01' + (id * 43 + pg_temp.draw(id, 'minute', 43)) * interval '1 minute',
       CASE WHEN pg_temp.draw(id, 'cancelled', 25) = 0 THEN 'cancelled'
            WHEN id <= 11700 THEN 'delivered'
            ELSE pg_temp.pick(id, 'status', 'placed', 'paid', 'shipped') END::order_status,
       total,
       CASE WHEN pg_temp.draw(id, 'has note', 8) = 0 THEN
         pg_temp.pick(id, 'note', 'gift wrap', 'leave at the door', 'call first', 'no plastic, please')
       END
FROM (SELECT order_id AS id, sum(quantity * price) AS total FROM lines GROUP BY 1) totals
ORDER BY id;

INSERT INTO order_items SELECT * FROM lines ORDER BY order_id, line;

CREATE INDEX ON customers (country, signed_up);
CREATE INDEX ON products USING gin (tags);
CREATE INDEX ON products USING gin (attributes);
CREATE INDEX ON orders (customer_id);
CREATE INDEX ON orders (placed_at);
CREATE INDEX ON order_items (product_id);

DISCARD TEMP;
ALTER DATABASE template0 IS_TEMPLATE false;
ALTER DATABASE template1 IS_TEMPLATE false;
DROP DATABASE template0;
DROP DATABASE template1;
DROP DATABASE postgres;
VACUUM (FREEZE, ANALYZE);

-- The backup is taken here.

-- Nothing vacuums these, so the old rows stay in the files: a price rise, the
-- loss of one customer's orders, and a good write after it.
UPDATE products SET price = price + 1 WHERE id % 40 = 0;
BEGIN;
DELETE FROM order_items WHERE order_id IN (SELECT id FROM orders WHERE customer_id = 7);
DELETE FROM orders WHERE customer_id = 7;
COMMIT;
UPDATE customers SET country = 'SE' WHERE id = 7;
