package heap

import (
	"hash/maphash"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// MaxListedLosses is the most that Losses.List returns.
	MaxListedLosses = 1000
	// maxRememberedLosses bounds memory. Past it, a loss that is met again counts again.
	maxRememberedLosses = 1 << 20
)

var lossSeed = maphash.MakeSeed()

// Losses counts what could not be read. One that is met twice, as by a
// self-join, counts once. The zero value is ready, and safe for many goroutines.
type Losses struct {
	total *Losses
	warn  func(*sqlstate.Error)

	mu     sync.Mutex
	seen   map[uint64]struct{}
	count  int
	listed []error
}

// ForStatement returns an empty Losses that adds to l too, and gives each of its own
// to warn. The calls come one at a time, but from any of the statement's goroutines.
func (l *Losses) ForStatement(warn func(*sqlstate.Error)) *Losses {
	return &Losses{total: l, warn: warn}
}

// Add records a loss, whose message says what was lost, where and why.
func (l *Losses) Add(loss error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := maphash.String(lossSeed, loss.Error())
	if _, again := l.seen[key]; again {
		return
	}
	if l.seen == nil {
		l.seen = map[uint64]struct{}{}
	}
	l.count++
	if l.count <= maxRememberedLosses {
		l.seen[key] = struct{}{}
	}
	if l.count <= MaxListedLosses {
		l.listed = append(l.listed, loss)
	}
	if l.warn != nil {
		l.warn(sqlstate.From(loss))
	}
	if l.total != nil {
		l.total.Add(loss)
	}
}

// Skip records that something, such as "a page of table t", was skipped because of damage.
func (l *Losses) Skip(what string, damage error) {
	l.Add(sqlstate.Errorf(sqlstate.From(damage).Code, "skipped %s: %v", what, damage))
}

// Count returns the number of losses.
func (l *Losses) Count() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.count
}

// List returns the first losses, in the order in which they were met.
func (l *Losses) List() []error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.listed)
}
