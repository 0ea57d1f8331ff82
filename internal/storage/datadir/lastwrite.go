package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// lastWrite is the evidence that tells a cluster's own tablespace from the original's, to which a copy's link
// still leads. Until the original writes there the two are alike, so only the files' times matter.
type lastWrite struct {
	// at is a time after which the cluster wrote nothing.
	at time.Time
	// unbounded says that it may have written at any time.
	unbounded bool
	// manifested says that a backup's manifest will vouch for the files behind its links.
	manifested bool
}

// clockSlack covers pg_control's time and its file's being in whole seconds, and the write between them.
const clockSlack = 3 * time.Second

// longestExit is how long a server may take to end after its last checkpoint.
const longestExit = time.Minute

func (d *Directory) findLastWrite() lastWrite {
	cluster, err := source.ReadControl(d)
	if err != nil {
		return lastWrite{}
	}
	isBackup := exists(d.root, backup.LabelFile)
	isStopped := !isBackup && cluster.State == control.ShutDown
	isOriginal := !isBackup && d.isWhereServerRan()
	last := lastWrite{
		at: modifiedBy(d.Path(control.Path)),
		// A server goes on writing pages after its last record.
		unbounded:  isOriginal && !isStopped,
		manifested: isBackup && exists(d.root, backup.ManifestFile) && !exists(d.root, backup.LabelFile+".old"),
	}
	if !isOriginal && last.at.Sub(cluster.Time).Abs() > clockSlack {
		// The copy did not keep the files' times.
		last.at = cluster.Time
		return last
	}
	if isStopped {
		// The last checkpoint removes dropped files after it has written pg_control. Only the statistics come later still.
		if saved := modifiedBy(d.Path("pg_stat")); saved.After(last.at) && saved.Sub(last.at) < longestExit {
			last.at = saved
		}
	} else {
		segments, _ := d.ReadDir("pg_wal") // Without them, less is proved.
		for _, name := range segments {
			if written := modifiedBy(d.Path("pg_wal/" + name)); written.After(last.at) {
				last.at = written
			}
		}
	}
	return last
}

// modified returns the zero time for a file that cannot be examined.
func modified(path string) time.Time {
	info, err := os.Stat(path)
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// modifiedBy is modified for a copy. tar keeps only whole seconds, so the original
// may have been written as late as the end of that second, though not after it was copied.
func modifiedBy(path string) time.Time {
	var status unix.Stat_t
	if unix.Stat(path, &status) != nil {
		return time.Time{}
	}
	written, copied := time.Unix(status.Mtim.Unix()), time.Unix(status.Ctim.Unix())
	if written.Nanosecond() != 0 || copied.Before(written) {
		return written
	}
	return written.Add(min(copied.Sub(written), time.Second))
}

// isWhereServerRan reports whether the files that a server leaves name this very directory.
func (d *Directory) isWhereServerRan() bool {
	var named []string
	if pid, err := d.ReadFile("postmaster.pid"); err == nil {
		named = strings.Split(string(pid), "\n")
	}
	if line, err := source.ServerCommandLine(d); err == nil {
		named = append(named, line.Directory, conffile.Last(line.Settings, "data_directory"))
	}
	here, err := os.Stat(d.root)
	if err != nil {
		return false
	}
	for _, path := range named {
		if there, err := os.Stat(path); err == nil && filepath.IsAbs(path) && os.SameFile(here, there) {
			return true
		}
	}
	return false
}
