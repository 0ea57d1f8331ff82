-- A table as applications have them, for the benchmarks of whole tables on their way out.
CREATE TABLE ordinary (id bigint PRIMARY KEY, customer int, status text, note text, total numeric(12,2), placed timestamptz, shipped timestamp, details jsonb);
INSERT INTO ordinary
SELECT g, hashint4(g) & 65535, (ARRAY['new', 'paid', 'shipped', 'returned'])[1 + g % 4], CASE WHEN g % 5 > 0 THEN 'Order ' || md5(g::text) || ', by the door' END,
  (hashint4(g) & 1048575) / 100.0, timestamptz '2024-01-01' + g * interval '13.37 s', CASE WHEN g % 3 > 0 THEN timestamp '2024-01-02' + g * interval '13 s' END,
  jsonb_build_object('items', g % 7, 'channel', 'web', 'tags', jsonb_build_array('a' || g % 10, 'b'))
FROM generate_series(1, 2000000) g;
VACUUM (FREEZE, ANALYZE);
