package datadir

import (
	"errors"
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/pgsift/pgsift/internal/storage/mapped"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Open implements source.Files. A directory has nothing to hold its pages to.
func (d *Directory) Open(name string) (source.File, error) {
	var mapping *mapped.File
	err := d.withFile(name, func(file *os.File, _ *unix.Stat_t) (err error) {
		mapping, err = mapped.Open(file)
		return err
	})
	if err != nil {
		return source.File{}, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.mappings = append(d.mappings, mapping)
	return source.File{Bytes: mapping.Bytes, Pager: mapping.Pager(0, int64(len(mapping.Bytes)))}, nil
}

// Identity implements wal.Identified. A write within one tick of the file system's clock may
// leave the times as they were, so a file that has only just changed has none.
func (d *Directory) Identity(name string) string {
	var status unix.Stat_t
	if unix.Stat(d.Path(name), &status) != nil {
		return ""
	}
	tick := 20 * time.Millisecond
	if status.Ctim.Nsec == 0 {
		tick = 2 * time.Second
	}
	if time.Since(time.Unix(status.Ctim.Unix())) < tick {
		return ""
	}
	return fmt.Sprint(status.Ino, status.Size, status.Mtim, status.Ctim)
}

// Close unmaps the files.
func (d *Directory) Close() (err error) {
	for _, mapping := range d.mappings {
		err = errors.Join(err, mapping.Close())
	}
	d.mappings, d.control, d.controlAtOpen = nil, nil, nil
	return err
}
