-- Ordinary tables of shapes that are easy to misread. Nothing may read them before the server stops.
CREATE FUNCTION noise(n int, seed int) RETURNS text LANGUAGE sql AS
$$ SELECT string_agg(md5(seed || ':' || g), '' ORDER BY g) FROM generate_series(1, n) g $$;

-- A declared scale with fewer stored digits; unsigned values past 2^31.
CREATE TABLE numbers (q numeric(19,4), unit text, o oid, x xid);
INSERT INTO numbers VALUES (4200, 'kg', 2147483648, '4294967295'), (0.0001, NULL, 0, '3'), (-1e14, '', NULL, NULL);

-- TOAST chunks out of sequence order on disk, behind an unaligned pointer.
CREATE TABLE chunks (f bool, body text, id int);
ALTER TABLE chunks ALTER body SET STORAGE EXTERNAL;
INSERT INTO chunks SELECT true, noise(100, g), g FROM generate_series(1, 60) g;
DELETE FROM chunks WHERE id % 2 = 0;
VACUUM chunks;
INSERT INTO chunks SELECT false, noise(900 + g, g), g FROM generate_series(100, 110) g;

-- Compressed in the row, and compressed out of line, in a table whose files were rewritten.
CREATE TABLE squeezed (p text COMPRESSION pglz, l text COMPRESSION lz4);
INSERT INTO squeezed SELECT s, s FROM (VALUES (repeat(noise(10, 0), 40)),
  ((SELECT string_agg(repeat(md5(g::text), 8), '') FROM generate_series(1, 2000) g))) v (s);
VACUUM FULL squeezed;

-- Scalar, empty and wide jsonb.
CREATE TABLE docs (j jsonb);
INSERT INTO docs VALUES ('null'), ('1.50'), ('"x"'), ('[]'), ('{"b":[1,{"c":true}],"aa":"é"}');
INSERT INTO docs SELECT jsonb_object_agg('k' || g, g) FROM generate_series(1, 100) g;

-- Old rows take an added column's value from the catalog: row 1 reads 2.50, not 9.
CREATE TABLE grown (id int);
INSERT INTO grown VALUES (1);
ALTER TABLE grown ADD j jsonb DEFAULT '{"a":1}', ADD xs int[] DEFAULT '{1,2}', ADD n numeric DEFAULT 2.50;
ALTER TABLE grown ALTER n SET DEFAULT 9;
INSERT INTO grown (id, j) VALUES (2, NULL);

-- No hint bits: only pg_xact says that the rows are 1 and 2.
CREATE TABLE unhinted (i int);
INSERT INTO unhinted VALUES (1), (2);
BEGIN; DELETE FROM unhinted WHERE i = 2; INSERT INTO unhinted VALUES (3); ROLLBACK;

-- Catalogs that no longer live in their first files.
SELECT 'VACUUM FULL ' || name FROM unnest('{pg_class,pg_attribute,pg_type,pg_database,pg_namespace,pg_index}'::text[]) name \gexec
