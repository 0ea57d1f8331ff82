package builtin

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/memctx"
)

// The words of one group's state in intervalTotals.
const (
	intervalCount = iota
	intervalMicros
	intervalDays
	intervalMonths
	// intervalInfinities has the bits below. Infinite values are in no other word.
	intervalInfinities
	intervalWords
)

const (
	sawLongest = 1 << iota
	sawShortest
)

// intervalTotals is the accumulator of sum and avg.
type intervalTotals struct {
	mem     *memctx.Context
	words   []int64
	average bool
}

type intervalTotal [intervalWords]int64

func intervalAggregate(average bool) Aggregate {
	return Aggregate{
		Prepare: func(_ *Site, mem *memctx.Context) (Accumulator, error) {
			return &intervalTotals{mem: mem, average: average}, nil
		},
		Mergeable: func(*Site) bool { return true },
	}
}

func (a *intervalTotals) group(index int) *intervalTotal {
	return (*intervalTotal)(a.words[index*intervalWords:])
}

func (t *intervalTotal) sum() datetime.Interval {
	return datetime.Interval{Micros: t[intervalMicros], Days: int32(t[intervalDays]), Months: int32(t[intervalMonths])}
}

func (t *intervalTotal) add(finite datetime.Interval, count int64) error {
	sum, err := t.sum().Add(finite)
	t[intervalMicros], t[intervalDays], t[intervalMonths] = sum.Micros, int64(sum.Days), int64(sum.Months)
	t[intervalCount] += count
	return err
}

func (a *intervalTotals) Grow(n int) (err error) {
	if n*intervalWords > len(a.words) {
		a.words, err = memctx.Extend(a.mem, a.words, n*intervalWords)
	}
	return err
}

func (a *intervalTotals) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range rows {
		if args[0].IsNull(row) {
			continue
		}
		index := 0
		if groups != nil {
			index = int(groups[row])
		}
		switch total, v := a.group(index), datetime.LoadInterval(args[0].Bytes[row]); {
		case v.Finite():
			if err := total.add(v, 1); err != nil {
				return err
			}
		case v.Micros > 0:
			total[intervalInfinities] |= sawLongest
		default:
			total[intervalInfinities] |= sawShortest
		}
	}
	return nil
}

func (a *intervalTotals) Merge(other Accumulator, from, into []int32) error {
	source, _ := other.(*intervalTotals)
	for i, index := range into {
		total, part := a.group(int(index)), source.group(int(from[i]))
		total[intervalInfinities] |= part[intervalInfinities]
		if err := total.add(part.sum(), part[intervalCount]); err != nil {
			return err
		}
	}
	return nil
}

func (a *intervalTotals) Results(first, n int, out *batch.Vector, mem *memctx.Context) error {
	for _, row := range batch.First(n) {
		total := a.group(first + int(row))
		if total[intervalCount] == 0 && total[intervalInfinities] == 0 {
			out.SetNull(row)
			continue
		}
		v, err := total.result(a.average)
		if err != nil {
			return err
		}
		stored, err := mem.Alloc(datetime.IntervalSize)
		if err != nil {
			return err
		}
		out.Bytes[row] = v.AppendStored(stored[:0])
	}
	return nil
}

func (t *intervalTotal) result(average bool) (datetime.Interval, error) {
	switch t[intervalInfinities] {
	case sawLongest:
		return datetime.InfiniteInterval(1), nil
	case sawShortest:
		return datetime.InfiniteInterval(-1), nil
	case sawLongest | sawShortest:
		return datetime.Interval{}, sqlstate.Errorf(sqlstate.DatetimeFieldOverflow, "interval out of range")
	}
	if average {
		return t.sum().Divide(float64(t[intervalCount]))
	}
	return t.sum(), nil
}
