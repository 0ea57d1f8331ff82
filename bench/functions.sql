CREATE TABLE sale AS
  SELECT i AS id, (i::int8 * 7919 % 100000 + 1)::int AS product, (i % 9973 / 100.0)::numeric(8, 2) AS amount, 'user' || i || '@Example.org' AS email
  FROM generate_series(1, :rows) i;
CREATE TABLE product (id int PRIMARY KEY, name text);
INSERT INTO product SELECT i, md5(i::text) FROM generate_series(1, 100000) i;

CREATE FUNCTION plus_one(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$ BEGIN RETURN n + 1; END $$;

CREATE FUNCTION with_tax(amount numeric) RETURNS numeric LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE rate numeric := 0.2;
BEGIN
  IF amount < 10 THEN rate := 0; ELSIF amount < 50 THEN rate := 0.05; END IF;
  RETURN round(amount * (1 + rate), 2);
END $$;

CREATE FUNCTION masked(email text) RETURNS text LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE at int := strpos(email, '@');
BEGIN
  IF at = 0 THEN RETURN NULL; END IF;
  RETURN left(email, 2) || repeat('*', at - 3) || lower(substr(email, at));
END $$;

CREATE FUNCTION digit_sum(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE PARALLEL SAFE AS $$
DECLARE total int := 0;
BEGIN
  WHILE n > 0 LOOP total := total + n % 10; n := n / 10; END LOOP;
  RETURN total;
END $$;

CREATE FUNCTION name_of(wanted int) RETURNS text LANGUAGE plpgsql STABLE PARALLEL SAFE AS $$
DECLARE found_name text;
BEGIN
  SELECT name INTO found_name FROM product WHERE id = wanted;
  RETURN found_name;
END $$;

CREATE FUNCTION guarded_ratio(n int) RETURNS int LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN 1000 / (n % 10);
EXCEPTION WHEN division_by_zero THEN RETURN 0;
END $$;

CREATE FUNCTION large_sales() RETURNS SETOF int LANGUAGE plpgsql STABLE AS $$
DECLARE r record;
BEGIN
  FOR r IN SELECT * FROM sale LOOP
    IF r.amount > 50 THEN RETURN NEXT r.id; END IF;
  END LOOP;
END $$;

VACUUM (FREEZE, ANALYZE);
