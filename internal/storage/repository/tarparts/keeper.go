package tarparts

import (
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	// maxSmallRelation covers an empty table's indexes and most visibility maps.
	maxSmallRelation = 64 << 10
	// maxSmallFile covers configuration files and the segments of pg_xact.
	maxSmallFile = 1 << 20
	// firstAllowance is the room for other members that are met on the way. None may take more than a share of what is left.
	firstAllowance, share = 256 << 20, 8
	// freeRestarts is how often each stream may start again before each further time multiplies the allowance.
	freeRestarts, growth, minAllowance, maxAllowance = 2, 4, 4 << 20, 4 << 30
	// distantScannedAfter is how many of a relation's files are read before the rest are taken to be wanted too.
	distantScannedAfter = 4
	// cacheShare is the part of the cache's cap that a distant backup's unpacked members may take.
	cacheShare = 2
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
	// A relation's file of up to smallRelation bytes is always kept.
	smallRelation int64
	scannedAfter  int
	cacheSpent    int64
	restarts      int
	used          map[*member]bool
	filesUsed     map[relation]int
	// retained has the large members that have been read, the longest unused first.
	retained    []*kept
	maxRetained int64
}

// newKeeper keeps little of local parts at first, since to read one again costs no request.
func newKeeper(isLocal bool) *keeper {
	k := &keeper{scannedAfter: 1, maxRetained: maxRetained, used: map[*member]bool{}, filesUsed: map[relation]int{}}
	if !isLocal {
		k.allowance, k.smallRelation, k.scannedAfter = firstAllowance, maxSmallRelation, distantScannedAfter
	}
	return k
}

// reserveCache reports whether some more bytes fit into the share of a cap, and if so counts them.
func (k *keeper) reserveCache(size, limit int64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cacheSpent+size > limit/cacheShare {
		return false
	}
	k.cacheSpent += size
	return true
}

// keeps decides on a member that a stream has reached. One that is indexed can be read later without it.
func (k *keeper) keeps(m *member, isIndexed bool) bool {
	number, isRelation, readable := tarscan.RelationOf(m.name)
	switch {
	case m.isWanted.Load():
		return true
	case !readable:
		return false
	case isRelation && (number < transam.FirstNormalObjectID || m.size <= k.smallRelation):
		return true
	case !isRelation && m.size <= maxSmallFile:
		return true
	case isIndexed && m.size > maxSmallFile:
		return false
	}
	// A backup is not consistent without its own WAL.
	if !isRelation && (path.Dir(m.name) == "." || path.Base(path.Dir(m.name)) == "pg_wal") && isSegmentName(path.Base(m.name)) {
		return true
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if isRelation && !k.used[m] && k.filesUsed[relation{path.Dir(m.name), number}] >= k.scannedAfter {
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

func isSegmentName(name string) bool {
	const digits = 24
	return len(name) == digits && strings.Trim(name, "0123456789ABCDEF") == ""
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
		k.allowance = min(max(growth*k.allowance, minAllowance), maxAllowance)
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
