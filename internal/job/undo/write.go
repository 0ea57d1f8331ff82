package undo

import (
	"bufio"
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// prelude has the settings and the temporary functions that every script starts with.
//
//go:embed prelude.sql
var prelude string

const writeBufferBytes = 256 << 10

// writer is one writing of a Script. All its text is in the database's encoding. Its output keeps the first error.
type writer struct {
	*Script
	out  *bufio.Writer
	keys []*foreignKey
	// lineages has, for the table of each piece, that table and those that it is a partition of.
	lineages map[*catalog.Relation][]types.OID
}

// Write writes the script, once. Its last statement commits, so one that is cut short changes nothing.
func (s *Script) Write(out io.Writer) error {
	w := &writer{Script: s, out: bufio.NewWriterSize(out, writeBufferBytes), lineages: map[*catalog.Relation][]types.OID{}}
	if s.Summary.IsEmpty() {
		w.comment("pgsift found nothing to undo.")
		return w.out.Flush()
	}
	return source.Guard(func() error {
		if err := w.readKeys(); err != nil {
			return err
		}
		w.begin()
		for _, st := range s.stages {
			if err := w.stage(st); err != nil {
				return err
			}
		}
		w.finish()
		return w.out.Flush()
	})
}

func (w *writer) readKeys() (err error) {
	for p := range w.allPieces() {
		if w.lineages[p.table], err = partitionLineage(p.table); err != nil {
			return err
		}
		if w.schema.shapes[p.table.OID].isRestored {
			w.lineages[p.table] = w.lineages[p.table][:1]
		}
	}
	w.keys, err = w.schema.foreignKeys()
	return err
}

func quote(name string) string { return types.QuoteIdentifier(name) }

func (w *writer) printf(format string, args ...any) { fmt.Fprintf(w.out, format, args...) }

func (w *writer) comment(text string) { w.printf("\n-- %s\n", ddl.OneLine(text)) }

func (w *writer) begin() {
	var xids []string
	for _, commit := range w.Summary.Commits {
		xids = append(xids, fmt.Sprint(commit.XID))
	}
	w.printf("-- Written by pgsift undo %s, for psql. It is one transaction, and running it twice does no harm.\n", strings.Join(xids, " "))
	w.printf("\\set ON_ERROR_STOP on\n\\set ON_ERROR_ROLLBACK off\n\\set QUIET on\n\\pset pager off\n")
	w.printf("BEGIN ISOLATION LEVEL READ COMMITTED;\nSET LOCAL client_encoding = '%s';\n%s", w.schema.db.Encoding(), prelude)
	if !w.FireTriggers {
		w.comment("This keeps triggers from firing again. If your role may not set it, give pgsift undo --fire-triggers.")
		w.printf("SET LOCAL session_replication_role = replica;\n")
	}
}

// define writes statements whose names are qualified for pg_catalog alone. Rows are written under the
// session's own search path, on which the user's functions may rely.
func (w *writer) define(statements []string) {
	if len(statements) > 0 {
		w.printf("\nSET LOCAL search_path = pg_catalog;\n%sSET LOCAL search_path TO DEFAULT;\n", strings.Join(statements, ""))
	}
}

func (w *writer) stage(st *stage) error {
	if len(st.reversal.Retyped) > 0 {
		w.printf("\nSET LOCAL TimeZone = %s;\n", deparse.Literal(w.schema.zone))
	}
	w.define(st.reversal.Before)
	pieces := slices.Concat(st.waves...)
	if len(pieces) > 0 {
		w.comment("Others can read these tables meanwhile, but not write them.")
		w.printf("LOCK TABLE %s IN SHARE ROW EXCLUSIVE MODE;\n", strings.Join(tablesOf(pieces, only), ", "))
	}
	// A change of type fired no trigger, so neither does undoing it.
	w.silence(slices.DeleteFunc(pieces, func(p *piece) bool { return w.FireTriggers && !p.mayBeGone }))
	for _, wave := range st.waves {
		if err := w.wave(wave); err != nil {
			return err
		}
	}
	w.define(st.reversal.Columns)
	w.silence(st.fills)
	for _, p := range st.fills {
		if err := w.load(p); err != nil {
			return err
		}
		w.fill(p)
		w.report([]*piece{p})
	}
	w.printf("SELECT pg_temp.pgsift_unsilence() AS pgsift_done \\gset\n")
	for _, c := range st.reversal.Restored {
		if c.NotNull && !c.Generated {
			table := w.schema.shapes[c.Table.OID].relation.QualifiedName()
			w.printf("\\if :%s\nSELECT pg_temp.pgsift_require(%s, %s) AS pgsift_done \\gset\n\\endif\n", c.Guard, deparse.Literal(table), deparse.Literal(c.Name))
		}
	}
	return nil
}

// tablesOf spells each of some pieces' tables once.
func tablesOf(pieces []*piece, spell func(*catalog.Relation) string) (names []string) {
	for _, p := range pieces {
		names = append(names, spell(p.table))
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (w *writer) silence(pieces []*piece) {
	if len(pieces) > 0 {
		names := tablesOf(pieces, func(table *catalog.Relation) string { return deparse.Literal(table.QualifiedName()) })
		w.printf("SELECT pg_temp.pgsift_silence(%s) AS pgsift_done \\gset\n", strings.Join(names, ", "))
	}
}

// wave finds all its conflicts before it changes a row, since a trigger that fires may change others.
func (w *writer) wave(pieces []*piece) error {
	pieces = w.parentsFirst(pieces)
	for _, p := range pieces {
		if err := w.load(p); err != nil {
			return err
		}
		w.findConflicts(p)
	}
	childrenFirst := slices.Clone(pieces)
	slices.Reverse(childrenFirst)
	each := func(pieces []*piece, step func(*piece)) {
		for _, p := range pieces {
			step(p)
		}
	}
	w.comment("Undo the rows.")
	// Foreign keys may form a cycle. Without them, a check at once shows which row is the conflict.
	w.printf("SET CONSTRAINTS ALL %s;\n", cmp.Or(when(w.FireTriggers, "DEFERRED"), "IMMEDIATE"))
	each(childrenFirst, w.delete)
	if w.FireTriggers {
		// A key needs its parent before a row points to it, and no row pointing to a parent that goes.
		each(pieces, w.insert)
		each(pieces, w.update)
		each(childrenFirst, w.delete)
	} else {
		each(pieces, w.update)
		each(pieces, w.insert)
	}
	each(pieces, w.revive)
	w.printf("SELECT pg_temp.pgsift_retry() AS pgsift_done \\gset\n")
	if w.FireTriggers {
		each(childrenFirst, w.finishDeleting)
		each(pieces, w.settle)
	}
	w.report(pieces)
	return nil
}

func (p *piece) temporary() string { return fmt.Sprintf("pgsift_%d", p.number) }

var pastTenses = [kinds]string{
	deleted: "that were deleted", inserted: "that were inserted", updated: "that were updated", rekeyed: "that were updated, some to another key",
	revived: "that were updated, for where they are gone now", keyless: "that were changed, which have no key", filling: "with their dropped columns",
}

// load writes a piece's temporary table and its rows.
func (w *writer) load(p *piece) error {
	w.comment("The rows of " + p.name + " " + pastTenses[p.kind] + ".")
	w.printf("CREATE TEMPORARY TABLE %s (\n", p.temporary())
	var extra string
	if p.hasMask() {
		extra = "changed varbit"
	} else if p.kind == keyless {
		extra = keylessColumns
	}
	slots := p.slots()
	for i, s := range slots {
		f := p.fields[s.field]
		w.printf("  %s %s%s -- %s\n", s, f.typeName, when(i+1 < len(slots) || extra != "", ","), ddl.OneLine(quote(f.Name)))
	}
	w.printf("%s) ON COMMIT DROP;\nCOPY %s FROM stdin;\n", when(extra != "", "  "+extra+"\n"), p.temporary())
	for line := range p.lines() {
		if _, err := w.out.Write(line); err != nil {
			return err
		}
	}
	w.printf("\\.\nANALYZE %s;\n", p.temporary())
	return w.ctx.Err()
}

// report turns the refused rows of some pieces into lines for a person.
func (w *writer) report(pieces []*piece) {
	for _, p := range pieces {
		w.printf("INSERT INTO pgsift_conflicts SELECT %s, %s, reason, is_final\nFROM pgsift_refused r JOIN %s u ON u.ctid = r.place WHERE piece = %d ORDER BY r.place;\n",
			deparse.Literal(p.name), p.label(), p.temporary(), p.number)
	}
	w.printf("DELETE FROM pgsift_refused;\nSET CONSTRAINTS ALL IMMEDIATE;\n")
}

func (w *writer) finish() {
	if !w.FireTriggers {
		w.checkForeignKeys()
	}
	w.comment("List the conflicts, and stop unless they are allowed.")
	w.printf("SELECT EXISTS (TABLE pgsift_conflicts) AS pgsift_has_conflicts \\gset\n\\if :pgsift_has_conflicts\n")
	w.printf("SELECT \"table\", \"row\", conflict FROM pgsift_conflicts;\n\\endif\nSELECT pg_temp.pgsift_judge('%s') AS pgsift_done \\gset\n", w.OnConflict)
	// These wait for all the rows, which they must hold for, and for all the types, which a view would pin.
	var last []string
	for _, st := range w.stages {
		last = append(last, st.reversal.After...)
	}
	w.define(last)
	for p := range w.allPieces() {
		w.advanceSequences(p)
	}
	w.printf("\nCOMMIT;\n\\echo The undo is committed.\n")
}

// advanceSequences comes last, since no rollback takes back what it does.
func (w *writer) advanceSequences(p *piece) {
	if p.tally.Inserts == 0 {
		return
	}
	for i, f := range p.fields {
		if kind := f.Type.Kind; kind == types.Int2 || kind == types.Int4 || kind == types.Int8 {
			w.printf("SELECT pg_temp.pgsift_advance(%s, %s, %d, '%s') AS pgsift_done \\gset\n", deparse.Literal(p.name), deparse.Literal(f.Name), p.number, slot{i, false})
		}
	}
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
