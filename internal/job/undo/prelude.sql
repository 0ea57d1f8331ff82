SET LOCAL standard_conforming_strings = on;
SET LOCAL array_nulls = on;
SET LOCAL xmloption = content;
SET LOCAL DateStyle = 'ISO, MDY';
SET LOCAL IntervalStyle = postgres;
SET LOCAL extra_float_digits = 3;
SET LOCAL lc_monetary = 'C';
SET LOCAL row_security = off;
SET LOCAL check_function_bodies = off;
SET LOCAL statement_timeout = 0;
SET LOCAL client_min_messages = warning;
SET LOCAL work_mem = '128MB';
SELECT count(set_config(name, 'off', true)) AS pgsift_done FROM pg_settings WHERE name = 'jit' \gset

-- The rows of the temporary tables that are conflicts. A statement is one that a constraint has refused for that row.
CREATE TEMPORARY TABLE pgsift_refused (piece integer, place tid, reason text, is_final boolean DEFAULT false, statement text) ON COMMIT DROP;
CREATE TEMPORARY TABLE pgsift_conflicts ("table" text, "row" text, conflict text, is_final boolean, is_fatal boolean DEFAULT false) ON COMMIT DROP;
CREATE TEMPORARY TABLE pgsift_triggers (statement text) ON COMMIT DROP;

-- Runs a statement for some rows of its temporary table u, and halves them until it has those that a constraint refuses.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_halve(piece integer, statement text, places tid[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE statement || ' AND u.ctid = ANY ($1)' USING places;
EXCEPTION WHEN integrity_constraint_violation OR generated_always THEN
  IF cardinality(places) <= 1 THEN
    INSERT INTO pgsift_refused VALUES (piece, places[1], SQLERRM, true, statement);
  ELSE
    PERFORM pg_temp.pgsift_halve(piece, statement, places[:cardinality(places) / 2]);
    PERFORM pg_temp.pgsift_halve(piece, statement, places[cardinality(places) / 2 + 1:]);
  END IF;
END $$;

-- Runs a statement for all of its rows at once or, if a constraint refuses that, for as many as it can.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_apply(piece integer, statement text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  places tid[];
BEGIN
  EXECUTE statement;
EXCEPTION WHEN integrity_constraint_violation OR generated_always THEN
  EXECUTE format('SELECT array_agg(ctid) FROM pgsift_%s', piece) INTO places;
  PERFORM pg_temp.pgsift_halve(piece, statement, places);
END $$;

-- An UPDATE cannot swap two unique values, or set an identity. With triggers off, the rows can leave the table meanwhile.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_update(piece integer, target regclass, assignments text, condition text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  scope text := (SELECT CASE relkind WHEN 'p' THEN '' ELSE 'ONLY ' END || target::text FROM pg_class WHERE oid = target);
  tail text := format('t SET %s FROM pgsift_%s u WHERE %s', assignments, piece, condition);
  stored text := (SELECT string_agg(quote_ident(attname), ', ') FROM pg_attribute
                  WHERE attrelid = target AND attnum > 0 AND NOT attisdropped AND coalesce(to_jsonb(pg_attribute) ->> 'attgenerated', '') = '');
BEGIN
  EXECUTE format('UPDATE %s %s', scope, tail);
EXCEPTION WHEN integrity_constraint_violation OR generated_always THEN
  IF current_setting('session_replication_role') = 'replica' THEN
    BEGIN
      EXECUTE format('CREATE TEMPORARY TABLE pgsift_lifted AS SELECT * FROM %s LIMIT 0', scope);
      EXECUTE format('WITH gone AS (DELETE FROM %s t USING pgsift_%s u WHERE %s RETURNING t.*) INSERT INTO pgsift_lifted TABLE gone', scope, piece, condition);
      EXECUTE 'UPDATE pgsift_lifted ' || tail;
      EXECUTE format('INSERT INTO %s (%2$s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM pgsift_lifted', target, stored);
      DROP TABLE pgsift_lifted;
      RETURN;
    EXCEPTION WHEN integrity_constraint_violation THEN
    END;
  END IF;
  PERFORM pg_temp.pgsift_apply(piece, format('UPDATE %s %s', scope, tail));
END $$;

-- Deletes until nothing is left to: a row may be free to go once those that referred to it have gone.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_repeat(statement text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  done bigint := 1;
BEGIN
  WHILE done > 0 LOOP
    EXECUTE statement;
    GET DIAGNOSTICS done = ROW_COUNT;
  END LOOP;
END $$;

-- Tries the refused rows again for as long as that helps: another row may have made way. Each turn goes the other way round.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_retry() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  waiting bigint;
  previous bigint;
  direction integer := 1;
  task record;
BEGIN
  LOOP
    waiting := (SELECT count(*) FROM pgsift_refused WHERE statement IS NOT NULL);
    EXIT WHEN waiting = 0 OR waiting = previous;
    previous := waiting;
    direction := -direction;
    FOR task IN SELECT piece, statement, array_agg(place ORDER BY CASE direction WHEN 1 THEN place END, place DESC) AS places
                FROM pgsift_refused WHERE statement IS NOT NULL GROUP BY 1, 2 ORDER BY piece * direction LOOP
      DELETE FROM pgsift_refused WHERE piece = task.piece AND statement = task.statement;
      PERFORM pg_temp.pgsift_halve(task.piece, task.statement, task.places);
    END LOOP;
  END LOOP;
END $$;

-- Disables those of some tables' triggers that would fire, and keeps their deferrable unique constraints checked.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_silence(VARIADIC tables regclass[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  is_replica boolean := current_setting('session_replication_role') = 'replica';
  t record;
BEGIN
  FOR t IN SELECT tgrelid::regclass, tgname, tgenabled, tgisinternal AND tgconstraint <> 0 AS is_check FROM pg_trigger
           WHERE tgrelid IN (WITH RECURSIVE tree (id) AS (
                               SELECT unnest(tables)::oid
                               UNION SELECT inhrelid FROM tree JOIN pg_inherits ON inhparent = id JOIN pg_class c ON c.oid = inhrelid AND relispartition)
                             TABLE tree)
             AND CASE WHEN tgfoid = 'unique_key_recheck'::regproc THEN is_replica AND tgenabled = 'O'
                      WHEN tgisinternal AND tgconstraint <> 0 THEN false
                      ELSE tgenabled = 'A' OR tgenabled = CASE WHEN is_replica THEN 'R' ELSE 'O' END::"char" END LOOP
    EXECUTE format('ALTER TABLE ONLY %s %s TRIGGER %I', t.tgrelid, CASE WHEN t.is_check THEN 'ENABLE ALWAYS' ELSE 'DISABLE' END, t.tgname);
    INSERT INTO pgsift_triggers VALUES (format('ALTER TABLE ONLY %s ENABLE %s TRIGGER %I', t.tgrelid,
      CASE t.tgenabled WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, t.tgname));
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION pg_temp.pgsift_unsilence() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  t record;
BEGIN
  FOR t IN DELETE FROM pgsift_triggers RETURNING statement LOOP
    EXECUTE t.statement;
  END LOOP;
END $$;

CREATE OR REPLACE FUNCTION pg_temp.pgsift_require(target text, name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE format('ALTER TABLE %s ALTER COLUMN %I SET NOT NULL', target, name);
EXCEPTION WHEN not_null_violation THEN
  INSERT INTO pgsift_conflicts VALUES (target, NULL, format('column %I cannot be NOT NULL: later rows have no value for it', name), true);
END $$;

-- Keeps a column's sequence from giving out a value that has come back. It is never set back.
CREATE OR REPLACE FUNCTION pg_temp.pgsift_advance(target text, name text, piece integer, slot text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  s pg_sequence;
  farthest bigint;
  due bigint;
BEGIN
  SELECT * INTO s FROM pg_sequence WHERE seqrelid = pg_get_serial_sequence(target, name)::regclass;
  IF NOT s.seqcycle AND has_sequence_privilege(s.seqrelid, 'SELECT') AND has_sequence_privilege(s.seqrelid, 'UPDATE') THEN
    EXECUTE format('SELECT %s(%2$s) FROM pgsift_%3$s WHERE %2$s BETWEEN $1 AND $2', CASE WHEN s.seqincrement > 0 THEN 'max' ELSE 'min' END, slot, piece)
      INTO farthest USING s.seqmin, s.seqmax;
    EXECUTE format('SELECT last_value FROM %s WHERE sign($1::numeric - last_value) = sign($2) OR $1 = last_value AND NOT is_called', s.seqrelid::regclass)
      INTO due USING farthest, s.seqincrement;
    IF due IS NOT NULL THEN
      PERFORM setval(s.seqrelid, farthest);
    END IF;
  END IF;
END $$;

CREATE OR REPLACE FUNCTION pg_temp.pgsift_judge(policy text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  found_all bigint := (SELECT count(*) FROM pgsift_conflicts);
  counted text := found_all || CASE found_all WHEN 1 THEN ' conflict' ELSE ' conflicts' END;
BEGIN
  IF EXISTS (SELECT FROM pgsift_conflicts WHERE is_fatal) THEN
    RAISE foreign_key_violation USING MESSAGE = format('the undo would break a foreign key (%s), so nothing was changed', counted),
      HINT = 'Mend those rows first, undo the later transaction too, or leave them out with --where.';
  ELSIF policy = 'fail' AND found_all > 0 THEN
    RAISE serialization_failure USING MESSAGE = format('the undo found %s, so nothing was changed', counted),
      HINT = 'Give pgsift undo --on-conflict skip to keep the later writes, or --on-conflict overwrite to give them up.';
  ELSIF policy = 'overwrite' AND EXISTS (SELECT FROM pgsift_conflicts WHERE is_final) THEN
    RAISE serialization_failure USING MESSAGE = format('the undo found %s and cannot overwrite them all, so nothing was changed', counted),
      HINT = 'Mend those rows first, or give pgsift undo --on-conflict skip.';
  ELSIF found_all > 0 THEN
    RAISE WARNING 'the undo found %, and % the later writes', counted, CASE policy WHEN 'skip' THEN 'kept' ELSE 'overwrote' END;
  END IF;
END $$;
