package eval

import (
	"slices"

	"github.com/pgsift/pgsift/internal/sql/builtin"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (c *Compiler) construct(e *expr.Expr) builtin.Kernel {
	var array types.ArrayBuilder
	if e.Op == expr.Stack {
		return builtin.BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
			array.Start(e.Type, dst, c.style.Pool)
			for _, arg := range args {
				if err := array.Stack(arg.Element(row)); err != nil {
					return nil, err
				}
			}
			return array.FinishStack()
		})
	}
	items := make([]types.Element, len(e.Args))
	dims := []types.Dimension{{Length: int32(len(items)), Lower: 1}}
	return builtin.BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		for i, arg := range args {
			items[i] = arg.Element(row)
		}
		return e.Type.AppendArray(dst, dims, items, c.style.Pool)
	})
}

// Pack returns an array of one dimension.
func Pack(t *types.Type, elements []types.Element, style *types.Style) ([]byte, error) {
	return t.AppendArray(nil, []types.Dimension{{Length: int32(len(elements)), Lower: 1}}, elements, style.Pool)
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

func (c *Compiler) slice(array *types.Type) builtin.Kernel {
	var lower, upper []int64
	return builtin.BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		lower, upper = lower[:0], upper[:0]
		for bounds := range slices.Chunk(args[1:], 2) {
			lower, upper = append(lower, bounds[0].Words[row]), append(upper, bounds[1].Words[row])
		}
		return array.AppendSlice(dst, args[0].Bytes[row], lower, upper, c.style.Pool)
	})
}

// mapArray converts each row's elements as a batch of their own.
func (c *Compiler) mapArray(e *expr.Expr) (builtin.Kernel, error) {
	from := e.Args[0].Type
	in, err := batch.NewShortVector(c.mem, from.Element.Kind, c.capacity)
	if err != nil {
		return nil, err
	}
	inner := NewCompiler(c.ctx, c.mem, []*batch.Vector{in}, c.style, nil)
	inner.capacity = c.capacity
	convert, err := inner.Compile(e.Each)
	var reader types.ArrayReader
	var result types.ArrayBuilder
	return builtin.BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		if err := reader.Open(from, args[0].Bytes[row]); err != nil {
			return nil, err
		}
		result.Start(e.Type, dst, c.style.Pool)
		for part := readPart(&reader, in, c.capacity); len(part) > 0; part = readPart(&reader, in, c.capacity) {
			inner.NextBatch()
			if err := convert.Run(part); err != nil {
				return nil, err
			}
			for _, i := range part {
				if err := result.Add(convert.Out.Element(i)); err != nil {
					return nil, err
				}
			}
		}
		if err := reader.Err(); err != nil {
			return nil, err
		}
		return result.Finish(reader.Dimensions())
	}), err
}

// readPart stores up to most of an array's next elements in a vector, and returns their positions.
func readPart(reader *types.ArrayReader, into *batch.Vector, most int) batch.Rows {
	into.Reset()
	count := 0
	for ; count < most && reader.Next(); count++ {
		into.Store(uint16(count), reader.Element)
	}
	return batch.First(count)
}
