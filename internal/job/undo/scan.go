package undo

import (
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

// readAheadBlocks is how much of a table is asked for at a time.
const readAheadBlocks = 256

// scan visits a table's own rows as batches of deletes, which have no Changes.
func (s *Script) scan(relation *catalog.Relation, visit func(*changes.Batch) error) error {
	if absence, err := relation.Absence(); err != nil {
		return err
	} else if absence != nil {
		return absence.Refusal()
	}
	table, err := relation.Heap()
	if err != nil {
		return err
	}
	mem := s.mem.NewChild("undo's scan", memctx.Bump)
	defer mem.Delete()
	b, targets, err := newScanBatch(relation, mem)
	if err != nil {
		return err
	}
	var reader heap.Reader
	var decoder heap.Decoder
	reader.Open(relation.Database().Cluster().Log)
	reader.UseTable(table)
	decoder.Use(table, targets)
	tuples, expanded := new(heap.Tuples), mem.NewChild("detoasted values", memctx.Bump)
	for block, end := uint32(0), uint32(0); block < table.Pages.Blocks(); {
		if block == end {
			end = block + min(readAheadBlocks, table.Pages.Blocks()-block)
			reader.Approach(block, end)
		}
		tuples.Count = 0
		if block, err = reader.ReadBlocks(tuples, block, end); err != nil {
			return err
		}
		for rows := batch.First(tuples.Count); len(rows) > 0; {
			expanded.Reset()
			done, err := decoder.Decode(tuples, rows, expanded)
			if err != nil {
				return err
			}
			b.Rows, b.OldRows = append(b.Rows[:0], rows[:done]...), append(b.OldRows[:0], rows[:done]...)
			if err := visit(b); err != nil {
				return err
			}
			rows = rows[done:]
		}
		if err := s.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func newScanBatch(relation *catalog.Relation, mem *memctx.Context) (b *changes.Batch, targets []heap.Target, err error) {
	columns, err := relation.Columns()
	if err != nil {
		return nil, nil, err
	}
	db := relation.Database()
	b = &changes.Batch{Old: make([]*batch.Vector, len(columns)), Table: &changes.Table{
		Relation: relation, Columns: columns, Database: db.DisplayName(), Schema: db.Codec().Display(relation.Schema()), Name: db.Codec().Display(relation.Name),
	}}
	for i, c := range columns {
		if c.Type == nil {
			continue
		}
		if b.Old[i], err = batch.NewVector(mem, c.Type.Kind); err != nil {
			return nil, nil, err
		}
		targets = append(targets, heap.Target{Column: c.Number, Vector: b.Old[i]})
	}
	b.New = b.Old
	return b, targets, nil
}
