package heap

import (
	"errors"

	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

var errGone = sqlstate.Errorf(sqlstate.Warning, "it was stored out of line, and the server has since reclaimed that space")

// decodeCarefully is Decode for dead rows and for salvage. Each value succeeds or is lost by itself.
func (d *Decoder) decodeCarefully(tuples *Tuples, rows batch.Rows, mem *memctx.Context) (int, error) {
	// A value that is lost may have taken memory too.
	full := mem.Bytes() + detoastBudget
	for i, row := range rows {
		t := tuples.At(int(row))
		bitmap, ok := t.NullBitmap()
		index, start, end := 0, 0, t.DataOffset()
		for k := range d.stored {
			f := &d.stored[k]
			if ok && f.index >= t.Attributes() {
				f.setMissing(row)
				continue
			}
			for ; ok && index <= f.index && end <= len(t); index++ {
				start = -1
				if bitmap == nil || attr.Present(bitmap, index) {
					start, end = d.table.Columns[index].Span(t, end)
				}
			}
			var err error
			switch {
			case !ok:
				err = errBadHeader
			case end > len(t):
				err = errOverrun
			case start < 0:
				f.vector.SetNull(row)
			case f.word.isPlain:
				f.vector.Words[row] = f.word.load(t, end)
			default:
				err = d.load(f, t[start:end], row, d.toastOf(tuples, row), mem)
			}
			if options := &tuples.from.options; err == nil && start >= 0 && options.Salvage && options.Style != nil {
				err = d.checkInside(f, row, options.Style)
			}
			if err := d.lose(f, tuples, row, err); err != nil {
				return 0, err
			}
		}
		if mem.Bytes() > full {
			return i + 1, nil
		}
	}
	return len(rows), nil
}

// checkInside fails for a value that is whole but makes no sense, which would otherwise stop the statement later.
func (d *Decoder) checkInside(f *field, row uint16, style *types.Style) error {
	if f.printer == nil {
		printer, err := f.column.Type.Printer(style)
		if err != nil {
			return nil // The statement may not need to print it.
		}
		f.printer = printer
	}
	printed, err := f.printer(d.printed[:0], f.vector.Datum(row))
	if cap(printed) <= detoastBudget {
		d.printed = printed
	}
	if err == nil || sqlstate.Is(err, sqlstate.FeatureNotSupported) {
		return nil
	}
	return sqlstate.Corrupt("%v", err)
}

// lose makes a value NULL, and records that, if err is one that the scan goes on from. Else it returns the error.
func (d *Decoder) lose(f *field, tuples *Tuples, row uint16, err error) error {
	if err == nil {
		return nil
	}
	options, at := tuples.from.options, tuples.TIDs[row]
	err = d.table.Pages.Damage(at.Block(), AtLine(int(at.Offset()), err))
	if !errors.Is(err, errGone) && (!options.Salvage || !source.IsDamage(err)) {
		return err
	}
	f.vector.SetNull(row)
	options.Losses.Add(sqlstate.Errorf(sqlstate.From(err).Code, "column %s of row (%d,%d) of %s is lost, and reads as NULL: %v",
		types.QuoteIdentifier(f.column.Name), at.Block(), at.Offset(), d.table.Pages.Owner(), err))
	return nil
}

// rowToast reads the out-of-line values of one row, which may be dead, from a table that may be damaged.
type rowToast struct {
	Toast
	tuples *Tuples
	row    uint16
}

// toastOf returns a row's view of the TOAST table, until the next call.
func (d *Decoder) toastOf(tuples *Tuples, row uint16) Toast {
	if d.table.Toast == nil {
		return nil
	}
	d.rowToast = rowToast{d.table.Toast, tuples, row}
	return &d.rowToast
}

// Fetch has a guard of its own, so that a bad sector costs only the value.
func (t *rowToast) Fetch(value attr.Pointer, mem *memctx.Context) (whole []byte, err error) {
	err = source.Guard(func() error {
		whole, err = t.fetch(value, mem)
		return err
	})
	return whole, err
}

func (t *rowToast) fetch(value attr.Pointer, mem *memctx.Context) ([]byte, error) {
	r := t.tuples.from
	var damage error
	if r.stateOf(t.tuples, t.row) == xact.Current {
		whole, err := t.Toast.Fetch(value, mem)
		if !r.options.Salvage || !source.IsDamage(err) {
			return whole, err
		}
		damage = err
	}
	whole, err := t.Recover(value, func(chunk heappage.Tuple) bool { return r.judge.Owns(t.tuples.At(int(t.row)), chunk) }, mem)
	switch {
	case whole != nil && err != nil && r.options.Salvage:
		at := t.tuples.TIDs[t.row]
		r.options.Losses.Add(source.Assuming(err, "took a value of row (%d,%d) of %s from there, which may be wrong", at.Block(), at.Offset(), r.pages.Owner()))
		return whole, nil
	case damage != nil && whole != nil:
		r.options.Losses.Add(sqlstate.Corrupt("skipped the TOAST index of %s, which is damaged or leads to lost pages", r.pages.Owner()).
			WithDetail("%v", damage))
	case damage != nil && (err == nil || source.IsDamage(err)):
		return nil, damage
	case whole == nil && err == nil:
		return nil, errGone
	}
	return whole, err
}
