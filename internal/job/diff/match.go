package diff

import (
	"bytes"
	"context"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// The columns that are sorted. The shape's orderedKey follows them.
const (
	keyColumn = iota
	imageColumn
	wholeColumn
	sideColumn
	firstOrderedColumn
)

// The sort takes at most this much, or a share of the memory limit.
const maxWorkMem, limitShare = 256 << 20, 4

// matcher sorts the rows that only one moment has, and then pairs them.
type matcher struct {
	shape    *shape
	readers  [sides]reader
	printers [sides]*printer
	// values holds a batch's detoasted values, and text what is printed of it.
	values *memctx.Context
	text   []byte
	input  batch.Batch
	sorter *tuplesort.Sorter

	visit  func(Row) error
	counts Counts
	// key and image are those of the latest sorted row. surplus is how many more
	// such rows the later moment has than the earlier, and whole is each side's last.
	key, image []byte
	surplus    int
	whole      [sides][]byte
	// waiting has, for each side, a row of this key that nothing has cancelled.
	waiting   [sides][]byte
	isWaiting [sides]bool
}

func (c *Comparison) newMatcher(mem *memctx.Context, s *shape, visit func(Row) error) (_ *matcher, err error) {
	m := &matcher{shape: s, visit: visit, values: mem.NewChild("values", memctx.Bump)}
	for side := range sides {
		if m.printers[side], err = newPrinter(mem, s, side, c.Style, visit != nil); err != nil {
			return nil, err
		}
	}
	config := tuplesort.Config{Limit: -1, Temp: c.Temp, WorkMem: min(maxWorkMem, c.Pool.Stats().Limit()/limitShare)}
	for _, oid := range []types.OID{types.ByteaOID, types.ByteaOID, types.ByteaOID, types.Int4OID} {
		t, err := c.to.Type(oid)
		if err != nil {
			return nil, err
		}
		vector, err := batch.NewVector(mem, t.Kind)
		if err != nil {
			return nil, err
		}
		config.Columns, m.input.Columns = append(config.Columns, t), append(m.input.Columns, vector)
	}
	for i, t := range s.orderedKey() {
		config.Columns, m.input.Columns = append(config.Columns, t), append(m.input.Columns, nil)
		config.Keys = append(config.Keys, tuplesort.Key{Column: firstOrderedColumn + i})
	}
	config.Keys = append(config.Keys, tuplesort.Key{Column: keyColumn}, tuplesort.Key{Column: imageColumn})
	m.sorter, err = tuplesort.New(mem, config, 1)
	return m, err
}

// add sorts in some rows that a side's vectors hold.
func (m *matcher) add(ctx context.Context, side int, rows batch.Rows) (err error) {
	p, columns := m.printers[side], m.input.Columns
	m.text = m.text[:0]
	for _, row := range rows {
		columns[sideColumn].Words[row] = int64(side)
		for column, encoder := range p.encoders {
			start := len(m.text)
			if m.text, err = encoder.append(m.text, row); err != nil {
				return err
			}
			// Bytes that a later append moves stay where they were too.
			columns[column].Bytes[row] = m.text[start:]
		}
	}
	for i := range columns[firstOrderedColumn:] {
		columns[firstOrderedColumn+i] = p.vectors[m.shape.key[side][i]]
	}
	m.input.Rows = rows
	return m.sorter.Add(ctx, 0, &m.input)
}

func (m *matcher) finish(ctx context.Context) (Counts, error) {
	if err := m.sorter.Seal(ctx, 0); err != nil {
		return Counts{}, err
	}
	reader, err := m.sorter.NewReader()
	if err != nil {
		return Counts{}, err
	}
	columns := reader.Columns()
	for {
		rows, err := reader.Next(ctx)
		if err != nil {
			return Counts{}, err
		}
		if rows == nil {
			err := m.endKey()
			return m.counts, err
		}
		for _, row := range rows {
			if err := m.take(columns, row); err != nil {
				return Counts{}, err
			}
		}
	}
}

func (m *matcher) take(columns []*batch.Vector, row uint16) (err error) {
	key, image, side := columns[keyColumn].Bytes[row], columns[imageColumn].Bytes[row], columns[sideColumn].Words[row]
	switch {
	case !bytes.Equal(key, m.key):
		err = m.endKey()
	case !bytes.Equal(image, m.image):
		err = m.endImage()
	}
	m.key, m.image = append(m.key[:0], key...), append(m.image[:0], image...)
	m.whole[side] = append(m.whole[side][:0], columns[wholeColumn].Bytes[row]...)
	if side == after {
		m.surplus++
	} else {
		m.surplus--
	}
	return err
}

// endImage deals with the equal rows that were not cancelled. A key may have several, if it was not yet unique.
func (m *matcher) endImage() error {
	side, count := after, m.surplus
	if count < 0 {
		side, count = before, -count
	}
	m.surplus = 0
	for range count {
		if err := m.release(side); err != nil {
			return err
		}
		m.waiting[side], m.isWaiting[side] = append(m.waiting[side][:0], m.whole[side]...), true
	}
	if len(m.key) == 0 {
		return m.release(side)
	}
	return nil
}

// release reports a side's waiting row, if there is one, as having no counterpart.
func (m *matcher) release(side int) error {
	if !m.isWaiting[side] {
		return nil
	}
	m.isWaiting[side] = false
	if side == before {
		m.counts.Deleted++
		return m.report(Row{Operation: Delete, Old: m.waiting[before]})
	}
	m.counts.Inserted++
	return m.report(Row{Operation: Insert, New: m.waiting[after]})
}

func (m *matcher) endKey() error {
	if err := m.endImage(); err != nil {
		return err
	}
	if m.isWaiting[before] && m.isWaiting[after] {
		m.isWaiting = [sides]bool{}
		m.counts.Updated++
		return m.report(Row{Operation: Update, Old: m.waiting[before], New: m.waiting[after]})
	}
	if err := m.release(before); err != nil {
		return err
	}
	return m.release(after)
}

func (m *matcher) report(row Row) error {
	if m.visit == nil {
		return nil
	}
	if len(m.key) > 0 {
		row.Key = m.key
	}
	return m.visit(row)
}
