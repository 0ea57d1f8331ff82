package fetched

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/spill"
)

const (
	// maxSegment is the largest that a server makes, with room for a stream that did not compress.
	maxSegment = 1<<30 + 1<<24
	// segmentsAhead are fetched side by side once two in a row have been read.
	segmentsAhead = 4
)

// archiveFiles implements source.Files. It is one flat folder, whose names are the objects' keys.
type archiveFiles struct {
	*scratch
	archive repository.Archive
	locate  func(key string) string
	// objects is in the order of their names, and places has the index of each, by its key.
	objects  []blob.Object
	places   map[string]int
	segments memo[[]byte]
}

// Archive returns some of an archive's objects as files. locate shows a key in messages, and "" as the archive itself.
func Archive(demand *Demand, archive repository.Archive, objects []blob.Object, locate func(key string) string, options Options) source.Files {
	a := &archiveFiles{scratch: newScratch(demand, options.Temp), archive: archive, locate: locate, places: make(map[string]int, len(objects))}
	a.objects = slices.SortedStableFunc(slices.Values(objects), func(a, b blob.Object) int { return strings.Compare(a.Name(), b.Name()) })
	for i, object := range a.objects {
		a.places[object.Key] = i
	}
	return a
}

func (a *archiveFiles) Path(name string) string { return a.locate(name) }

func (a *archiveFiles) ReadDir(string) (keys []string, _ error) {
	for _, object := range a.objects {
		keys = append(keys, object.Key)
	}
	return keys, nil
}

// Identity implements wal.Identified. Nothing may be kept about what was encrypted.
func (a *archiveFiles) Identity(name string) string {
	i, found := a.places[name]
	plain, mayBePlain := a.archive.(repository.Plain)
	if !found || !mayBePlain || !plain.IsPlain() {
		return ""
	}
	object := a.objects[i]
	if object.Version == "" && object.Identity == "" {
		return ""
	}
	return fmt.Sprintf("%q %q %q", a.Path(name), object.Version, object.Identity)
}

func (a *archiveFiles) whole(name string) ([]byte, error) {
	i, found := a.places[name]
	if !found {
		return nil, source.FileError(a.Path(name), fs.ErrNotExist)
	}
	if i > 0 && a.segments.has(a.objects[i-1].Key) {
		for _, next := range a.objects[i+1 : min(i+1+segmentsAhead, len(a.objects))] {
			if !a.segments.has(next.Key) {
				a.running.Go(func() { _, _ = a.segments.get(next.Key, a.fetch) }) // Whoever needs it asks again.
			}
		}
	}
	return a.segments.get(name, a.fetch)
}

func (a *archiveFiles) fetch(name string) ([]byte, error) {
	object := a.objects[a.places[name]]
	ctx := a.context()
	body, err := a.archive.Read(ctx, object)
	if err != nil {
		return nil, repository.Lost(err)
	}
	var data bytes.Buffer
	data.Grow(int(min(object.Size, maxSegment)) + bytes.MinRead)
	_, err = data.ReadFrom(io.LimitReader(body, maxSegment))
	if err := errors.Join(err, body.Close()); err != nil {
		return nil, cmp.Or(ctx.Err(), a.explain(name, err))
	}
	region, err := a.regions.Region(int64(data.Len()))
	if err != nil {
		return nil, err
	}
	return region.Bytes, region.Write(0, data.Bytes())
}

func (a *archiveFiles) explain(name string, err error) error {
	if _, explained := errors.AsType[*sqlstate.Error](err); explained {
		return repository.Lost(err)
	}
	return source.FileError(a.Path(name), err)
}

func (a *archiveFiles) ReadFile(name string) ([]byte, error) {
	mapped, err := a.whole(name)
	return bytes.Clone(mapped), err
}

func (a *archiveFiles) Open(name string) (source.File, error) {
	mapped, err := a.whole(name)
	return source.File{Bytes: mapped, Pager: segmentPager(mapped)}, err
}

func (a *archiveFiles) Size(name string) (int64, error) {
	mapped, err := a.whole(name)
	return int64(len(mapped)), err
}

func (*archiveFiles) TablespaceLocation(uint32) (string, error) { return "", nil }

// segmentPager is the source.Pager of a file that has been fetched whole.
type segmentPager []byte

func (segmentPager) IsCold(uint32) bool    { return false }
func (segmentPager) ReadAhead(_, _ uint32) {}
func (p segmentPager) Release()            { spill.Region{Bytes: p}.Release() }
