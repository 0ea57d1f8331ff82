package builtin

import (
	"context"
	"errors"
	"math"
	"testing"

	"github.com/pgsift/pgsift/internal/value/batch"
)

func TestRandomStaysWithinItsBounds(t *testing.T) {
	for _, low := range []int64{math.MinInt64, -1, math.MaxInt64 - 2} {
		seen := map[int64]bool{}
		for range 200 {
			n, _ := randomBetween(low, low+2)
			seen[n] = true
		}
		if len(seen) != 3 || !seen[low] || !seen[low+1] || !seen[low+2] {
			t.Errorf("from %d: got %v", low, seen)
		}
	}
	if _, err := randomBetween(math.MinInt64, math.MaxInt64); err != nil {
		t.Error(err)
	}
	if uuid, err := appendRandomUUID(nil, nil, 0); err != nil || len(uuid) != 16 || uuid[6]>>4 != 4 || uuid[8]>>6 != 2 {
		t.Errorf("got the UUID %x (%v)", uuid, err)
	}
}

func TestSleepEndsOnCancel(t *testing.T) {
	f, _ := LookupFunction("pg_sleep(float8)")
	kernel, _ := f.Prepare(&Site{})
	ctx, cancel := context.WithCancel(t.Context())
	go cancel()
	forever := &batch.Vector{Words: []int64{floatWord(math.Inf(1))}}
	if err := kernel(&Call{Context: ctx, Args: []*batch.Vector{forever}, Rows: batch.First(1), Out: forever}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
