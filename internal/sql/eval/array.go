package eval

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// building returns the kernel of a node that appends each row's result to a buffer.
func building(build func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error)) builtin.Kernel {
	var buffer []byte
	return func(call *builtin.Call) (err error) {
		for _, row := range call.Rows {
			if buffer, err = build(buffer[:0], call.Args, row); err != nil {
				return err
			}
			if call.Out.Bytes[row], err = call.Mem.Clone(buffer); err != nil {
				return err
			}
		}
		return nil
	}
}

func construct(e *expr.Expr) builtin.Kernel {
	items := make([]types.Element, len(e.Args))
	return building(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		for i, arg := range args {
			items[i] = arg.Element(row)
		}
		if e.Op == expr.Stack {
			return e.Type.AppendStacked(dst, items)
		}
		return Pack(dst, e.Type, items)
	})
}

// Pack appends an array of one dimension.
func Pack(dst []byte, t *types.Type, elements []types.Element) ([]byte, error) {
	if len(elements) == 0 {
		return t.AppendArray(dst, nil, nil)
	}
	return t.AppendArray(dst, []types.Dimension{{Length: int32(len(elements)), Lower: 1}}, elements)
}

func subscript(array *types.Type) builtin.Kernel {
	var indexes []int64
	return func(call *builtin.Call) error {
		for _, row := range call.Rows {
			indexes = indexes[:0]
			for _, arg := range call.Args[1:] {
				indexes = append(indexes, arg.Words[row])
			}
			element, err := array.Subscript(call.Args[0].Bytes[row], indexes)
			if err != nil {
				return err
			}
			call.Out.Store(row, element)
		}
		return nil
	}
}

func slice(array *types.Type) builtin.Kernel {
	var lower, upper []int64
	return building(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		lower, upper = lower[:0], upper[:0]
		for bounds := range slices.Chunk(args[1:], 2) {
			lower, upper = append(lower, bounds[0].Words[row]), append(upper, bounds[1].Words[row])
		}
		return array.AppendSlice(dst, args[0].Bytes[row], lower, upper)
	})
}

// mapArray converts each row's elements as a batch of their own.
func (c *Compiler) mapArray(e *expr.Expr) (builtin.Kernel, error) {
	from := e.Args[0].Type
	in, err := batch.NewShortVector(c.mem, from.Element.Kind, c.capacity)
	if err != nil {
		return nil, err
	}
	inner := &Compiler{ctx: c.ctx, inputs: []*batch.Vector{in}, style: c.style, mem: c.mem, scratch: c.scratch, capacity: c.capacity}
	convert, err := inner.Compile(e.Each)
	var dims []types.Dimension
	var elements []types.Element
	return building(func(dst []byte, args []*batch.Vector, row uint16) (_ []byte, err error) {
		if dims, elements, err = from.Unpack(args[0].Bytes[row], dims[:0], elements[:0]); err != nil {
			return nil, err
		}
		for part := range slices.Chunk(elements, c.capacity) {
			in.Reset()
			for i, element := range part {
				in.Store(uint16(i), element)
			}
			if err := convert.Run(batch.First(len(part))); err != nil {
				return nil, err
			}
			for i := range part {
				part[i] = convert.Out.Element(uint16(i))
			}
		}
		return e.Type.AppendArray(dst, dims, elements)
	}), err
}
