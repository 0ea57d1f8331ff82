PREPARE declared(positive) AS SELECT $1, pg_typeof($1)
EXECUTE declared(1)
fails: EXECUTE declared(-1)

-- An assignment rejects what a cast would cut short or convert.
PREPARE of_shorts(shorts) AS SELECT $1
refused: EXECUTE of_shorts('{ab}')
PREPARE of_row(point2) AS SELECT $1
refused: EXECUTE of_row(ROW(1, 2))
EXECUTE of_row(ROW(1, 2)::point2)
EXECUTE of_row('(1,2)')

-- A cast gives an untyped parameter the domain itself.
PREPARE inferred AS SELECT $1::tenths, $1::text, pg_typeof($1)
EXECUTE inferred(1.26)
PREPARE unused AS SELECT $1::positive WHERE false
fails: EXECUTE unused(-1)

-- So does a parameter that is declared unknown.
PREPARE open(unknown, pg_catalog.unknown, UNKNOWN) AS SELECT $1::tenths, pg_typeof($1), $2 = 'a '::char(2), $3
EXECUTE open(1.26, 'a  ', 'b')
fails: PREPARE unread(unknown) AS SELECT 1
