package catalog_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func flipIn(block int) func([]byte) []byte {
	return func(b []byte) []byte { b[block*page.Size+page.Size-40] ^= 4; return b }
}

// resummed changes block 0 as damage does that came before the checksum was taken.
func resummed(edit func(p *page.Page)) func([]byte) []byte {
	return func(b []byte) []byte {
		p := (*page.Page)(b)
		edit(p)
		binary.LittleEndian.PutUint16(p[8:], p.Checksum(0))
		return b
	}
}

func (v *victim) testSalvage(t *testing.T) {
	const fresh, counts = "SELECT id FROM fresh", "SELECT count(*), count(j), count(big), sum(length(big)) > 0 FROM t"
	whole := v.image(t)
	removed := func([]byte) []byte { return nil }
	for name, c := range map[string]struct {
		relation string
		edit     func([]byte) []byte
		// sql must answer as same does on the whole files. With no same, it is unharmed.
		sql, same string
		loss      string
	}{
		"a page":           {"fresh", flipIn(1), "SELECT count(*) FROM fresh", "", "block 1"},
		"a page by key":    {"fresh", flipIn(0), byIndex + fresh + " WHERE id > 200", "", "checksum"},
		"the end":          {"fresh", keepPages(2), fresh, fresh + " WHERE ctid < '(2,0)'", "cut short"},
		"part of a page":   {"fresh", func(b []byte) []byte { return b[:9000] }, fresh, fresh + " WHERE ctid < '(1,0)'", "cut short"},
		"a partition":      {"part1", removed, "TABLE parts", "TABLE part2", "public.part1"},
		"a line pointer":   {"fresh", resummed(func(p *page.Page) { p[page.LineOffset(3)+3] = 0xFF }), fresh, fresh + " WHERE id <> 3", "(0,3)"},
		"a tuple's header": {"fresh", resummed(func(p *page.Page) { p.Item(p.Line(4), 24)[22] = 3 }), fresh, fresh + " WHERE id <> 4", "(0,4)"},
		"a transaction":    {"fresh", resummed(func(p *page.Page) { p.Item(p.Line(5), 24)[3] = 0x70 }), fresh, "", "transaction"},
		"the inside of a value": {"t", resummed(func(p *page.Page) {
			row := p.Item(p.Line(2), 24)
			row[bytes.Index(row, []byte{1, 0, 0, 0x20})+1] = 0x70 // The count of the jsonb object's keys.
		}), "SELECT id, j FROM t", "SELECT id, CASE WHEN id <> 2 THEN j END FROM t", "column j of row (0,2)"},
		"a TOAST page":      {"toast", flipIn(0), "SELECT length(big) FROM t WHERE id IN (200, 800)", "", "checksum"},
		"the TOAST table":   {"toast", removed, "SELECT id, big FROM t WHERE id = 800", "SELECT 800, NULL", "column big"},
		"the TOAST index":   {"toast_index", flipIn(1), counts, "", "TOAST index"},
		"no TOAST index":    {"toast_index", removed, allRows + counts, "", "TOAST index"},
		"another's columns": {"pg_attribute", flipIn(40), counts, "", "pg_attribute"},
		"a minor catalog":   {"pg_db_role_setting", removed, counts, "", "pg_db_role_setting"},
	} {
		files := maps.Clone(whole)
		files[v.nameOf(c.relation)] = c.edit(bytes.Clone(files[v.nameOf(c.relation)]))
		if files[v.nameOf(c.relation)] == nil {
			delete(files, v.nameOf(c.relation))
		}
		if _, _, err := files.ask(c.sql, false); !source.IsDamage(err) {
			t.Errorf("%s: without salvage the error is %v", name, err)
		}
		if c.same == "" {
			c.same = c.sql
		}
		want, _, err := whole.ask(c.same, false)
		must(t, err)
		got, losses, err := files.ask(c.sql, true)
		if err != nil || !slices.Equal(got, want) || !strings.Contains(fmt.Sprintf("%+v", losses), c.loss) {
			t.Errorf("%s: %d rows %.100q, want %d %.100q; the error is %v, and the losses %.300v", name, len(got), got, len(want), want, err, losses)
		}
	}

	for _, index := range []string{"t_pkey", "t_k", "t_j", "t_n"} {
		files := maps.Clone(whole)
		files[v.nameOf(index)] = flipIn(1)(flipIn(0)(bytes.Clone(files[v.nameOf(index)])))
		const sql = byIndex + `SELECT id FROM t WHERE id < 500 AND k > 'k' AND j ? 'g' AND n < 50`
		want, _, _ := whole.ask(sql, false)
		if got, _, err := files.ask(sql, true); err != nil || len(got) == 0 || !slices.Equal(got, want) {
			t.Errorf("without %s: %d rows, want %d: %v", index, len(got), len(want), err)
		}
	}
}
