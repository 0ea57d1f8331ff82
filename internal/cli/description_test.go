package cli

import (
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestDescribe(t *testing.T) {
	server := pgtest.Start(t)
	server.Script(t, "postgres", `
		CREATE DATABASE latin ENCODING LATIN1 TEMPLATE template0;
		\c latin
		SET client_encoding = UTF8;
		CREATE TABLE parent (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, s text DEFAULT 'é' CHECK (s <> ''),
			at timestamptz DEFAULT '2020-01-01 00:00+00', twice int GENERATED ALWAYS AS (id * 2) STORED) PARTITION BY RANGE (id);
		CREATE TABLE café PARTITION OF parent FOR VALUES FROM (1) TO (5);
		CREATE INDEX lowered ON café (lower(s) DESC) WHERE id > 1;
		CREATE VIEW seen AS SELECT id FROM parent;`)
	got := run(t, "query", "-D", server.Stop(t), "-c", `\d café`, "-c", `\d parent`, "-c", `\d seen`)
	wantParts(t, got.stdout, `Table "public.café"`, "'é'::text", "generated always as identity", "generated always as (id * 2) stored",
		"'2020-01-01 00:00:00+00'::timestamp with time zone", "Partition of:\n    public.parent FOR VALUES FROM (1) TO (5)\n",
		"    CREATE INDEX lowered ON \"café\" USING btree (lower(s) DESC) WHERE id > 1\n", "    parent_s_check CHECK (s <> ''::text)\n",
		"Partition key:\n    RANGE (id)\n", "Definition:\n     SELECT id\n       FROM parent;\n")
}
