package history

import (
	"runtime"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/memctx"
)

func liveBytes() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

func TestOpenSubtransactionsAreSmallAndCounted(t *testing.T) {
	const count, first, looseBytes = 1_000_000, 1<<32 - 500, 4 << 20
	xids := make([]uint32, count)
	b, before := new(budget), liveBytes()
	open, orders := newOpenWork(b), subject{table: table{relation: transam.FirstNormalObjectID}}
	for i := range xids {
		xids[i] = uint32(first + i)
		open.change(open.of(xids[i], 7), orders).Inserted += int64(i % 3)
	}
	if taken := liveBytes() - before; taken > b.used+looseBytes || b.used > 12*count {
		t.Errorf("they take %d bytes, of which %d are counted", taken, b.used)
	}
	whole := work{quiet: 9}
	open.take(xids, &whole)
	if got := whole.change(orders).Inserted; got != count-1 || whole.quiet != 7 || b.used != subjectBytes {
		t.Errorf("they inserted %d rows after %s, and leave %d bytes", got, whole.quiet, b.used)
	}
}

func TestBudgetHoldsToTheCap(t *testing.T) {
	const limit = 32 << 20
	b := &budget{pool: memctx.NewPool(memctx.WithLimit(limit))}
	nothing := func() error { return nil }
	if err := b.during(2*limit, nothing); !sqlstate.Is(err, sqlstate.OutOfMemory) {
		t.Errorf("over the cap: %v", err)
	}
	if err := b.during(limit/2, nothing); err != nil {
		t.Errorf("under the cap again: %v", err)
	}
}
