package datadir

import (
	"errors"
	"os"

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

// Close unmaps the files.
func (d *Directory) Close() (err error) {
	for _, mapping := range d.mappings {
		err = errors.Join(err, mapping.Close())
	}
	d.mappings, d.control, d.controlAtOpen = nil, nil, nil
	return err
}
