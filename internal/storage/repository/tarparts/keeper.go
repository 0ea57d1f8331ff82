package tarparts

import (
	"path"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	// maxSmallRelation covers an empty table's indexes and most visibility maps.
	maxSmallRelation = 64 << 10
	// maxSmallFile covers configuration files and the segments of pg_xact.
	maxSmallFile = 1 << 20
	// firstAllowance is the room for other members that are met on the way. None may take more than a share of what is left.
	firstAllowance, share = 256 << 20, 8
	// freeRestarts is how often each stream may start again before each further time doubles the allowance.
	freeRestarts, maxAllowance = 2, 4 << 30
	// scannedAfter is how many of a relation's files are read before the rest are taken to be wanted too.
	scannedAfter = 4
	// maxRetained bounds the large members that stay after they have been read.
	maxRetained = 4 << 30
)

type relation struct {
	folder string
	number uint64
}

// keeper chooses the members that are worth their room on disk.
type keeper struct {
	mu               sync.Mutex
	allowance, spent int64
	restarts         int
	used             map[*member]bool
	filesUsed        map[relation]int
	// retained has the large members that have been read, the longest unused first.
	retained    []*kept
	maxRetained int64
}

func newKeeper() *keeper {
	return &keeper{allowance: firstAllowance, maxRetained: maxRetained, used: map[*member]bool{}, filesUsed: map[relation]int{}}
}

// keeps decides on a member that a stream has reached. One that is indexed can be read later without it.
func (k *keeper) keeps(m *member, isIndexed bool) bool {
	number, isRelation, readable := tarscan.RelationOf(m.name)
	switch {
	case m.isWanted.Load():
		return true
	case !readable:
		return false
	case isRelation && (number < tarscan.FirstUserFile || m.size <= maxSmallRelation):
		return true
	case !isRelation && m.size <= maxSmallFile:
		return true
	case isIndexed && m.size > maxSmallFile:
		return false
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if !k.used[m] && k.filesUsed[relation{path.Dir(m.name), number}] >= scannedAfter {
		return true
	}
	room := k.allowance - k.spent
	if !m.isOpened {
		room /= share
	}
	if m.size > room {
		return false
	}
	k.spent += m.size
	return true
}

func (k *keeper) noteUse(m *member) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.used[m] {
		return
	}
	k.used[m] = true
	number, isRelation, _ := tarscan.RelationOf(m.name)
	if isRelation {
		k.filesUsed[relation{path.Dir(m.name), number}]++
	}
}

// noteRestart spares a query over many partitions a pass for each.
func (k *keeper) noteRestart(streams int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.restarts++
	if k.restarts > freeRestarts*streams {
		k.allowance = min(2*k.allowance, maxAllowance)
	}
}

// retain notes that a large member has been read, and frees older ones, so that a scan needs less room than its table.
func (k *keeper) retain(latest *kept) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.retained = append(slices.DeleteFunc(k.retained, func(other *kept) bool { return other == latest }), latest)
	var total int64
	for _, other := range k.retained {
		total += other.size
	}
	for total > k.maxRetained && len(k.retained) > 1 {
		total -= k.retained[0].size
		k.retained[0].discard()
		k.retained = k.retained[1:]
	}
}
