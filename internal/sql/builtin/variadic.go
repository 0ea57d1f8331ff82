package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Spread makes a function that takes any number of arguments, and is not strict, take the last ones as the elements
// of a VARIADIC array. If that is NULL so is the result, unless nullIsEmpty is set.
func Spread(f Function, nullIsEmpty bool) Function {
	return Function{Prepare: func(site *Site) (Kernel, error) {
		s := &spread{function: f, site: site, nullIsEmpty: nullIsEmpty}
		return s.run, nil
	}}
}

// spread calls its function for one row at a time, since each may have another number of arguments.
type spread struct {
	function    Function
	site        *Site
	nullIsEmpty bool

	// kernel is prepared for count arguments.
	kernel Kernel
	count  int
}

func (s *spread) run(call *Call) (err error) {
	last := len(call.Args) - 1
	array := s.site.Args[last]
	out, err := batch.NewShortVector(call.Mem, s.site.Result.Kind, 1)
	if err != nil {
		return err
	}
	var vectors []*batch.Vector
	var values []types.Element
	for _, row := range call.Rows {
		values = values[:0]
		for _, arg := range call.Args[:last] {
			values = append(values, arg.Element(row))
		}
		if !call.Args[last].IsNull(row) {
			_, elements, err := array.Unpack(call.Args[last].Bytes[row], nil, nil)
			if err != nil {
				return err
			}
			values = append(values, elements...)
		} else if !s.nullIsEmpty {
			call.Out.SetNull(row)
			continue
		}
		if err := s.prepare(len(values)); err != nil {
			return err
		}
		for i, value := range values {
			if i == len(vectors) {
				vector, err := batch.NewShortVector(call.Mem, s.argumentType(i).Kind, 1)
				if err != nil {
					return err
				}
				vectors = append(vectors, vector)
			}
			vectors[i].Reset()
			vectors[i].Store(0, value)
		}
		out.Reset()
		if err := s.kernel(&Call{Args: vectors[:len(values)], Rows: batch.First(1), Out: out, Mem: call.Mem, Context: call.Context}); err != nil {
			return err
		}
		call.Out.Store(row, out.Element(0))
	}
	return nil
}

func (s *spread) argumentType(i int) *types.Type {
	if last := len(s.site.Args) - 1; i >= last {
		return s.site.Args[last].Element
	}
	return s.site.Args[i]
}

func (s *spread) prepare(count int) (err error) {
	if s.kernel != nil && count == s.count {
		return nil
	}
	site := *s.site
	site.Args, site.Constants = make([]*types.Type, 0, count), nil
	for i := range count {
		site.Args = append(site.Args, s.argumentType(i))
	}
	s.kernel, err = s.function.Charged(&site)
	s.count = count
	return err
}
