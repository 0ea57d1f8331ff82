package export

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/value/types"
)

// portableStyle is how a script's values are printed, and read again.
const portableStyle = `SET DateStyle = ISO;
SET IntervalStyle = postgres;
SET bytea_output = hex;
SET lc_monetary = 'C';
SET search_path = pg_catalog;
`

const scriptStart = `-- Exported by pgsift from database %s. Load it into a database that lacks its tables:
--   psql -d DATABASE -f FILE
--
-- Left out:
%s
\set ON_ERROR_STOP on
SET client_encoding = '%s';
SET standard_conforming_strings = on;
SET array_nulls = on;
SET xmloption = content;
SET statement_timeout = 0;
SET client_min_messages = warning;
SET check_function_bodies = off;
SET row_security = off;
` + portableStyle + "\n"

const lenientNote = `-- Rows that are deleted, superseded or damaged may break what follows. A statement
-- that they break fails with an error, and the rest go on.
\set ON_ERROR_STOP off

`

// planScript puts everything into one file. It is in the database's encoding, so that every value is kept.
func (j *job) planScript(relations []*catalog.Relation) error {
	for _, r := range j.Tables {
		if r.Kind == catalog.OrdinaryIndex || r.Kind == catalog.PartitionedIndex || r.Kind == catalog.CompositeType || catalog.IsBuiltin(r.OID) || r.IsTemporary {
			return sqlstate.Errorf(sqlstate.WrongObjectType, "%s is not one of the user's tables, views or sequences", r.QualifiedName()).
				WithHint("The formats csv, jsonl and parquet can hold the rows of a catalog.")
		}
	}
	for _, r := range relations {
		if r.Kind == catalog.ForeignTable && r.IsPartition && !j.SchemaOnly {
			if _, err := j.admit(r); err != nil {
				return err
			}
		}
	}
	lenient := j.Salvage || j.Rows != heap.Live
	script, err := ddl.Build(j.db, ddl.Options{
		Relations: relations, Chunks: j.chunks, Everything: j.wantsEverything(), Schemas: j.Schemas, Lenient: lenient, Losses: j.losses, Warn: j.warn,
		NoOwner: j.NoOwner, SchemaOnly: j.SchemaOnly, DataOnly: j.DataOnly,
	})
	if err != nil {
		return err
	}
	var rows []scan
	for _, table := range script.Tables {
		scans, err := j.copyScans(table)
		if err != nil {
			return err
		}
		rows = append(rows, scans...)
	}
	j.leftOut = append(j.leftOut, script.LeftOut...)
	var listed strings.Builder
	for _, what := range j.leftOut {
		listed.WriteString("--   " + ddl.OneLine(what) + "\n")
	}
	beginning := fmt.Sprintf(scriptStart, ddl.OneLine(j.db.Name), &listed, j.db.Encoding()) + strings.Join(script.Before, "")
	ending := strings.Join(script.After, "") + "-- The export is complete.\n"
	if lenient {
		ending = lenientNote + ending
	}
	path := escapeName(j.db.Codec(), j.db.Name)
	j.targets = []*target{{path: path, scans: slices.Concat([]scan{{head: beginning}}, rows, []scan{{tail: ending}})}}
	return nil
}

// copyScans returns the scans of one COPY command.
func (j *job) copyScans(table ddl.Table) ([]scan, error) {
	scans, err := j.newScans(table.Relation, j.chunks[table.Relation], table.Copied)
	if err != nil {
		return nil, err
	}
	scans[0].head, scans[len(scans)-1].tail = copyCommand(table), "\\.\n\n"+table.Then
	if table.Where != "" {
		scans[0].filter, err = parseWhere(table.Where, j.db.Codec())
	}
	return scans, err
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
