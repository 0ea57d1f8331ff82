package batch

import (
	"sync"
	"sync/atomic"

	"github.com/pgsift/pgsift/memctx"
)

// The Bytes of a full-size vector are slice headers on Go's heap. One array is too small to charge, and
// the usual query has few. So the whole process's are counted together, and charged in groups once they are many.
const (
	headerArrayBytes = Capacity * 24
	arraysPerCharge  = 16
	unchargedArrays  = 256
)

var headers struct {
	// spare recycles the arrays, which would be most of a small query's garbage.
	spare sync.Pool
	// inUse counts those that are out of it, and covered how many beyond unchargedArrays the charges are for.
	inUse, covered atomic.Int64

	mu      sync.Mutex
	charges []memctx.Charge
}

// takeHeaders returns an array that lives as long as mem's allocations do.
func takeHeaders(mem *memctx.Context) ([][]byte, error) {
	if headers.inUse.Load() >= unchargedArrays+headers.covered.Load() {
		if err := chargeHeaders(mem.Pool()); err != nil {
			return nil, err
		}
	}
	headers.inUse.Add(1)
	array, recycled := headers.spare.Get().(*[Capacity][]byte)
	if !recycled {
		array = new([Capacity][]byte)
	}
	mem.OnReset(func() {
		clear(array[:])
		headers.spare.Put(array)
		// Giving a charge back later than it was taken keeps a steady load from renewing it all the time.
		if headers.inUse.Add(-1) < headers.covered.Load() {
			creditHeaders()
		}
	})
	return array[:], nil
}

func chargeHeaders(pool *memctx.Pool) error {
	charge, err := pool.Charge(arraysPerCharge * headerArrayBytes)
	if err != nil {
		return err
	}
	headers.mu.Lock()
	defer headers.mu.Unlock()
	headers.charges = append(headers.charges, charge)
	headers.covered.Add(arraysPerCharge)
	return nil
}

func creditHeaders() {
	headers.mu.Lock()
	defer headers.mu.Unlock()
	if last := len(headers.charges) - 1; last >= 0 {
		headers.charges[last].Release()
		headers.charges = headers.charges[:last]
		headers.covered.Add(-arraysPerCharge)
	}
}
