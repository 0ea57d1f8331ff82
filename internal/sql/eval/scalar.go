package eval

import (
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/types"
)

func not(call *builtin.Call) error {
	for _, row := range call.Rows {
		call.Out.Words[row] = call.Args[0].Words[row] ^ 1
	}
	return nil
}

func nullTest(wantNull bool) builtin.Kernel {
	return func(call *builtin.Call) error {
		for _, row := range call.Rows {
			call.Out.Set(row, types.BoolDatum(call.Args[0].IsNull(row) == wantNull))
		}
		return nil
	}
}

// relabel keeps a value's stored bits. An int4 and an oid share theirs, but widen differently.
func relabel(from, to types.Kind) builtin.Kernel {
	return func(call *builtin.Call) error {
		call.Out.CopyRows(call.Args[0], call.Rows)
		if (from == types.Int4) == (to == types.Int4) {
			return nil
		}
		for _, row := range call.Rows {
			if word := &call.Out.Words[row]; to == types.Int4 {
				*word = int64(int32(*word))
			} else {
				*word = int64(uint32(*word))
			}
		}
		return nil
	}
}

func (c *Compiler) viaText(from, to *types.Type) (builtin.Kernel, error) {
	printer, err := from.Printer(c.style)
	var text []byte
	return func(call *builtin.Call) (err error) {
		for _, row := range call.Rows {
			if text, err = printer(text[:0], call.Args[0].Datum(row)); err != nil {
				return err
			}
			var value types.Datum
			if to.Kind == types.Text {
				value.Bytes, err = call.Mem.Clone(text)
			} else {
				value, err = to.Parse(string(text), types.NoModifier, c.style)
			}
			if err != nil {
				return err
			}
			call.Out.Set(row, value)
		}
		return nil
	}, err
}
