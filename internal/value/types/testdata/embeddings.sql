
select setseed(0.25);
create table embeddings as
select a, a::vector as v, b::vector as w, a::halfvec as h, b::halfvec as g
from (
    select array(select random() * 10 ^ (i % 5 - 3) - 0.1 from generate_series(0, i % 40)) a, array(select random() - 0.5 from generate_series(0, i % 40)) b
    from generate_series(1, 200) i
    union all select '{0,0}', '{1,2}' union all select '{1e-7,-6.1e-5,65504}', '{1,1,0}'
) pairs;
