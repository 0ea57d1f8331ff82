package expr

import (
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/memctx"
)

// Budget counts against a pool's cap what a statement's own structures take from Go's heap, in
// however small pieces. That counts until the Budget is unreachable. One with no Pool has no cap.
type Budget struct {
	Pool *memctx.Pool
	// owed is what is still too little to charge.
	owed    int
	charges []memctx.Charge
}

// Add counts some more bytes.
func (b *Budget) Add(bytes int) error {
	b.owed += bytes
	if b.owed <= memctx.SmallBytes {
		return nil
	}
	charge, err := b.Pool.Charge(b.owed)
	b.owed, b.charges = 0, append(b.charges, charge)
	if err != nil {
		return sqlstate.Errorf(sqlstate.OutOfMemory, "the statement is too large for the memory limit").
			WithDetail("%s", sqlstate.From(err).Detail).
			WithHint("Split it into several, or raise pgsift.memory_limit.")
	}
	return nil
}

// Owed returns the bytes that have been counted, but are too few to have been charged.
func (b *Budget) Owed() int { return b.owed }

// Release says that what was counted is garbage. Until it is called, the Budget is reachable.
func (b *Budget) Release() {
	for i := range b.charges {
		b.charges[i].Release()
	}
}
