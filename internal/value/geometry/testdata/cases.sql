-- For each geometric function, a table of seeded arguments, and whether the server fails on them. The test sets :rows.
SELECT setseed(0.5), set_config('my.rows', :rows::text, false);

-- Most numbers lie on a small grid, so that figures touch. A style adds others.
CREATE FUNCTION number(style int) RETURNS text LANGUAGE sql AS $$
    SELECT CASE
        WHEN style = 1 THEN (random() * 8 - 2)::text
        WHEN style = 2 AND random() < 0.3 THEN (floor(random() * 4) + (random() - 0.5) * 4e-6)::text
        WHEN style = 3 AND random() < 0.15 THEN ('{NaN,Infinity,-Infinity,1e300,-1e300,1e-300,-0}'::text[])[1 + floor(random() * 7)::int]
        ELSE floor(random() * 4)::text END $$;
CREATE FUNCTION points(n int, style int) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(format('(%s,%s)', number(style), number(style)), ',') FROM generate_series(1, n) $$;
CREATE FUNCTION figure(kind regtype, style int) RETURNS text LANGUAGE sql AS $$
    SELECT CASE kind::text
        WHEN 'integer' THEN floor(random() * 9)::text
        WHEN 'double precision' THEN number(style)
        WHEN 'point' THEN points(1, style)
        WHEN 'line' THEN format(CASE WHEN random() < 0.5 THEN '{%s,-1,%s}' ELSE '{2,%s,%s}' END, number(style), number(style))
        WHEN 'circle' THEN format('<%s,%s>', points(1, style), ltrim(number(style), '-'))
        WHEN 'path' THEN format(CASE WHEN random() < 0.5 THEN '[%s]' ELSE '(%s)' END, points(1 + floor(random() * 4)::int, style))
        WHEN 'polygon' THEN points(1 + floor(random() * 6)::int, style)
        ELSE points(2, style) END $$;

CREATE TABLE functions AS
SELECT 'cases_' || p.oid AS cases, proname, proargtypes[0]::regtype AS first, proargtypes[1]::regtype AS second,
    format('%I(%s)', proname, CASE pronargs WHEN 1 THEN 'a' ELSE 'a, b' END) AS call
FROM pg_proc p
WHERE (proargtypes::oid[] || prorettype) && '{point,lseg,line,box,path,polygon,circle}'::regtype[]::oid[]
    AND proname !~ '_(in|out|send|recv)$|^(spg|gist)_' AND oid < 16384;

CREATE TABLE samples AS
SELECT kind, i, figure(kind, i % 4) AS a, figure(kind, i % 4) AS b
FROM (SELECT first FROM functions UNION SELECT second FROM functions WHERE second IS NOT NULL ORDER BY 1) k (kind), generate_series(1, :rows) i;

DO $$
DECLARE
    f functions;
BEGIN
    FOR f IN TABLE functions LOOP
        EXECUTE format($f$
            CREATE FUNCTION %1$I(a %2$s, b %3$s) RETURNS bool LANGUAGE plpgsql AS
                'BEGIN PERFORM %4$s; RETURN false; EXCEPTION WHEN OTHERS THEN RETURN true; END';
            CREATE TABLE %1$I AS SELECT i, x.a::%2$s, y.b::%3$s, %1$I(x.a::%2$s, y.b::%3$s) AS fails
            FROM samples x JOIN samples y USING (i) WHERE x.kind = %2$L::regtype AND y.kind = %3$L::regtype ORDER BY i
        $f$, f.cases, f.first, coalesce(f.second, f.first), f.call);
    END LOOP;
END $$;
