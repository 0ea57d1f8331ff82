-- Composites whose type has changed, and table row types.
select * from aged
select id, (v).a, (v).c, (v).d, (list[1]).c, v is null, v is not null, v::text from aged
select (v).* from aged
select id from aged order by v desc, id
select count(*) from aged group by v order by 1
select id from aged where v = row(1::int2, 2::int8, 'short'::text, null::numeric)
select id from aged where v >= '(1,2,short,)'::changing order by id
select id from aged where v = any (array['(1,2,short,)'::changing, '(,,,)'])
select a.id, b.id from aged a join aged b on a.v = b.v order by 1, 2
select * from toasted
select *, (v).s from rowtypes
select s, row(s.*), row(s.*, 1) from sources s
select row(), row(1, 'a b', null, '', array[1, 2], row(1.5, '"'))
select array[row(1, 'a'), row(2, 'b c')], (row(1, 'a')).f1, (row(1, 2)).f2
select array_agg(row(id, v)) from aged where id > 4
select row(id % 2, 'x'::text) as r, count(*) from aged group by row(id % 2, 'x'::text) order by 1
select row(1, 'a')::pair, row(1.6, 2)::pair, null::pair, row(1, 'a')::pairdomain, (row(1, 'a')::pair)::text::pair
select case when id > 6 then row(1, 'a')::pair end, coalesce(v, '(9,9,,)') from aged where id > 4
select r::pair from (select 1, 'a' union all select 2, null) r
select r from (values (row(1, 2)), (row(3, 4))) t(r) order by r desc
select v from images where v > '(990,x)'::pair order by v
select to_jsonb(v), to_json(list) from aged where id in (1, 5, 6, 7)
fails: select row(1)::pair
fails: select (v).gone from aged
fails: select (id).a from aged
fails: select v = '(1,2,3,4)' from aged
fails: select v = row(1, 2, 3, 4) from aged
refused: select '(1)'::checked
fails: select row(0)::checked
select row(1)::checked, array[1, null]::positive[], '2'::positive
fails: select array[1, 0]::positive[]
refused: select row(1, 2) union all select row('a'::text, 2)

-- Types that are only partly known.
select id, r, p, c, (c).n, m, added, added_pair from unusual
refused: select s from unusual
refused: select segs from unusual
refused: select r from unusual order by r
refused: select row(id)::backwards from unusual order by 1
refused: select '[a,b)'::patternrange
refused: select '<a/>'::xml
select '(1,2),(3,4)'::box = '(0,0),(2,2)'::box
select 'a b'::tsvector @@ 'a <-> b'::tsquery

-- The catalogs' own types.
select relname, relacl from pg_class where relacl is not null order by oid
select attname, attmissingval, attmissingval::text from pg_attribute where atthasmissing order by attrelid, attnum
select stavalues1, stavalues2 from pg_statistic where starelid in ('aged'::regclass, 'images'::regclass, 'pg_type'::regclass) order by starelid, staattnum
select stxdndistinct, stxddependencies, stxdmcv, stxdexpr from pg_statistic_ext_data
select indkey, indkey[0], indkey::int2[], indkey[0:0], indclass::oid[], 1 = any (indkey), array_lower(indkey, 1), indoption from pg_index order by indexrelid
select k from pg_index, unnest(indkey) k order by indexrelid, k
select proargtypes, proargtypes::regtype[], oid::regprocedure, oid::regproc from pg_proc where oid::int % 20 = 0 order by pg_proc.oid
select oid::regoper, oid::regoperator from pg_operator where oid::int % 10 = 0 order by pg_operator.oid
select adbin::text = adbin, length(adbin) > 0 from pg_attrdef
select 'a'::information_schema.sql_identifier, 'b'::information_schema.character_data
select acldefault(k::"char", 10) from unnest(string_to_array('c r s d f l L n t F S T', ' ')) k
select a.* from pg_class, aclexplode(relacl) a where relname = 'unusual'
select v[0], v[2], v[3], v[63], v[64], v[-1] from of_name
select ''::void, 'a'::cstring

-- Ranges.
select a.v, b.v, a.v @> b.v, a.v <@ b.v, a.v && b.v, a.v << b.v, a.v >> b.v, a.v &< b.v, a.v &> b.v, a.v -|- b.v, a.v * b.v, range_merge(a.v, b.v) from of_int4range a, of_int4range b order by a.id, b.id
select a.v, b.v, a.v @> b.v, a.v && b.v, a.v << b.v, a.v &< b.v, a.v &> b.v, a.v -|- b.v, a.v * b.v, range_merge(a.v, b.v) from of_numrange a, of_numrange b order by a.id, b.id
select a.v, b.v, a.v + b.v from of_numrange a, of_numrange b where a.v && b.v or a.v -|- b.v or isempty(a.v) order by a.id, b.id
select a.v, b.v, a.v - b.v from of_numrange a, of_numrange b where a.v &< b.v or a.v &> b.v or isempty(b.v) order by a.id, b.id
select a.v, b.v, a.v @> b.v, a.v <@ b.v, a.v && b.v, a.v << b.v, a.v >> b.v, a.v &< b.v, a.v &> b.v, a.v -|- b.v, a.v * b.v, a.v + b.v, a.v - b.v from of_int4multirange a, of_int4multirange b order by a.id, b.id
select a.v, b.v, a.v @> b.v, a.v && b.v, a.v -|- b.v, a.v * b.v, a.v + b.v, a.v - b.v from of_nummultirange a, of_nummultirange b order by a.id, b.id
select a.v, b.v, a.v @> b.v, b.v @> a.v, a.v <@ b.v, b.v <@ a.v, a.v && b.v, b.v && a.v, a.v << b.v, b.v << a.v, a.v >> b.v, a.v &< b.v, b.v &< a.v, a.v &> b.v, b.v &> a.v, a.v -|- b.v, b.v -|- a.v from of_int4multirange a, of_int4range b order by a.id, b.id
select lower(v), upper(v), isempty(v), lower_inc(v), upper_inc(v), lower_inf(v), upper_inf(v), v @> 3, 4 <@ v, v @> '[3,4)', multirange(v), v::int4multirange from of_int4range
select lower(v), upper(v), isempty(v), lower_inc(v), upper_inf(v), v @> 3.0, 4.0 <@ v, range_merge(v) from of_nummultirange
select lower(v), upper(v), v @> 'b'::text from of_textrange
select range_agg(v) from of_int4range group by id % 9 order by min(id)
select range_agg(v) from of_textrange where v is null
select id, unnest(v) from of_int4multirange
select v @> date '2020-12-31', v && '[2020-12-31,)' from of_daterange
select int4range(1, 5), int8range(1, null, '(]'), numrange(null, 1.5, '[]'), daterange('2020-01-01', '2020-01-01'), tstzrange('2020-01-01', null), textrange('a', 'b', '[]'), moodrange('sad', 'ok')
select int4multirange(), int4multirange(int4range(1, 2)), int4multirange(int4range(5, 6), int4range(1, 5)), textmultirange(textrange('a', 'b'), textrange('x', null)), floatrange(1, 2)::floatmultirange
fails: select int4range(2, 1)
fails: select int4range(1, 2, 'x')
fails: select int4range(1, 2, null)
fails: select int4range(1, 2) + int4range(3, 4)
fails: select int4range(1, 9) - int4range(3, 4)
fails: select int4range(1, 2) && int8range(1, 2)
fails: select int4range(1, 2) @> 1.5
fails: select int4multirange(int4range(1, 2), null)

-- Networks.
select a.v, b.v, a.v << b.v, a.v <<= b.v, a.v >> b.v, a.v >>= b.v, a.v && b.v, inet_same_family(a.v, b.v) from of_inet a, of_inet b order by a.id, b.id
select host(v), text(v), v::text, v || '', abbrev(v), masklen(v), family(v), network(v), broadcast(v), netmask(v), hostmask(v), v::cidr, set_masklen(v, 7), set_masklen(v, -1) from of_inet
select v::inet, v::text, set_masklen(v, 3), v >>= '10.1.2.3' from of_cidr
select min(v), max(v) from of_inet
select count(*) from of_inet a join of_cidr b on a.v = b.v
select inet '10.0.0.255/8' + 1, 300 + inet '::1', inet '10.0.0.0' - 1, inet '10.0.0.0' - inet '11.0.0.1', inet '::5' - inet '::1'
select v::macaddr8, v::macaddr8::macaddr, trunc(v), trunc(v::macaddr8) from of_macaddr
fails: select inet '255.255.255.255' + 1
fails: select inet 'ff::' - inet '::1'
fails: select set_masklen(inet '1.2.3.4', 33)

-- Bits.
select ~v, v << 3, v >> 2, v << -1, v || B'01', v & ~v, v | ~v, v # v, length(v), octet_length(v), bit_length(v), bit_count(v), v::bit(5), v::varbit(3), substring(v from 2 for 9), substring(v from -1 for 4), substring(v from 3) from of_varbit
select B'101', X'1f', 5::bit(4), (-2)::bit(40), 7::bit, (-1)::int8::bit(64)::int8, X'80000000'::int, get_bit(B'010', 1), B'1' = '1'::varbit
fails: select B'1' & B'10'
fails: select X'100000000'::int
fails: select B'2'

-- Money.
select v + v, v - '1', v * 3, 2::int8 * v, v / 7, v * 1.5::float8, v / 0.3::float8, v / '3'::money, v::numeric from of_money where v between '-1000000000' and '1000000000'
select 1.005::money, (-7)::money, 7::int8::money, min(v), max(v), sum(v) filter (where v between '-1000000000' and '1000000000') from of_money
fails: select '1'::money / 0
fails: select 1e30::money

-- Times with a zone.
select v::time, v::timetz(0), v + interval '90 minutes', v - interval '1 day 1 second', date '2020-01-01' + v, v at time zone 'UTC', v at time zone interval '-02:30' from of_timetz
select extract(hour from v), extract(second from v), extract(epoch from v), extract(timezone from v), extract(timezone_hour from v), extract(timezone_minute from v) from of_timetz
select min(v), max(v), time '10:00'::timetz, timestamptz '2020-01-01 10:00+02'::timetz, timestamptz 'infinity'::timetz from of_timetz

-- The rest of the built-in types.
select v - '1/0', pg_wal_lsn_diff('0/0', v) from of_pg_lsn
select min(v), max(v) from of_pg_lsn
select v::xid from of_xid8
select v[0], v[1], v[2], point(1, 2.5) from of_point
select npoints(v) from of_polygon
select radius(v), center(v) from of_circle
select v::text, v || '' from of_xml
select a.v, b.v, a.v @@ b.v, b.v @@ a.v from of_tsvector a, of_tsquery b order by a.id, b.id
select length(v), tsvector_to_array(v) from of_tsvector
select numnode(v) from of_tsquery

-- Extensions.
select id from of_citext where v = 'a' or v in ('AB', 'b') order by id
select v like 'A%', v not like '_', v ~ '^A', v !~* 'B', v ilike 'a', v = 'a'::text, v::text, v::varchar(1), lower(v), v || 'x', length(v) from of_citext
select min(v), max(v), count(distinct v), 'Ab'::text::citext = 'aB', 'a '::char(3)::citext, true::citext from of_citext
select v -> 'a', v['a'], v ? 'a', defined(v, 'a'), v ?| array['b', 'c', null], v ?& array['a', null], akeys(v), avals(v), v - 'a'::text, v::json, v::jsonb from of_hstore
select a.v @> b.v, a.v <@ b.v, a.v || b.v from of_hstore a, of_hstore b order by a.id, b.id
select id, e.*, hstore(key, value) from of_hstore, each(v) e
select skeys(v), svals(v) from of_hstore
select to_json(h), to_jsonb(v), json_build_array(array[v]) from of_hstore h
select a.v @> b.v, a.v <@ b.v, a.v || b.v from of_ltree a, of_ltree b order by a.id, b.id
select a.v, b.v, a.v ~ b.v, b.v ~ a.v from of_ltree a, of_lquery b order by a.id, b.id
select nlevel(v), v || 'x.y'::text, ltree2text(v), text2ltree(v::text) from of_ltree
select subpath(v, 1), subpath(v, -2, 1), subpath(v, 0, -1), subpath(v, 1, 0), subltree(v, 1, 5) from of_ltree where nlevel(v) > 1
fails: select subpath('a', 1)

-- The types under joins, set operations, windows and arrays.
select a.id, b.id from of_citext a join of_citext b on a.v::text = b.v order by 1, 2
select a.id, b.id from of_citext a join of_citext b on a.v = b.v::text::citext order by 1, 2
select id from of_citext where v in (select upper(v)::citext from of_citext where id < 5) order by id
select id from of_citext where v = any (array['A', 'ab']) or v > all (array['z'::citext]) order by id
select id from of_citext where v::text = 'A' or v like 'a' order by id
select id from of_citext where v < 'b' collate "C" order by v collate "C", id
select id from of_citext where v = 'A'::varchar order by id
select id, rank() over (order by v), count(*) over (partition by v) from of_citext order by id
select greatest(v, 'B'), nullif(v, 'a'), array_position(array['A'::citext], v), array[v] @> '{a}' from of_citext
select count(*) from (select v from of_citext intersect select upper(v)::citext from of_citext) s
select id from of_citext where v between 'a' and 'B' order by id
select id from of_cidr where v >= inet '10.1.2.3/8' order by id
select id from of_inet where v << '10/7' or v = cidr '10.0.0.0/8' order by id
select v from of_cidr union all select v from of_inet
select coalesce(v, inet '1.1.1.1'), array[v, inet '::1'], list::inet[], list::text[] from of_cidr
select v from of_bit_9_ union all select v from of_varbit
select id from of_bit_9_ where v = '101010101'::varbit or v < B'1' order by id
select v::int, v::text, list::bit(2)[], 'x'::text || v from of_bit_9_
select v from of_numrange except select v from of_numrange where id > 3 order by 1
select distinct on (v) id from of_nummultirange order by v, id
select count(*) from of_int4range r join generate_series(1, 9) i on r.v @> i
select x, x = x, x is distinct from x, (x, 1) = (x, 1) from (select v as x from of_pair) s
select id from of_pair where v in ('(1,a)'::pair, row(1, '')::pair) order by id
select id from of_pair where v in (select v from of_pairdomain) order by id
select id from of_pair where (v).n = 1 and (v).s < 'b' order by id
select id from of_pair where v is null order by id
select id from of_pair where v is not null order by id
select id from of_pair where not v is null and v is distinct from null order by id
select count(v), count(distinct v) from of_pair
select (v).p.s, (v).list[1].n from of_nested
select (v).span.lower from of_nested
select (v).n from of_pairdomain
select u.* from of_nested, unnest((v).list) u
select s from (select id, v from of_inet) s order by s
select a, b from sources a left join rowtypes b on a.s = (b.v).s order by a, b.id
select a is null, b is null, b is not null from sources a left join rowtypes b on a.s = (b.v).s and b.id = 1 order by a, b.id
select array_agg(s order by s), array_agg(distinct s) from sources s
select row(1, null) = row(1, null), row(1, null)::pair = row(1, null)::pair, row(row(1, 2), 3) < row(row(1, 3), 1)
select row(1, 'a'::text) = any (array[row(1, 'a'::text)]), array[row(1, 2)] = array[row(1, 2)], array[row(1, 2)] || row(3, 4)
select pg_typeof(row(1)), pg_typeof(array[row(1)]), pg_typeof(v), pg_typeof(list[0][5]), row(1.50::numeric(3, 1), 'a'::char(3))::text from of_pair
select to_json(t), to_jsonb(t) from of_numrange t
select to_json(t) from of_timetz t
select to_json(t) from of_citext t
select to_json(t), concat(v, held), format('%s %L', v, list) from of_money t
select v::text::money, v::numeric::money, v = 1.5::money from of_money where id <> 8 and id <> 7
select current_time(0) is not null, '12:00+01'::timetz > '11:30'::time, v::text from of_timetz
select 'english'::regconfig::oid, 'abs(int4)'::regprocedure::regproc, '+(int4,int4)'::regoperator::oid, 551::regoper
select relacl[1], array_to_string(relacl, ';'), cardinality(relacl), relacl[1] = relacl[2], relacl::text[] from pg_class where relname = 'unusual'
select indkey::text, indkey = '1', array_to_string(indkey, ','), indkey::int[], array_length(indclass, 1), indkey || 1::int2 from pg_index order by indexrelid
fails: select indkey @> array[1::int2] from pg_index
select count(*) from pg_proc group by proargtypes order by proargtypes
