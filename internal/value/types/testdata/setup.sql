create extension citext;
create extension hstore;
create extension ltree;
create extension seg;
create role "Odd ""role""";
create role plain_Role;
create schema hidden;
create function hidden.f(int, text[]) returns int language sql as 'select 1';
create operator hidden.### (leftarg = int, rightarg = text[], function = hidden.f);
create text search configuration hidden.cfg (copy = simple);
create collation hidden."My c" (locale = 'C');

create type mood as enum ('sad', 'ok', 'a "b"');
create type textrange as range (subtype = text, collation = "C");
create type floatrange as range (subtype = float8);
create type moodrange as range (subtype = mood);
create type smallrange as range (subtype = int2);
create type arrayrange as range (subtype = int4[]);
create type citextrange as range (subtype = citext);
create type patternrange as range (subtype = text, subtype_opclass = text_pattern_ops);
create type pair as (n int2, s text);
create type pairrange as range (subtype = pair);
create type nested as (flag bool, p pair, list pair[], m mood, span numrange, at timestamptz, word name, code char(3));
create type nothing as ();
create domain shortbits as bit(3);
create domain pairdomain as pair;
create domain spans as int4range[];
create domain positive as int check (value > 0);
create type checked as (n positive);
create domain boxed as box;

-- Values that are older than their type's last changes, with short headers and compressed fields.
create type changing as (a int2, gone text, b int8, also_gone int8, c text);
create table aged (id int, v changing, list changing[]);
create table sources (s text);
insert into sources values ('short'), (repeat('compressed ', 500)), (''), (null);
insert into aged select row_number() over (), row(1, s, 2, 3, s)::changing, array[row(4, s, null, 5, s)::changing, null] from sources;
alter type changing drop attribute gone, drop attribute also_gone, add attribute d numeric;
insert into aged values (5, row(1, 2, 'short', null), '{}'), (6, row(null, null, null, null), null), (7, null, null), (8, row(0, 1, 'z', 1.50), '{}');
create index on aged (v);
create table rowtypes (id int, v sources);
insert into rowtypes select row_number() over (), sources from sources;

create table unusual (id int, s seg, segs seg[], r patternrange, p pair, c checked, m money default 1.5);
insert into unusual values (1, '1 .. 2', '{3}', '[a,b)', '(1,a)', '(1)'), (2, null, null, 'empty', '(256,b)', null);
alter table unusual add column added inet default '10.0.0.1', add column added_pair pair default '(7,x)';
create table toasted as select
	(select tsvector(string_agg(md5(i::text) || ':' || i, ' ')) from generate_series(1, 300) i) words,
	(select hstore(array_agg(md5(i::text)), array_agg(i::text)) from generate_series(1, 300) i) store,
	(select range_agg(numrange(i, i + 0.5)) from generate_series(1, 500) i) spans,
	textrange('a', repeat('z', 9000)) wide, row(1, repeat('z', 9000))::pair fields;
create table images (v pair);
insert into images select row(i * 37 % 1000, 'x')::pair from generate_series(1, 2000) i;
create index on images (v record_image_ops);
create type backwards as (n int);
create function backwards_cmp(backwards, backwards) returns int language sql immutable as 'select btint4cmp($2.n, $1.n)';
create function backwards_lt(backwards, backwards) returns bool language sql immutable as 'select $1.n > $2.n';
create function backwards_eq(backwards, backwards) returns bool language sql immutable as 'select $1.n = $2.n';
create operator <<< (leftarg = backwards, rightarg = backwards, function = backwards_lt);
create operator === (leftarg = backwards, rightarg = backwards, function = backwards_eq);
create operator class backwards_ops default for type backwards using btree as operator 1 <<<, operator 3 ===, function 1 backwards_cmp(backwards, backwards);
grant select, update on unusual to "Odd ""role""" with grant option;
grant all on unusual to plain_Role, public;
create table related as select i % 7 a, i % 14 b, i % 3 c from generate_series(1, 99) i;
create statistics related_columns on a, b, (c + 1) from related;
analyze;
