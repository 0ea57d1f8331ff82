package grouping

import (
	"cmp"
	"context"
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/tuplesort"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var groupNumberType = &types.Type{OID: types.Int4OID, Name: "int4", Kind: types.Int4, Length: 4, Align: 4}

// source gives the output of a Table or a tuplesort.Sorter.
type source interface {
	Columns() []*batch.Vector
	Next(ctx context.Context) (batch.Rows, error)
}

func drain(ctx context.Context, s source, visit func(*batch.Batch) error) (err error) {
	for b := (&batch.Batch{Columns: s.Columns()}); err == nil; err = visit(b) {
		if b.Rows, err = s.Next(ctx); err != nil || b.Rows == nil {
			break
		}
	}
	return err
}

// drain seals a table that has one participant, and visits its output.
func (t *Table) drain(ctx context.Context, visit func(*batch.Batch) error) error {
	reader, err := t.NewReader()
	if err := cmp.Or(err, t.Seal(ctx, 0)); err != nil {
		return err
	}
	return drain(ctx, reader, visit)
}

// heldRows keeps the input of a DISTINCT or ordered aggregate until all of it is
// known. Duplicates go by hashing, so only a result that shows the order needs one.
//
// A held row has the input columns in sources, then its group's number if there are keys.
type heldRows struct {
	table   *Table
	sources []int
	// args are positions in a held row.
	args []int
	// Rows pass through distinct, which keeps the first of equal ones, and then
	// sorter, which leaves ties in order. One of them may be nil.
	distinct *Table
	sorter   *tuplesort.Sorter
	sorted   *tuplesort.Reader
	released bool

	input batch.Batch
	// numbers and groups are nil if there are no keys.
	numbers *batch.Vector
	groups  []int32
}

func (h *heldRows) init(t *Table, a *Aggregate, mem *memctx.Context) (err error) {
	h.table = t
	order := h.chooseColumns(a)
	columns := make([]*types.Type, len(h.sources))
	for i, source := range h.sources {
		columns[i] = t.config.Columns[source]
	}
	h.input.Columns = make([]*batch.Vector, len(columns))
	if len(t.keys) > 0 {
		if h.numbers, err = batch.NewVector(mem, groupNumberType.Kind); err != nil {
			return err
		}
		if h.groups, err = memctx.Make[int32](mem, batch.Capacity); err != nil {
			return err
		}
		order = slices.Insert(order, 0, tuplesort.Key{Column: len(columns)})
		columns, h.input.Columns = append(columns, groupNumberType), append(h.input.Columns, h.numbers)
	}
	if a.Distinct {
		keys := make([]*collation.Collation, len(columns))
		for _, key := range order {
			keys[key.Column] = key.Collation
		}
		if h.distinct, err = New(mem, Config{Columns: columns, Keys: keys, WorkMem: t.config.WorkMem, Temp: t.config.Temp}, 1); err != nil {
			return err
		}
	}
	if a.sorted() {
		h.sorter, err = tuplesort.New(mem, tuplesort.Config{Columns: columns, Keys: order, Limit: -1, WorkMem: t.config.WorkMem, Temp: t.config.Temp}, 1)
	}
	return err
}

// chooseColumns sets sources and args, and returns the order within a group.
func (h *heldRows) chooseColumns(a *Aggregate) (order []tuplesort.Key) {
	hold := func(column int) int {
		if !slices.Contains(h.sources, column) {
			h.sources = append(h.sources, column)
		}
		return slices.Index(h.sources, column)
	}
	for _, key := range a.Order {
		key.Column = hold(key.Column)
		order = append(order, key)
	}
	for _, column := range a.Args {
		if a.Distinct && !slices.Contains(h.sources, column) {
			order = append(order, tuplesort.Key{Column: hold(column), Collation: a.Site.Collation})
		}
		h.args = append(h.args, hold(column))
	}
	return order
}

func (h *heldRows) add(ctx context.Context, columns []*batch.Vector, rows batch.Rows, groups []int32) error {
	for i, source := range h.sources {
		h.input.Columns[i] = columns[source]
	}
	if h.numbers != nil {
		for _, row := range rows {
			h.numbers.Words[row] = int64(groups[row])
		}
	}
	h.input.Rows = rows
	if h.distinct != nil {
		return h.distinct.Add(ctx, 0, &h.input)
	}
	return h.sorter.Add(ctx, 0, &h.input)
}

// merge takes over other's rows. Its group g is groups[g] here.
func (h *heldRows) merge(ctx context.Context, other *heldRows, groups []int32) error {
	if h.distinct == nil {
		return sqlstate.Errorf(sqlstate.InternalError, "an ordered aggregate cannot be merged")
	}
	return other.distinct.drain(ctx, func(b *batch.Batch) error {
		if h.numbers != nil {
			numbers := b.Columns[len(h.sources)].Words
			for _, row := range b.Rows {
				numbers[row] = int64(groups[numbers[row]])
			}
		}
		return h.distinct.Add(ctx, 0, b)
	})
}

// release gives the rows to the accumulator, and frees them. A small sorter is kept for a Restart.
func (h *heldRows) release(ctx context.Context, to builtin.Accumulator) (err error) {
	defer func() {
		h.released = true
		if err != nil || h.distinct != nil || h.numbers != nil || !h.sorted.Restart() {
			h.close()
		}
	}()
	args := make([]*batch.Vector, len(h.args))
	accumulate := func(b *batch.Batch) error {
		for i, column := range h.args {
			args[i] = b.Columns[column]
		}
		if h.groups != nil {
			numbers := b.Columns[len(h.sources)].Words
			for _, row := range b.Rows {
				h.groups[row] = int32(numbers[row])
			}
		}
		return to.Add(args, b.Rows, h.groups)
	}
	if h.sorter == nil {
		return h.distinct.drain(ctx, accumulate)
	}
	if h.distinct != nil {
		if err := h.distinct.drain(ctx, func(b *batch.Batch) error { return h.sorter.Add(ctx, 0, b) }); err != nil {
			return err
		}
	}
	if h.sorted == nil {
		if h.sorted, err = h.sorter.NewReader(); err != nil {
			return err
		}
	}
	if err := h.sorter.Seal(ctx, 0); err != nil {
		return err
	}
	return drain(ctx, h.sorted, accumulate)
}

func (h *heldRows) close() {
	if h.distinct != nil {
		h.table.diskBytes.Add(h.distinct.Stats().DiskBytes)
		h.distinct.Close()
	}
	if h.sorter != nil {
		h.table.diskBytes.Add(h.sorter.Stats().DiskBytes)
		h.sorter.Close()
	}
	h.distinct, h.sorter = nil, nil
}
