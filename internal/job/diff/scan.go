package diff

import (
	"bytes"
	"context"
	"iter"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
	"github.com/pgsift/pgsift/tidbitmap"
)

const (
	// pagesAhead are asked of the disk or the store together.
	pagesAhead = 256
	// bitmapBudget is never reached, since a whole page takes a bit.
	bitmapBudget = 1 << 30
)

// reader reads a member at one moment. Its blocks is 0 if the member did not exist.
type reader struct {
	heap.Reader
	decoder heap.Decoder
	blocks  uint32
	tuples  heap.Tuples
	// differing has the tuples that the other moment lacks.
	differing batch.Rows
}

func (r *reader) open(member *catalog.Relation, columns []*catalog.Column, vectors []*batch.Vector) error {
	r.blocks = 0
	if member == nil {
		return nil
	}
	table, err := member.Heap()
	if err != nil {
		return err
	}
	targets := make([]heap.Target, len(columns))
	for i, column := range columns {
		own, err := member.Column(column.Name)
		if err != nil {
			return err
		}
		if own == nil {
			return sqlstate.Corrupt("the partition %s lacks the column %q", member.QualifiedName(), column.Name)
		}
		targets[i] = heap.Target{Column: own.Number, Vector: vectors[i]}
	}
	r.Open(member.Database().Cluster().Log)
	r.UseTable(table)
	r.decoder.Use(table, targets)
	r.blocks = table.Pages.Blocks()
	return nil
}

// scan gives the matcher the rows of a member that only one moment has.
func (c *Comparison) scan(ctx context.Context, mem *memctx.Context, m member, into *matcher) error {
	readers := &into.readers
	for side := range sides {
		if err := readers[side].open(m.at[side], into.shape.columns[side], into.printers[side].vectors); err != nil {
			return err
		}
	}
	mem = mem.NewChild("touched pages", memctx.Bump)
	defer mem.Delete()
	bitmap := tidbitmap.New(mem, bitmapBudget)
	for block := range c.blocksOf(m, max(readers[before].blocks, readers[after].blocks)) {
		if err := bitmap.AddPage(block); err != nil {
			return err
		}
	}
	pages, offsets := make([]tidbitmap.Page, pagesAhead), make([]uint16, tidbitmap.MaxOffset)
	for next := bitmap.Iterate(); ctx.Err() == nil; {
		n := next.Next(pages, offsets)
		if n == 0 {
			return into.flush(ctx, m.isOneFile)
		}
		for side := range sides {
			readers[side].approach(pages[:n])
		}
		for _, page := range pages[:n] {
			if err := into.read(ctx, page.Block, m.isOneFile); err != nil {
				return err
			}
		}
	}
	return ctx.Err()
}

func (c *Comparison) blocksOf(m member, end uint32) iter.Seq[uint32] {
	if m.touched != nil {
		return m.touched.Blocks(c.stretch.from, c.stretch.to)
	}
	return func(yield func(uint32) bool) {
		for block := uint32(0); block < end && yield(block); block++ {
		}
	}
}

func (r *reader) approach(pages []tidbitmap.Page) {
	for len(pages) > 0 && pages[0].Block < r.blocks {
		run := 1
		for run < len(pages) && pages[run].Block == pages[0].Block+uint32(run) {
			run++
		}
		r.Approach(pages[0].Block, min(pages[0].Block+uint32(run), r.blocks))
		pages = pages[run:]
	}
}

// read adds a page at both moments, so that the two readers always hold the same pages.
func (m *matcher) read(ctx context.Context, block uint32, isOneFile bool) error {
	if !m.readers[before].tuples.HasRoomForPage() || !m.readers[after].tuples.HasRoomForPage() {
		if err := m.flush(ctx, isOneFile); err != nil {
			return err
		}
	}
	for side := range sides {
		if r := &m.readers[side]; block < r.blocks {
			if _, err := r.ReadBlocks(&r.tuples, block, block+1); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush passes on the tuples that were read, but for those that both moments have.
func (m *matcher) flush(ctx context.Context, isOneFile bool) error {
	was, is := &m.readers[before], &m.readers[after]
	was.differing, is.differing = was.differing[:0], is.differing[:0]
	for i, j := 0, 0; i < was.tuples.Count || j < is.tuples.Count; {
		switch {
		case j == is.tuples.Count || i < was.tuples.Count && was.tuples.TIDs[i] < is.tuples.TIDs[j]:
			was.differing = append(was.differing, uint16(i))
			i++
		case i < was.tuples.Count && isOneFile && was.tuples.TIDs[i] == is.tuples.TIDs[j] && isSameTuple(was.tuples.At(i), is.tuples.At(j)):
			i++
			j++
		default:
			is.differing = append(is.differing, uint16(j))
			j++
		}
	}
	for side := range sides {
		r := &m.readers[side]
		for rows := r.differing; len(rows) > 0; {
			m.values.Reset()
			n, err := r.decoder.Decode(&r.tuples, rows, m.values)
			if err == nil {
				err = m.add(ctx, side, rows[:n])
			}
			if err != nil {
				return err
			}
			rows = rows[n:]
		}
		r.tuples.Count = 0
	}
	return nil
}

// isSameTuple goes by the bytes too, since a transaction's number comes round again.
func isSameTuple(a, b heappage.Tuple) bool {
	return a.Xmin() == b.Xmin() && len(a) == len(b) && bytes.Equal(a[heappage.MinTupleSize:], b[heappage.MinTupleSize:])
}
