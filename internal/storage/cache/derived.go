package cache

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/storage/mapped"
)

// derivedName is an empty file that tells such an entry from a store's.
const derivedName = "derived"

// Derived keeps files that can be worked out again, such as the WAL index. So nothing here
// fails: a file that cannot be kept or read is only not there. It is safe for many goroutines.
type Derived struct {
	// entry is nil if the cache cannot be used.
	entry func() *Entry
	tidy  sync.Once
}

// NewDerived does not touch the folder before the first use, nor make it before the first Keep. source is shown to the user.
func NewDerived(identity, source string, options Options) *Derived {
	return &Derived{entry: sync.OnceValue(func() *Entry {
		c, err := Open(options)
		if err != nil {
			return nil
		}
		return &Entry{cache: c, key: hashOf("derived", identity), source: source}
	})}
}

// Keep writes a file, whose name is one number or two with a hyphen, and reports whether it did.
func (d *Derived) Keep(name string, data []byte) bool {
	e := d.entry()
	if e == nil {
		return false
	}
	file := e.File(name, int64(len(data)))
	if limit := e.cache.limit; limit > 0 && onDisk(file.StoredSize()) > limit {
		return false
	}
	if e.make() != nil {
		return false
	}
	if marker := filepath.Join(e.Dir(), derivedName); !exists(marker) {
		_ = os.WriteFile(marker, nil, 0o600) // It is only shown.
	}
	// Two that shared a draft could change a file after it has been mapped and checked.
	dir, err := os.Open(e.Dir())
	if err != nil {
		return false
	}
	defer dir.Close() //nolint:errcheck // Nothing was written.
	return lock(dir, unix.LOCK_EX) == nil && file.Write(data) == nil
}

// Mapping is a file's bytes, which outlast its eviction.
type Mapping struct {
	Bytes []byte
	file  File
	whole *mapped.File
}

// Map returns nil if there is no such file. It does not check the bytes.
func (d *Derived) Map(name string) *Mapping {
	e := d.entry()
	if e == nil {
		return nil
	}
	if info, err := os.Lstat(e.Dir()); err != nil || !isPrivateFolder(info) {
		return nil
	}
	d.tidy.Do(e.cache.tidy)
	file, err := os.Open(filepath.Join(e.Dir(), name))
	if err != nil {
		return nil
	}
	defer file.Close() //nolint:errcheck // Nothing was written.
	if info, err := file.Stat(); err == nil && time.Since(info.ModTime()) > time.Hour {
		_ = touch(file.Name()) // At worst it is evicted early.
	}
	whole, err := mapped.Open(file)
	if err != nil {
		return nil
	}
	size := max(sizeWithoutSums(int64(len(whole.Bytes))), 0)
	return &Mapping{whole.Bytes[:size], e.File(name, size), whole}
}

// IsSound checks every page, and then frees their page tables. Call it under source.Guard.
func (m *Mapping) IsSound() bool {
	defer m.whole.Pager(0, int64(len(m.whole.Bytes))).Release()
	for block := range uint32(pagesIn(m.file.size)) {
		if !m.file.IsSound(m.whole.Bytes, block) {
			return false
		}
	}
	return true
}

// Close ends the life of the bytes.
func (m *Mapping) Close() error { return m.whole.Close() }
