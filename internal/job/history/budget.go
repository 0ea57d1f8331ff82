package history

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

// What each thing takes of Go's heap, with its share of a map's buckets and of a slice's spare room.
const (
	fileBytes       = 40
	positionBytes   = 8
	timelineBytes   = 288
	versionBytes    = 144
	alterationBytes = 192
	eventBytes      = 64
	editBytes       = 384
	databaseBytes   = 2048
	subjectBytes    = 96
	bundleBytes     = 128
	changeBytes     = 320
)

// budgetStep is how much is charged to the pool at a time.
const budgetStep = 1 << 20

// budget holds what grows with the log to the pool's cap. The structures only count,
// and the reader of the log settles at each record.
type budget struct {
	pool    *memctx.Pool
	used    int
	charges []memctx.Charge
}

// settle brings the charges into step with what is used.
func (b *budget) settle() error {
	for b.used > len(b.charges)*budgetStep {
		charge, err := b.pool.Charge(budgetStep)
		if err != nil {
			return outOfMemory(err)
		}
		b.charges = append(b.charges, charge)
	}
	for last := len(b.charges) - 1; b.used < (last-1)*budgetStep; last-- {
		b.charges[last].Release()
		b.charges = b.charges[:last]
	}
	return nil
}

// during counts some bytes for as long as some work runs.
func (b *budget) during(bytes int, work func() error) error {
	b.used += bytes
	err := b.settle()
	if err == nil {
		err = work()
	}
	b.used -= bytes
	return err
}

func outOfMemory(err error) error {
	return sqlstate.From(err).WithDetail("It takes the tables that the WAL names, and the transactions that are open at once.").
		WithHint("Raise --memory-limit, or give --wal-archive a shorter stretch of the WAL.")
}
