package overlay

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"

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

// publishFiles gives names to what the replay made of the files that are not relations.
func (o *Overlay) publishFiles() {
	o.replaced = map[string]smallFile{}
	for which, segment := range o.status.segments {
		if len(segment.data) > 0 || segment.lost != nil {
			o.replaced[which.Path()] = smallFile{segment.data, segment.lost}
		}
		// The pages that it does have still count, and a later one is missed when it is read.
		if o.salvage != nil && segment.lost != nil && len(segment.data) > 0 && !segment.hasHole {
			o.replaced[which.Path()] = smallFile{data: segment.data}
		}
	}
	for at, f := range o.folders.changed {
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

// Open is as ReadFile.
func (o *Overlay) Open(name string) (source.File, error) {
	if file, found := o.replaced[name]; found {
		return source.File{Bytes: file.data}, file.err
	}
	return o.Files.Open(name)
}

// Size is as ReadFile.
func (o *Overlay) Size(name string) (int64, error) {
	if file, found := o.replaced[name]; found {
		return int64(len(file.data)), file.err
	}
	return o.Files.Size(name)
}

// publishPrepared lists the transactions that are still prepared, whether they are stored or in the WAL.
func (o *Overlay) publishPrepared() error {
	stored, err := o.Files.ReadDir(twophase.Folder)
	if err != nil && !source.IsMissing(err) {
		return err
	}
	o.preparedNames = slices.DeleteFunc(stored, func(name string) bool {
		xid, err := strconv.ParseUint(name, 16, 64)
		return err == nil && (o.prepared[uint32(xid)] != nil || o.status.hasEnded(uint32(xid), o.control.NextXID))
	})
	for xid, state := range o.prepared {
		name := fmt.Sprintf("%08X", xid)
		o.preparedNames = append(o.preparedNames, name)
		o.replaced[path.Join(twophase.Folder, name)] = smallFile{data: state}
	}
	slices.Sort(o.preparedNames)
	return nil
}

// ReadDir lists the prepared transactions as the replay left them, and any other folder as it is stored.
func (o *Overlay) ReadDir(name string) ([]string, error) {
	if name == twophase.Folder {
		return slices.Clone(o.preparedNames), nil
	}
	return o.Files.ReadDir(name)
}

// TablespaceLocation also knows the tablespaces that the WAL creates.
func (o *Overlay) TablespaceLocation(oid uint32) (string, error) {
	if location, found := o.locations[oid]; found {
		return location, nil
	}
	return o.Files.TablespaceLocation(oid)
}
