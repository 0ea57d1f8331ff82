package keyset

import (
	"cmp"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/value/types"
)

// The model is a bit for each value from 0 to 62, and the top bit for NULL.
const (
	values  = 63
	nullBit = uint64(1) << values
)

func compare(a, b types.Datum) int { return cmp.Compare(a.Word, b.Word) }

func datum(n int) types.Datum { return types.Datum{Word: int64(n)} }

// randomSet has its edges at odd values only, so that there is a value between any two.
func randomSet(random *rand.Rand, depth int) (Set, uint64) {
	n := 1 + 2*random.IntN(values/2)
	edge, below := Edge{Below, datum(n)}, uint64(1)<<n-1
	if random.IntN(2) == 0 {
		edge.Side, below = Above, below|1<<n
	}
	if depth == 0 {
		sets := []Set{{}, All(), NotNull(), {Null: true}, From(edge), UpTo(edge), Point(datum(n))}
		models := []uint64{0, ^uint64(0), ^nullBit, nullBit, ^below &^ nullBit, below, 1 << n}
		i := min(random.IntN(12), 4+random.IntN(3))
		return sets[i], models[i]
	}
	a, x := randomSet(random, depth-1)
	b, y := randomSet(random, depth-1)
	if random.IntN(2) == 0 {
		return Intersect(a, b, compare), x & y
	}
	return Union([]Set{a, Point(datum(n)), b}, compare), x | y | 1<<n
}

func TestSetsAgainstModel(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 5000 {
		set, model := randomSet(random, round%6)
		if set.Null != (model&nullBit != 0) || set.IsEmpty() != (model == 0) || set.IsAll() != (^model == 0) {
			t.Fatalf("%v is not %b", set, model)
		}
		for low := range values {
			high := low + random.IntN(min(values-low, 6))
			between := (uint64(2)<<high - 1) >> low << low
			if set.Contains(datum(low), compare) != (model>>low&1 == 1) || set.Overlaps(datum(low), datum(high), compare) != (model&between != 0) {
				t.Fatalf("%v is not %b from %d to %d", set, model, low, high)
			}
		}
		for i, r := range set.Ranges {
			if compareEdges(r.Low, r.High, compare) >= 0 || i > 0 && compareEdges(set.Ranges[i-1].High, r.Low, compare) >= 0 {
				t.Fatalf("range %d of %v is empty, or touches the one before", i, set)
			}
		}
	}
}

func TestEachBlockHasOneOwner(t *testing.T) {
	const blocks, stride = 1000, 64
	for parts := 1; parts <= 9; parts++ {
		owned := make([]int, parts)
		for block := uint32(0); block < blocks*stride; block += stride {
			owners := 0
			for part := range parts {
				if (Share{part, parts}).Owns(block) {
					owners++
					owned[part]++
				}
			}
			if owners != 1 {
				t.Fatalf("block %d has %d owners among %d", block, owners, parts)
			}
		}
		for _, n := range owned {
			if n < blocks/parts*3/4 {
				t.Errorf("the shares are uneven: %v", owned)
			}
		}
	}
}
