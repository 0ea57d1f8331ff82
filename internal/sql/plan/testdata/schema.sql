-- A shop, with statistics but no rows. See planfile.Open.
CREATE TABLE region (id int PRIMARY KEY, name text) WITH (rows = 5);
ALTER TABLE region ALTER name SET (n_distinct = -1);

CREATE TABLE nation (id int PRIMARY KEY, region_id int NOT NULL REFERENCES region, name text) WITH (rows = 25);
ALTER TABLE nation ALTER name SET (n_distinct = -1);

CREATE TABLE customer (id int PRIMARY KEY, nation_id int NOT NULL REFERENCES nation, email text UNIQUE, segment text, note text) WITH (rows = 150000);
ALTER TABLE customer ALTER segment SET (n_distinct = 3, most_common_vals = '{retail,trade,state}', most_common_freqs = '{0.8,0.19,0.01}');

CREATE TABLE supplier (id int PRIMARY KEY, nation_id int NOT NULL REFERENCES nation, name text) WITH (rows = 10000);

CREATE TABLE part (id int PRIMARY KEY, brand int, name text) WITH (rows = 200000);
ALTER TABLE part ALTER brand SET (n_distinct = 25);

CREATE TABLE offer (part_id int REFERENCES part, supplier_id int REFERENCES supplier, cost numeric(8, 2), PRIMARY KEY (part_id, supplier_id)) WITH (rows = 800000);

CREATE TABLE sale (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customer, day date NOT NULL, status int, total numeric(10, 2), note text) WITH (rows = 1500000);
CREATE INDEX sale_customer_day ON sale (customer_id, day DESC);
CREATE INDEX sale_day ON sale (day);
CREATE INDEX sale_status ON sale (status);
ALTER TABLE sale
	ALTER day SET (n_distinct = 2500, histogram_bounds = '{2020-01-01,2026-11-05}', correlation = 0.99),
	ALTER status SET (n_distinct = 4, null_frac = 0.01, most_common_vals = '{1,2,3,4}', most_common_freqs = '{0.9,0.08,0.0099,0.0001}');

CREATE TABLE line (
	sale_id int REFERENCES sale, number int, part_id int NOT NULL REFERENCES part, supplier_id int NOT NULL REFERENCES supplier,
	quantity int, price numeric(10, 2), weight float8,
	PRIMARY KEY (sale_id, number), FOREIGN KEY (part_id, supplier_id) REFERENCES offer
) WITH (rows = 6000000);
CREATE INDEX line_part ON line (part_id);
ALTER TABLE line
	ALTER sale_id SET (n_distinct = 1500000, histogram_bounds = '{1,1500000}', correlation = 1),
	ALTER number SET (n_distinct = 7),
	ALTER quantity SET (n_distinct = 50, histogram_bounds = '{1,50}');
