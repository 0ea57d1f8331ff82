package builtin

import (
	"bytes"
	"slices"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

type (
	// pieces gives the next value of a call, which lives until the one after. ok is false at the end.
	pieces func() (piece types.Element, ok bool, err error)
	// splitter begins a call.
	splitter func(args []types.Element) (pieces, error)
)

func (r *registry) addSplitting() {
	fields := func(site *Site) (splitter, error) { return charsetOf(site).fields, checkSearchable(site) }
	for _, args := range [...]string{"(text,text)", "(text,text,text)"} {
		r.add("string_to_array"+args, pieceArray(fields))
		r.addSet("string_to_table"+args, pieceSet(fields))
	}
}

// fields cuts a text at a separator, or into characters if that is NULL. A third argument stands for NULL.
func (cs charset) fields(args []types.Element) (pieces, error) {
	rest, separator := args[0].Bytes, args[1]
	more := !args[0].Null && len(rest) > 0
	return func() (field types.Element, ok bool, _ error) {
		switch {
		case !more:
			return field, false, nil
		case separator.Null:
			field.Bytes, rest = cs.split(rest, 1)
			more = len(rest) > 0
		case len(separator.Bytes) == 0:
			field.Bytes, more = rest, false
		default:
			field.Bytes, rest, more = cs.cut(rest, separator.Bytes)
		}
		field.Null = len(args) > 2 && !args[2].Null && bytes.Equal(field.Bytes, args[2].Bytes)
		return field, true, nil
	}, nil
}

// byElements makes a kernel of a function of one row's arguments. A result that has bytes appends them to dst.
func byElements(site *Site, f func(dst []byte, args []types.Element) (types.Datum, error)) Kernel {
	var result builder
	args := make([]types.Element, len(site.Args))
	return func(c *Call) error {
		for _, row := range c.Rows {
			for i, v := range c.Args {
				args[i] = types.Element{Null: v.IsNull(row)}
				if !args[i].Null {
					args[i].Datum = v.Datum(row)
				}
			}
			value, err := f(result.empty(), args)
			if err == nil && site.Result.Kind.InWord() {
				c.Out.Words[row] = value.Word
			} else if err := result.keep(c, row, value.Bytes, err); err != nil {
				return err
			}
		}
		return nil
	}
}

// pieceArray gathers pieces that are parts of the first argument.
func pieceArray(prepare func(*Site) (splitter, error)) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		split, err := prepare(site)
		var array types.ArrayBuilder
		return byElements(site, func(dst []byte, args []types.Element) (result types.Datum, _ error) {
			if args[0].Null {
				return result, errNull
			}
			array.Start(site.Result, dst, site.Style.Pool)
			next, err := split(args)
			for err == nil {
				var piece types.Element
				var ok bool
				piece, ok, err = next()
				if !ok && err == nil {
					result.Bytes, err = array.FinishList()
					break
				}
				if err == nil {
					err = array.Add(piece)
				}
			}
			return result, err
		}), err
	}}
}

func pieceSet(prepare func(*Site) (splitter, error)) SetFunction {
	return SetFunction{Prepare: func(site *Site) (Generator, error) {
		split, err := prepare(site)
		return &pieceGenerator{split: split}, err
	}}
}

type pieceGenerator struct {
	split splitter
	next  pieces
}

func (g *pieceGenerator) Start(args []types.Element) (err error) {
	g.next, err = g.split(slices.Clone(args))
	return err
}

func (g *pieceGenerator) Next(out []*batch.Vector, first, limit int, mem *memctx.Context) (int, error) {
	for n := range limit {
		piece, ok, err := g.next()
		if !ok || err != nil {
			return n, err
		}
		if row := uint16(first + n); piece.Null {
			out[0].SetNull(row)
		} else if out[0].Bytes[row], err = mem.Clone(piece.Bytes); err != nil {
			return n, err
		}
	}
	return limit, nil
}
