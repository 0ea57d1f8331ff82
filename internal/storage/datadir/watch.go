package datadir

import (
	"path"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// A sweep takes about a microsecond for each file, so these pauses keep it near a hundredth of the time.
	pausePerFile = 100 * time.Microsecond
	longestPause = time.Second
	// fuseSuperMagic is statfs's type for a file system in user space.
	fuseSuperMagic = 0x65735546
)

// stamp changes when a file is written or replaced, or when a folder gains or loses an entry.
type stamp struct {
	device, inode     uint64
	size              int64
	modified, changed unix.Timespec
}

// watch proves that all the files which statements have read are from one moment: the one at which it began.
//
// A file is admitted when it is first used, if its ctime is older than the watch. Copying and renaming
// both set that, whatever they do to the mtime. Sweeps then compare each file with what it was.
type watch struct {
	root  string
	began time.Time
	// steady is unset for a mounted bucket or the like, which makes up inode numbers and folders' times as it goes.
	steady bool

	// due is when the next sweep is, counted from began. It is 0 once a file has been admitted or has failed.
	due atomic.Int64

	mu             sync.Mutex
	files, folders map[string]stamp
	swept          time.Duration
	failure        error
}

func newWatch(root string) *watch {
	var system unix.Statfs_t
	inUserSpace := unix.Statfs(root, &system) == nil && system.Type == fuseSuperMagic
	w := &watch{root: root, began: time.Now(), steady: !inUserSpace, files: map[string]stamp{}, folders: map[string]stamp{}}
	if w.steady {
		w.folders[root] = w.stampAt(root)
	}
	return w
}

func (w *watch) stampOf(path string, status *unix.Stat_t) stamp {
	switch {
	case !w.steady:
		return stamp{size: status.Size, modified: status.Mtim}
	case path == w.root:
		// Users put their own files beside PG_VERSION.
		return stamp{device: uint64(status.Dev), inode: status.Ino} //nolint:unconvert // Dev's type differs by system.
	}
	return stamp{uint64(status.Dev), status.Ino, status.Size, status.Mtim, status.Ctim} //nolint:unconvert // As above.
}

// stampAt returns the zero stamp for what cannot be examined.
func (w *watch) stampAt(path string) stamp {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil {
		return stamp{}
	}
	return w.stampOf(path, &status)
}

// admit is for each use of a name. status is nil if it has no file, which is then its folder's to vouch for.
func (w *watch) admit(name string, locate func(name string) string, status *unix.Stat_t) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due.Store(0)
	for parent := path.Dir(name); w.steady && parent != "." && parent != "/"; parent = path.Dir(parent) {
		folder := locate(parent)
		if _, known := w.folders[folder]; known {
			break
		}
		w.compare(w.folders, folder, w.stampAt(folder))
	}
	if status != nil {
		file := locate(name)
		w.compare(w.files, file, w.stampOf(file, status))
	}
	return w.failure
}

func (w *watch) compare(known map[string]stamp, path string, now stamp) {
	before, found := known[path]
	known[path] = now
	// A time that is still to come was set by another clock, and says nothing.
	changed := time.Unix(now.changed.Unix())
	isNew := !found && changed.After(w.began) && !changed.After(time.Now())
	isChanged := isNew || found && now != before
	if w.failure == nil && isChanged {
		w.failure = sqlstate.Errorf(sqlstate.ObjectInUse, "%q has been changed or replaced since pgsift opened %q", path, w.root).
			WithDetail("Any rows that this statement has printed may be wrong.").
			WithHint("Make sure that no server or copy is writing there, and start pgsift again.")
	}
}

// check looks at the folders if anything has been admitted, since that may have come from another
// that took their place. It looks at the files too if the pause is over.
func (w *watch) check() error {
	now, due := time.Since(w.began), w.due.Load()
	if now < time.Duration(due) {
		return nil
	}
	// Whoever finds the pause over sweeps for all. Others that waited for the lock would lose their cores.
	if due != 0 && !w.due.CompareAndSwap(due, int64(now+longestPause)) {
		return w.check()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	pause := min(time.Duration(len(w.files))*pausePerFile, longestPause)
	w.sweep(w.folders)
	if now >= w.swept+pause {
		w.sweep(w.files)
		w.swept = now
	}
	if w.failure == nil {
		w.due.Store(int64(w.swept + pause))
	} else {
		w.due.Store(0)
	}
	return w.failure
}

func (w *watch) sweep(known map[string]stamp) {
	for path := range known {
		w.compare(known, path, w.stampAt(path))
	}
}
