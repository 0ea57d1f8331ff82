-- Seeded documents, questions and words. The test sets :scale.
CREATE EXTENSION pg_trgm;
CREATE EXTENSION unaccent;
SELECT setseed(0.17);

CREATE FUNCTION pick(choices text[]) RETURNS text LANGUAGE sql AS 'SELECT choices[1 + floor(random() * cardinality(choices))::int]';
CREATE FUNCTION babble(choices text[], most int, glue text) RETURNS text LANGUAGE sql
    AS $$SELECT coalesce(string_agg(pick(choices), glue), '') FROM generate_series(1, 1 + floor(random() * most)::int)$$;
CREATE FUNCTION question(depth int, words text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN pick('{"","","","",!}') || CASE WHEN depth = 0 OR random() < 0.2 THEN pick(words) || pick('{"","","","","",:*,:A,:BD,:*C}')
        ELSE '(' || question(depth - 1, words) || pick('{&,&,|,|,<->,<->,<2>,<0>,<3>}') || question(depth - 1, words) || ')' END;
END $$;

-- Scraps that come near every kind of token.
CREATE TABLE scraps AS
SELECT babble(CASE i % 4
    WHEN 0 THEN ARRAY['a', 'ab', 'com', 'e', 'E', '1', '23', '.', '.', '.', '-', '-', '_', '@', ':', '/', '+', '://', 'é', ' ', '?', U&'\0301']
    WHEN 1 THEN ARRAY['/', '/', '.', '.', '..', '~', '_', '-', 'a', 'bc', '7', ' ', 'я', '"']
    WHEN 2 THEN ARRAY['<', '<', '>', '>', '/', '<a ', '<b', '"', '''', '\', '\', '=', ' ', '<!--', '-->', '-', '<!D', '<?x', '<script', '</Script', '<style>',
        '</style>', '&', '#', 'x', '1', ';', 'amp', 'é', ':', '_', E'\n', U&'\2003', U&'\00A0']
    ELSE ARRAY['ab', 'C', 'ü', 'Ж', '語', '1', '20', '-', '-', '-', '.', ' ', 'e', '+', ',', '’', '€', '😀', U&'\0301', U&'\00AD', U&'\200D', U&'\FE0F', '٣']
    END, 14, '') AS t
FROM generate_series(1, 1200 * :scale) i
UNION ALL VALUES (''), ('e@a/__/é'), (repeat('x', 2046) || ' y'), (repeat('x', 2047) || ' y'), (repeat('Running', 200)), (repeat('cat ', 300)),
    (repeat('a_', 500) || 'b.org'), (repeat('/.', 500) || '/x'), (repeat('the ', 16380) || 'one cat two cats three cats four cats');

CREATE TABLE documents AS
SELECT i AS id, babble('{cat,cats,rat,"fat,",Fatter,catalog,the,the,a,of,on,ate,mat.,sitting,quietly,window,outside,yesterday,42,3.5,<i>,</i>,&amp;,well-fed,fat-cat,
    http://cats.org/rat,é}', CASE WHEN i % 3 = 0 THEN 120 ELSE 25 END, ' ') AS body,
    question(i % 4, '{cat,cat,rat,fat,mat,the,of,ate,window,fat-cat,dog,fed}') AS asked,
    pick('{MinWords=1\,MaxWords=2,MinWords=2\,MaxWords=5,MinWords=4\,MaxWords=9,MinWords=7\,MaxWords=8,MaxWords=35}')
        || pick('{""," ShortWord=0",\,ShortWord=6}') || pick('{"","",\,MaxFragments=1,\,MaxFragments=3,\,maxfragments=9,\,HighlightAll=yes}') AS options,
    floor(random() * 64)::int AS normalization,
    babble(ARRAY['cat', 'the', 'fat-cat', 'or', 'OR', ' or ', ' ', ' ', ' ', '-', '"', '!', '(', '<', '&', ':', '*', '\', '''', '_', 'é', '1', U&'\3000'], 10, '') AS typed,
    babble('{cat,cat,cats,rat,fat,mat,ate}', 8, pick('{":1 ",":2A,5 ",":3B "," "}')) || ':4C,16383' AS written,
    question(i % 4, '{cat,cats,rat,fat}') AS other
FROM generate_series(1, 250 * :scale) i;
ALTER TABLE documents ADD v tsvector, ADD q tsquery;
SET client_min_messages = warning;
UPDATE documents SET q = to_tsquery('english', asked),
    v = CASE WHEN id % 7 = 0 THEN strip(to_tsvector('english', left(body, 9))) ELSE setweight(to_tsvector('english', left(body, 20)), pick('{A,B,C}')::"char") END
        || to_tsvector('english', substr(body, 21));
VACUUM FULL documents;
CREATE INDEX ON documents USING gin (v);
CREATE INDEX ON documents USING gin (to_tsvector('simple', body));
ANALYZE documents;

CREATE TABLE words AS
SELECT (language || '_stem')::regdictionary AS dictionary,
    babble(regexp_split_to_array(letters, ''), 2 + i % 6, '') || babble(string_to_array(' ' || suffixes, ' '), 3, '') AS word
FROM (VALUES
    ('english', 'aeoiuybddfgrtlsnmp''', 'ed ing edly ingly s ies sses ''s ly ation al ize ful ness ous ive ment er ic ence able li ogi ogist eed y e ll dd ff rr past univers later emerg organ gener commun'),
    ('french', 'aeiouyéèëïçqltrsnpc''', 'ance ique isme able iste eux atrice ateur ation ic logie usion ence ement iv at eus abl ièr ité abil if ive eaux aux oux euse issement amment emment ment s îmes ît i ie ir iraient issant ions é er eraient ez iez âmes a aient ais aise ant ion ier ière e enn ett eill par col tap gu ë ni'),
    ('german', 'aeiouyäöüßqbdlnrstg''', 'em ern er e en es s est st end ung ig ik isch lich heit keit niss erin erinnen ln lns syst et ae oe ue qu ordn'),
    ('swedish', 'aeiouyäåöbdlnrstgk', 'a arna heterna ad e ande aste en het ar or as ens at ast s et ets dd gd nn tt lig ig els löst röst öst fullt'),
    ('finnish', 'aeiouyäöhklmnpstjé1', 'kin kaan ko hän pa sti si ni kse nsa mme an än en ta ssa lle ine han hen hön siin seen den tten n a ä tta lla ltä na ksi mpi mma po impi imma eja i j t aa ee ie oi jo oj kk'),
    ('danish', 'aeiouyæåøbdlnrstgké1', 'hed ethed e ede ende ene erne ere en er eren et s ets gd dt igst ig lig els løst nn 11 éé'),
    ('norwegian', 'aeiouyæåøbdlnrstgkv', 'a e ede ande ane en heten ar er ers as es ast et s erte ert dt vt leg eleg ig lig els lov hetslov'),
    ('dutch', 'aeiouyèëéijbdlnrstgk', 'heden en ene s se e end ing ig lijk baar bar heid gem kk dd tt aa oo je tje'),
    ('spanish', 'aeiouáéóübdlnrstgc', 'me se selo la los iéndo ando ar er anza ico ismo able adora ación acion ucion ución logía encia amente iv os ad mente idad abil iva at ya yendo u en emos gu aría ió a e'),
    ('italian', 'aeiouàèíqdlnrstgcv', 'ci gli la mene ando ar er anza ico ismo abile azione logia uzione enza amento amente iv ità ivo at ammo ano erebbe isco a e i o ch gh div'),
    ('portuguese', 'aeiouãõáêçdlnrstgc', 'eza ico ismo ável amento ação ações logia ução ência amente iv mente idade iva ira e ada aria ando ão eu os a i gu ci'),
    ('romanian', 'aeiouăâîşţșțdlnrstc', 'ul ului ele ea ii ilor ile atei aţie ația abilitate ivitate icitate ativ ţiune țiune ism ist işti iști are ând ează ește eşti ați aţi seşi a e ie ă'),
    ('russian', 'аеиоуыяёнлвстрьк', 'в вши ив ся сь ее ый ого ющ нн ла ете ила ует а ев ией ями ость ейш н ь и ё'),
    ('hungarian', 'aeiouáéőűöbdlnrstgk', 'al el ba ban nak val tól ként án ástul á é oké éi ünk juk jaim ák ok k cs ccs ll'),
    ('turkish', 'aeıioöuübdlnrstgkç''', 'ler lar ı in ın nın da de dan ki yla dır mış ydı sın ım ız ken ca ğ b ad soy '''),
    ('irish', 'aeiouáéhntbdmgcs-''', 'amh eamh aibh íocht eacht arcacht gineach patach imid fidh ain adh'),
    ('arabic', 'ابتسلكمنهويفةأ', 'ها كم هما ات ون ين ة ي وا نا'),
    ('tamil', 'அகமபவதனலரயாிுை்', 'கள் ும் இல் ை ின் ுக்கு ான் கிற ாக')
) l (language, letters, suffixes), generate_series(1, 200 * :scale) i
UNION ALL VALUES ('italian_stem'::regdictionary, 'divano'), ('english_stem', 'added'), ('french_stem', 'l''eau');

CREATE TABLE pairs AS
SELECT babble('{a,b,ab,Word,wor,é,É,語,1," "," ",-}', 5, '') AS a, babble('{a,b,ab,word,WOR,ds,é,語,1," "," "," ",",",’}', 25, '') AS b
FROM generate_series(1, 300 * :scale);

CREATE TEXT SEARCH DICTIONARY only_stops (TEMPLATE = simple, STOPWORDS = german, ACCEPT = false);
CREATE TEXT SEARCH DICTIONARY synonyms (TEMPLATE = synonym, SYNONYMS = synonym_sample);
CREATE TEXT SEARCH DICTIONARY spelling (TEMPLATE = ispell, DICTFILE = ispell_sample, AFFFILE = ispell_sample);
CREATE TEXT SEARCH CONFIGURATION mine (COPY = french);
ALTER TEXT SEARCH CONFIGURATION mine ALTER MAPPING FOR asciiword, word, hword, hword_part WITH unaccent, only_stops, synonyms, french_stem;
ALTER TEXT SEARCH CONFIGURATION mine ALTER MAPPING FOR numword WITH unaccent;
ALTER TEXT SEARCH CONFIGURATION mine DROP MAPPING FOR uint, url;
CREATE TEXT SEARCH CONFIGURATION spelled (COPY = english);
ALTER TEXT SEARCH CONFIGURATION spelled ALTER MAPPING FOR asciiword WITH spelling, english_stem;

CREATE DATABASE in_c TEMPLATE template0 LOCALE 'C';
CREATE DATABASE in_latin1 TEMPLATE template0 LOCALE 'C' ENCODING 'LATIN1';
\c in_c
CREATE EXTENSION pg_trgm;
CREATE EXTENSION unaccent;
\c in_latin1
CREATE EXTENSION pg_trgm;
CREATE EXTENSION unaccent;
