package builtin

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// RankKey is a term of a hypothetical-set aggregate's order.
type RankKey struct {
	Collation              *collation.Collation
	Descending, NullsFirst bool
}

// Hypothetical returns rank, percent_rank or cume_dist of a row that is not there, by its name. The arguments
// are that row's values and then the keys. dense_rank is rank, and must be given only different rows.
func Hypothetical(name string, keys []RankKey) Aggregate {
	return Aggregate{Mergeable: neverMergeable, Prepare: func(site *Site, mem *memctx.Context) (Accumulator, error) {
		a := &ranker{name: name, keys: keys, mem: mem}
		for i, key := range keys {
			compare, err := site.Args[i].Comparer(key.Collation)
			if err != nil {
				return nil, err
			}
			a.comparers = append(a.comparers, compare)
		}
		return a, nil
	}}
}

// ranker counts each group's rows: all, those before the hypothetical one, and its peers.
type ranker struct {
	orderedInput
	name                  string
	keys                  []RankKey
	comparers             []types.Comparer
	mem                   *memctx.Context
	total, earlier, peers []int64
}

func (a *ranker) Grow(n int) error {
	for _, counts := range []*[]int64{&a.total, &a.earlier, &a.peers} {
		if err := growTo(a.mem, counts, n); err != nil {
			return err
		}
	}
	return nil
}

func (a *ranker) Add(args []*batch.Vector, rows batch.Rows, groups []int32) error {
	for _, row := range rows {
		group, order := groupOf(groups, row), 0
		for i := 0; i < len(a.keys) && order == 0; i++ {
			order = a.compare(i, args[len(a.keys)+i].Element(row), args[i].Element(row))
		}
		a.total[group]++
		a.earlier[group] += boolWord(order < 0)
		a.peers[group] += boolWord(order == 0)
	}
	return nil
}

func (a *ranker) compare(key int, x, y types.Element) int {
	if x.Null || y.Null {
		order := int(boolWord(x.Null) - boolWord(y.Null))
		if a.keys[key].NullsFirst {
			return -order
		}
		return order
	}
	if a.keys[key].Descending {
		x, y = y, x
	}
	return a.comparers[key](x.Datum, y.Datum)
}

func (a *ranker) Results(first, n int, out *batch.Vector, _ *memctx.Context) error {
	for i := range n {
		total, earlier := a.total[first+i], a.earlier[first+i]
		switch a.name {
		case "percent_rank":
			out.Words[i] = floatWord(float64(earlier) / float64(max(total, 1)))
		case "cume_dist":
			out.Words[i] = floatWord(float64(earlier+a.peers[first+i]+1) / float64(total+1))
		default:
			out.Words[i] = earlier + 1
		}
	}
	return nil
}
