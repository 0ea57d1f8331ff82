package export

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/export/ddl"
	"github.com/pgsift/pgsift/internal/value/types"
)

// portableStyle is how a script's values are printed, and read again.
const portableStyle = `SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET bytea_output = hex;
SET lc_monetary = 'C';
SET search_path = pg_catalog;
`

const scriptStart = `-- Exported by pgsift from database %s. Load it into an empty database:
--   psql -v ON_ERROR_STOP=1 -d DATABASE -f FILE
--
-- Left out:
%s
SET client_encoding = '%s';
SET standard_conforming_strings = on;
SET array_nulls = on;
SET xmloption = content;
SET statement_timeout = 0;
SET client_min_messages = warning;
` + portableStyle + "\n"

const lenientNote = `-- Rows that are deleted, superseded or damaged may break what follows. A statement
-- that they break fails with an error, and the rest go on.
\set ON_ERROR_STOP off

`

// planScript puts everything into one file. It is in the database's encoding, so that every value is kept.
func (j *job) planScript(relations []*catalog.Relation) error {
	for _, r := range j.Tables {
		isTable := r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable
		if !isTable && r.Kind != catalog.Sequence || catalog.IsBuiltin(r.OID) || r.IsTemporary {
			return sqlstate.Errorf(sqlstate.WrongObjectType, "%s is not one of the user's tables or sequences", r.QualifiedName()).
				WithHint("The formats csv, jsonl and parquet can hold the rows of a materialized view or a catalog.")
		}
	}
	lenient := j.Salvage || j.Rows != heap.Live
	script, err := ddl.Build(j.db, ddl.Options{Relations: relations, Everything: j.wantsEverything(), Schemas: j.Schemas, Lenient: lenient, Losses: j.losses})
	if err != nil {
		return err
	}
	j.leftOut = script.LeftOut
	var listed strings.Builder
	for _, what := range script.LeftOut {
		listed.WriteString("--   " + oneLine(what) + "\n")
	}
	t := &target{path: escapeName(j.db.Codec(), j.db.Name) + "." + string(SQL)}
	t.scans = []scan{{head: fmt.Sprintf(scriptStart, oneLine(j.db.Name), &listed, j.db.Encoding()) + statements(script.Before)}}
	for _, table := range script.Tables {
		scans, err := j.newScans(table.Relation, []*catalog.Relation{table.Relation}, table.Copied)
		if err != nil {
			return err
		}
		scans[0].head, scans[0].tail = copyCommand(table), "\\.\n\n"
		t.scans = append(t.scans, scans...)
	}
	ending := statements(script.After)
	if lenient {
		ending = lenientNote + ending
	}
	t.scans, j.targets = append(t.scans, scan{tail: ending + "-- The export is complete.\n"}), []*target{t}
	return nil
}

func statements(texts []string) string {
	var script strings.Builder
	for _, text := range texts {
		script.WriteString(text + ";\n\n")
	}
	return script.String()
}

func copyCommand(table ddl.Table) string {
	names := make([]string, len(table.Copied))
	for i, c := range table.Copied {
		names[i] = types.QuoteIdentifier(c.Name)
	}
	if len(names) == 0 {
		return "COPY " + table.Into + " FROM stdin;\n"
	}
	return "COPY " + table.Into + " (" + strings.Join(names, ", ") + ") FROM stdin;\n"
}

// oneLine escapes control characters, since a line break would end a comment and let the rest run.
func oneLine(text string) string {
	var safe []byte
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7f {
			safe = append(safe, strings.Trim(strconv.QuoteRune(rune(c)), "'")...)
		} else {
			safe = append(safe, c)
		}
	}
	return string(safe)
}
