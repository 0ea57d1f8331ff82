package overlay

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/relmap"
	"github.com/pgsift/pgsift/internal/format/twophase"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// smallFile is the contents of a file that the WAL wrote, or why it cannot be read.
type smallFile struct {
	data []byte
	err  error
}

func (o *Overlay) folderName(f walrecord.Folder) string {
	return source.Locator{Tablespace: f.Tablespace, Database: f.Database}.Folder(o.control.Release)
}

func preparedName(xid uint32) string { return fmt.Sprintf("%08X", xid) }

// publishFiles gives names to what the replay made of the files that are not relations.
func (o *Overlay) publishFiles() {
	o.replaced = map[string]smallFile{}
	for which, segment := range o.status.segments {
		if len(segment.data) > 0 || segment.lost != nil {
			o.replaced[which.Path()] = smallFile{segment.data, segment.lost}
		}
	}
	for xid, state := range o.prepared {
		if state != nil {
			o.replaced[path.Join(twophase.Folder, preparedName(xid))] = smallFile{data: state}
		}
	}
	for at, f := range o.index.folders {
		name := path.Join(o.folderName(at), relmap.FileName)
		switch {
		case f.relationMap != nil:
			o.replaced[name] = smallFile{data: f.relationMap}
		case f.stored:
			data, err := o.Files.ReadFile(path.Join(o.folderName(f.origin), relmap.FileName))
			o.replaced[name] = smallFile{data, err}
		default:
			o.replaced[name] = smallFile{err: o.missing(name)}
		}
	}
}

func (o *Overlay) missing(name string) error { return source.FileError(o.Path(name), fs.ErrNotExist) }

// ReadFile returns a file as the replay left it. For a relation's, use Relation.
func (o *Overlay) ReadFile(name string) ([]byte, error) {
	if file, found := o.replaced[name]; found {
		return file.data, file.err
	}
	return o.Files.ReadFile(name)
}

// Map is as ReadFile.
func (o *Overlay) Map(name string) ([]byte, error) {
	if file, found := o.replaced[name]; found {
		return file.data, file.err
	}
	return o.Files.Map(name)
}

// Size is as ReadFile.
func (o *Overlay) Size(name string) (int64, error) {
	if file, found := o.replaced[name]; found {
		return int64(len(file.data)), file.err
	}
	return o.Files.Size(name)
}

// ReadDir lists the prepared transactions as the replay left them, and any other folder as it is stored.
func (o *Overlay) ReadDir(name string) ([]string, error) {
	names, err := o.Files.ReadDir(name)
	if name != twophase.Folder || err != nil && !source.IsMissing(err) {
		return names, err
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		xid, err := strconv.ParseUint(name, 16, 64)
		_, superseded := o.prepared[uint32(xid)]
		return err == nil && superseded
	})
	for name := range o.replaced {
		if entry, found := strings.CutPrefix(name, twophase.Folder+"/"); found {
			names = append(names, entry)
		}
	}
	return names, nil
}
