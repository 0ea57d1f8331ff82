package cache

import (
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Report is the state of the cache. Sizes are in bytes.
type Report struct {
	Dir   string `json:"directory"`
	Size  int64  `json:"bytes"`
	Limit int64  `json:"limit_bytes"`
	// Entries has the most recently used first.
	Entries []Usage `json:"entries"`
}

// Usage is the state of one entry.
type Usage struct {
	// Source is a tar file's path or a store's URL, or "" if that is not known.
	Source string `json:"source"`
	// IsUnpacked says that it has a tar file's members, and not what was fetched.
	IsUnpacked bool `json:"unpacked"`
	// IsIndex says that it has the index of a cluster's WAL.
	IsIndex bool      `json:"wal_index"`
	Files   int       `json:"files"`
	Size    int64     `json:"bytes"`
	Used    time.Time `json:"last_used"`
	// InUse says that a running command keeps it from being deleted.
	InUse bool `json:"in_use"`
}

// Report changes nothing.
func (c *Cache) Report() (Report, error) {
	entries, err := c.survey()
	size := sizeOf(entries)
	report := Report{Dir: c.dir, Size: size, Limit: c.limitAt(size), Entries: []Usage{}}
	for _, entry := range entries {
		source, _ := os.ReadFile(filepath.Join(entry.dir, sourceName))
		inUse := !entry.seize()
		entry.release()
		if len(entry.files) > 0 || inUse {
			isIndex := exists(filepath.Join(entry.dir, derivedName))
			report.Entries = append(report.Entries, Usage{string(source), entry.isLeased, isIndex, len(entry.files), entry.size(), entry.used, inUse})
		}
	}
	slices.SortFunc(report.Entries, func(a, b Usage) int { return b.Used.Compare(a.Used) })
	return report, err
}

// Clear deletes all that is not in use, and returns the bytes that this frees.
func (c *Cache) Clear() (freed int64, err error) {
	entries, err := c.survey()
	freed = sizeOf(entries) - evict(entries, -1)
	// Whoever writes next counts again.
	if info, err := os.Lstat(filepath.Dir(c.ledgerPath())); err == nil && isPrivateFolder(info) {
		_ = os.Remove(c.ledgerPath())
		_ = os.Remove(filepath.Dir(c.ledgerPath()))
	}
	return freed, err
}
