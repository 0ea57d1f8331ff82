package cache

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// lifetime is how long a file may go unused before it is deleted.
const lifetime = 7 * 24 * time.Hour

// These match the cache's folders and files, so that nothing else in the user's --cache-dir is ever deleted.
var (
	folderName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[0-9a-f]{32}$`) })
	fileName   = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:(?:[0-9]+(?:-[0-9]+(?:` + lastSuffix + `)?)?|` + ListingName + `)(?:\` + draftSuffix + `)?|draft)$`)
	})
)

// surveyed is an entry as it was found.
type surveyed struct {
	dir   string
	files []item
	// folders are those of a store's windows.
	folders []string
	// isLeased says that it has a lease, held or not. used is that lease's time, or its newest file's.
	isLeased bool
	used     time.Time
	// claim is the lease, locked against all others, once files are being evicted.
	claim *os.File
}

// item is a file that can be evicted.
type item struct {
	entry *surveyed
	path  string
	size  int64
	used  time.Time
}

func (s *surveyed) size() (size int64) {
	for _, file := range s.files {
		size += file.size
	}
	return size + int64(len(s.folders))*diskBlock
}

func sizeOf(entries []*surveyed) (size int64) {
	for _, entry := range entries {
		size += entry.size()
	}
	return size
}

func isOwnFolder(found fs.DirEntry) bool {
	if !found.IsDir() || !folderName().MatchString(found.Name()) {
		return false
	}
	info, err := found.Info()
	return err == nil && isPrivateFolder(info)
}

// survey finds this user's entries. What vanishes meanwhile is left out.
func (c *Cache) survey() (entries []*surveyed, err error) {
	folders, err := os.ReadDir(c.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, failure(c.dir, err)
	}
	for _, folder := range folders {
		s := &surveyed{dir: filepath.Join(c.dir, folder.Name())}
		if !isOwnFolder(folder) {
			continue
		}
		if lease, err := os.Lstat(filepath.Join(s.dir, leaseName)); err == nil {
			s.isLeased, s.used = true, lease.ModTime()
		}
		if s.isLeased || exists(filepath.Join(s.dir, sourceName)) {
			s.add(s.dir)
			entries = append(entries, s)
		}
	}
	return entries, nil
}

func (s *surveyed) add(dir string) {
	contents, _ := os.ReadDir(dir)
	for _, found := range contents {
		path := filepath.Join(dir, found.Name())
		if dir == s.dir && isOwnFolder(found) {
			s.folders = append(s.folders, path)
			s.add(path)
		}
		info, err := found.Info()
		if err != nil || !info.Mode().IsRegular() || !fileName().MatchString(found.Name()) {
			continue
		}
		// A mapped file's own time must not change, so its lease stands for it.
		used := s.used
		if !s.isLeased {
			used = info.ModTime()
		}
		if used.After(s.used) {
			s.used = used
		}
		s.files = append(s.files, item{s, path, onDisk(info.Size()), used})
	}
}

// seize reports whether no command is using the entry's files, and keeps it so until release.
func (s *surveyed) seize() bool {
	if !s.isLeased || s.claim != nil {
		return true
	}
	lease, err := os.OpenFile(filepath.Join(s.dir, leaseName), os.O_RDWR, 0)
	if err != nil {
		return false
	}
	if lock(lease, unix.LOCK_EX|unix.LOCK_NB) != nil {
		_ = lease.Close()
		return false
	}
	s.claim = lease
	return true
}

func (s *surveyed) release() {
	if s.claim != nil {
		_ = s.claim.Close() // Nothing was written.
		s.claim = nil
	}
}

// evictionOrder has the least recently used first. Of one tar file's members the largest
// go first, since every command needs the catalogs, and the listing costs the most to make again.
func evictionOrder(a, b item) int {
	weight := func(i item) int64 {
		if filepath.Base(i.path) == ListingName {
			return 0
		}
		return i.size
	}
	return cmp.Or(a.used.Compare(b.used), cmp.Compare(weight(b), weight(a)))
}

// evict deletes what has expired, and more until the size is down to a goal, and
// returns the size that is left. Whatever is in use, or cannot be deleted, stays.
func evict(entries []*surveyed, goal int64) int64 {
	size := sizeOf(entries)
	var files []item
	kept := map[string]int{}
	for _, entry := range entries {
		files = append(files, entry.files...)
	}
	for _, file := range files {
		kept[filepath.Dir(file.path)]++
	}
	slices.SortFunc(files, evictionOrder)
	for _, file := range files {
		if size <= goal && time.Since(file.used) < lifetime {
			break
		}
		if !file.entry.seize() || os.Remove(file.path) != nil {
			continue
		}
		size -= file.size
		folder := filepath.Dir(file.path)
		kept[folder]--
		if kept[folder] == 0 && folder != file.entry.dir && os.Remove(folder) == nil {
			size -= diskBlock
		}
	}
	for _, entry := range entries {
		size -= entry.prune(kept)
		entry.release()
	}
	return size
}

// prune deletes the entry's folders that have no files, and returns the room that this frees.
func (s *surveyed) prune(kept map[string]int) (freed int64) {
	isEmpty := kept[s.dir] == 0
	for _, folder := range s.folders {
		if kept[folder] > 0 {
			isEmpty = false
		} else if os.Remove(folder) == nil {
			freed += diskBlock
		}
	}
	if isEmpty && s.seize() {
		// The lease goes last, so that a deletion that is cut off is taken up again.
		for _, name := range []string{derivedName, sourceName, leaseName, "."} {
			_ = os.Remove(filepath.Join(s.dir, name))
		}
	}
	return freed
}
