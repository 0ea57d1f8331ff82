package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/memctx"
)

func (r *registry) addStringAggregates() {
	aggregate := Aggregate{
		Prepare: func(_ *Site, mem *memctx.Context) (Accumulator, error) {
			return &stringAccumulator{bytesResults: bytesResults{groupState: groupState{mem: mem}}}, nil
		},
		Mergeable: neverMergeable,
	}
	r.addAggregate("string_agg(text,text)", aggregate)
	r.addAggregate("string_agg(bytea,bytea)", aggregate)
}

type stringAccumulator struct {
	bytesResults
	orderedInput
}

// Add puts each row's delimiter before its value, except in a group's first row.
func (a *stringAccumulator) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	values, delimiters := args[0], args[1]
	for _, row := range a.notNull(values, rows) {
		group := groupOf(groups, row)
		if a.values.get(group) != nil && !delimiters.IsNull(row) {
			if err := a.extend(group, delimiters.Bytes[row]); err != nil {
				return err
			}
		}
		if err := a.extend(group, values.Bytes[row]); err != nil {
			return err
		}
	}
	return nil
}

func (a *bytesResults) extend(group int32, data []byte) error {
	length := len(a.values.get(group))
	if length+len(data) > maxValueSize {
		return errValueTooLarge
	}
	return a.write(group, length, data)
}
