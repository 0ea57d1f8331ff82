package archive

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// leaseName is an empty file in each cache. Whoever uses the cache holds a shared
	// lock on it, and its time says when that last began or ended.
	leaseName = "lease"
	// cacheLifetime is how long a cache may go unused before it is deleted.
	cacheLifetime = 7 * 24 * time.Hour
)

// cachedFile matches a cache's files by their paths, so that nothing else in the user's --cache-dir is ever deleted.
var cachedFile = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`/[0-9a-f]{32}/(?:[0-9]+|` + listingName + `|` + draftName + `|` + leaseName + `)$`)
})

func lock(file *os.File, how int) (err error) {
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		err = unix.Flock(int(file.Fd()), how)
	}
	return err
}

// takeLease keeps the cache from being deleted until close.
func (c *cache) takeLease() error {
	lease, err := os.OpenFile(filepath.Join(c.dir, leaseName), os.O_RDWR|os.O_CREATE, 0o600)
	if errors.Is(err, unix.EROFS) {
		return nil // Nothing can delete it, and it may hold all that is needed.
	} else if err != nil {
		return c.failure(err)
	}
	c.lease = lease
	if err := errors.Join(c.renewLease(), lock(lease, unix.LOCK_SH)); err != nil {
		return c.failure(errors.Join(err, lease.Close()))
	}
	return nil
}

func (c *cache) renewLease() error { return os.Chtimes(c.lease.Name(), time.Time{}, time.Now()) }

func (c *cache) close() error {
	if c.lease == nil {
		return c.files.Close()
	}
	_ = c.renewLease() // The user may have deleted the cache.
	return errors.Join(c.files.Close(), c.lease.Close())
}

// deleteExpired deletes this user's caches in a folder that nobody has used for cacheLifetime.
// It is a courtesy, so whatever fails is left as it is.
func deleteExpired(home string) {
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		dir := filepath.Join(home, entry.Name())
		if info, err := entry.Info(); err != nil || !isPrivateFolder(info) || !isCached(dir, leaseName) {
			continue
		}
		lease, err := os.OpenFile(filepath.Join(dir, leaseName), os.O_RDWR, 0)
		if err != nil {
			continue
		}
		if info, err := lease.Stat(); err == nil && time.Since(info.ModTime()) > cacheLifetime && lock(lease, unix.LOCK_EX|unix.LOCK_NB) == nil {
			deleteCache(dir)
		}
		_ = lease.Close()
	}
}

func isCached(dir, name string) bool { return cachedFile().MatchString("/" + dir + "/" + name) }

// deleteCache leaves the lease for last, so that a deletion that is cut off is taken up again.
func deleteCache(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.Name() != leaseName && isCached(dir, entry.Name()) {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.Remove(filepath.Join(dir, leaseName))
	_ = os.Remove(dir)
}
