package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// addPolymorphics adds the functions that take any type, or any enum.
func (r *registry) addPolymorphics() {
	for name, wantNull := range map[string]bool{"num_nulls(any)": true, "num_nonnulls(any)": false} {
		r.add(name, wordPerRow(func(c *Call, row uint16) (count int64, _ error) {
			for _, v := range c.Args {
				count += boolWord(v.IsNull(row) == wantNull)
			}
			return count, nil
		}))
	}
	r.add("enum_first(anyenum)", enumEnd(func(int) int { return 0 }))
	r.add("enum_last(anyenum)", enumEnd(func(count int) int { return count - 1 }))
	r.add("enum_range(anyenum)", Function{Prepare: prepareEnumRange})
	r.add("enum_range(anyenum,anyenum)", Function{Prepare: prepareEnumRange})
	r.addAggregate("any_value(anyelement)", Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
		if site.Result.Kind.InWord() {
			return &firstWordAccumulator{wordResults: wordResults{groupState: groupState{mem: mem}}}, nil
		}
		return &firstBytesAccumulator{bytesResults: bytesResults{groupState: groupState{mem: mem}}}, nil
	}})
}

func enumEnd(position func(count int) int) Function {
	return withSite(func(site *Site) (Function, error) {
		count := site.Args[0].Labels.Len()
		return wordPerRow(func(*Call, uint16) (int64, error) {
			if count == 0 {
				return 0, sqlstate.Errorf(sqlstate.ObjectNotInPrerequisiteState, "enum %s contains no values", site.Args[0])
			}
			return int64(position(count)), nil
		}), nil
	})
}

func prepareEnumRange(site *Site) (Kernel, error) {
	var labels []types.Element
	return BuildRows(func(dst []byte, args []*batch.Vector, row uint16) ([]byte, error) {
		ends := [...]int64{0, int64(site.Args[0].Labels.Len() - 1)}
		for i, v := range args {
			if len(args) == len(ends) && !v.IsNull(row) {
				ends[i] = v.Words[row]
			}
		}
		labels = labels[:0]
		for word := ends[0]; word <= ends[1]; word++ {
			labels = append(labels, types.Element{Datum: types.Datum{Word: word}})
		}
		return appendList(site.Result, dst, labels, site.Style.Pool)
	}), nil
}

type firstWordAccumulator struct {
	wordResults
	orderedInput
}

func (a *firstWordAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range a.notNull(args[0], rows) {
		if group := groupOf(groups, row); !a.seen[group] {
			a.words[group], a.seen[group] = args[0].Words[row], true
		}
	}
	return nil
}

type firstBytesAccumulator struct {
	bytesResults
	orderedInput
}

func (a *firstBytesAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) (err error) {
	for _, row := range a.notNull(args[0], rows) {
		if group := groupOf(groups, row); err == nil && a.values.get(group) == nil {
			err = a.write(group, 0, args[0].Bytes[row])
		}
	}
	return err
}
