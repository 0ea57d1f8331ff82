package eval

import (
	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

func not(call *builtin.Call) error {
	for _, row := range call.Rows {
		call.Out.Words[row] = call.Args[0].Words[row] ^ 1
	}
	return nil
}

func nullTest(wantNull bool) builtin.Kernel {
	return func(call *builtin.Call) error {
		out, nulls, flip := call.Out.Words, call.Args[0].Nulls(), batch.Bit(!wantNull)
		for _, row := range call.Rows {
			out[row] = int64(batch.Bit(nulls[row]) ^ flip)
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
	var buffer []byte
	read := to.Reader(c.style)
	return func(call *builtin.Call) (err error) {
		for _, row := range call.Rows {
			value := call.Args[0].Datum(row)
			if from.Kind != types.Text {
				if buffer, err = printer(buffer[:0], value); err != nil {
					return err
				}
				value = types.Datum{Bytes: buffer}
			}
			if value, err = read(value.Bytes); err != nil {
				return err
			}
			if !to.Kind.InWord() {
				if value.Bytes, err = call.Mem.Clone(value.Bytes); err != nil {
					return err
				}
			}
			call.Out.Set(row, value)
		}
		if cap(buffer) > memctx.SmallBytes {
			buffer = nil
		}
		return nil
	}, err
}
