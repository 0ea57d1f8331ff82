package guc

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

// Host is the connection that some Settings belong to.
type Host interface {
	User() string
	// IsClient reports whether it is a client of the wire protocol, and not the operator.
	IsClient() bool
	HasStarted() bool
	// HasQueried reports whether the transaction has come too far to change its isolation.
	HasQueried() bool
	// DatabaseAt returns a database as it was at a moment.
	DatabaseAt(db *catalog.Database, at moment.Moment) (*catalog.Database, error)
	// Pool returns a value that all connections share, and the one that RESET restores.
	Pool(PoolParameter) (current, original int64)
	SetPool(p PoolParameter, value int64)
}

// PoolParameter is a setting of the process's memory pool.
type PoolParameter uint8

// The first two are in bytes, and the last in milliseconds. Retain is negative if it follows work_mem.
const (
	MemoryLimit PoolParameter = iota
	Retain
	IdleTimeout
)

// MinMemoryLimit is the lowest cap on memory, in bytes.
const MinMemoryLimit = 1 << 20
