package diff

import (
	"bytes"

	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/sql/jsonout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// printer turns one side's rows into text. Text compares where types do not: json has no equality, and a column's type may have changed.
type printer struct {
	// vectors has one for each of the side's columns.
	vectors []*batch.Vector
	// encoders is by the sorted columns.
	encoders [wholeColumn + 1]encoder
}

// encoder prints some of a row's columns. The zero value prints nothing.
type encoder struct {
	line    func(dst []byte, columns []*batch.Vector, row uint16) ([]byte, error)
	vectors []*batch.Vector
}

func (e encoder) append(dst []byte, row uint16) ([]byte, error) {
	if e.line == nil {
		return dst, nil
	}
	dst, err := e.line(dst, e.vectors, row)
	return bytes.TrimSuffix(dst, []byte("\n")), err
}

func newPrinter(mem *memctx.Context, s *shape, side int, style *types.Style, wantsRows bool) (*printer, error) {
	p := new(printer)
	var names []string
	var columns []*types.Type
	for _, c := range s.columns[side] {
		vector, err := batch.NewVector(mem, c.Type.Kind)
		if err != nil {
			return nil, err
		}
		p.vectors, names, columns = append(p.vectors, vector), append(names, c.Name), append(columns, c.Type)
	}
	// Whatever is stored differently must print differently.
	exact := *style
	exact.ExtraFloatDigits, exact.OpaqueAsBytes = types.ExactFloatDigits, true

	options := copyout.Defaults(copyout.Text)
	options.Encoding = style.Encoding
	image, err := copyout.New(options, pick(names, s.shared[side]), pick(columns, s.shared[side]), &exact)
	if err != nil {
		return nil, err
	}
	p.encoders[imageColumn] = encoder{image.AppendRow, pick(p.vectors, s.shared[side])}

	if len(s.key[side]) > 0 {
		var laterNames []string
		for _, c := range pick(s.columns[after], s.key[after]) {
			laterNames = append(laterNames, c.Name)
		}
		key, err := jsonout.New(laterNames, pick(columns, s.key[side]), &exact)
		if err != nil {
			return nil, err
		}
		p.encoders[keyColumn] = encoder{key.AppendRow, pick(p.vectors, s.key[side])}
	}
	if !wantsRows {
		return p, nil
	}
	whole, err := jsonout.New(names, columns, style)
	p.encoders[wholeColumn] = encoder{whole.AppendRow, p.vectors}
	return p, err
}
