package archive

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	// maxSmallFile covers configuration files and the segments of pg_xact.
	maxSmallFile = 1 << 20
	// firstBystander is the size up to which a member is unpacked just for being passed, once the stream has had to start again.
	firstBystander = 8 << 10
	// freeRewinds is how often that may happen before any is, and bystanderGrowth the bits that the size then gains each time.
	freeRewinds, bystanderGrowth = 2, 4
)

// isEssential reports whether nearly any command needs a member: the catalogs, the WAL and the small files.
func (t *tarFile) isEssential(m member) bool {
	if number, isRelation, readable := tarscan.RelationOf(m.Name); isRelation {
		return readable && number < tarscan.FirstUserFile
	}
	return m.Size <= maxSmallFile || strings.HasPrefix(t.name, walFolder) || path.Base(path.Dir(m.Name)) == walFolder
}

// listCompressed takes the listing from the cache, or else reads the whole file and unpacks the essential members on the way.
func (t *tarFile) listCompressed() (members []member, err error) {
	if t.cache, err = openCache(t.file, t.options.Cache); err != nil {
		return nil, err
	}
	if members = t.cache.readListing(); members != nil {
		return members, nil
	}
	err = t.cache.Locked(func() error {
		if members = t.cache.readListing(); members != nil {
			return nil
		}
		s, stored, err := t.newStream()
		if err != nil {
			return err
		}
		t.options.Notice(fmt.Sprintf("unpacking what is needed from %q into %q, for later commands too", t.path(), t.cache.Dir()))
		task := "indexing " + t.name
		defer t.options.Progress(task, t.size, t.size)
		s.report = func(int64) {
			done, _ := stored.Seek(0, io.SeekCurrent) // It cannot fail with these arguments.
			t.options.Progress(task, min(done, t.size-1), t.size)
		}
		sums := map[int64]uint32{}
		members, err = scan(s, func() int64 { return s.position }, func(m member, data io.Reader) (err error) {
			digest := crc32.NewIEEE()
			if m.Size > 0 && t.isEssential(m) {
				err = t.cache.fileOf(m).Copy(io.TeeReader(data, digest))
			} else {
				_, err = io.Copy(digest, data)
			}
			sums[m.Offset] = digest.Sum32()
			return err
		})
		if err != nil {
			return err
		}
		for i := range members {
			members[i].CRC = sums[members[i].Offset]
		}
		// The stream's checksum comes last, and nothing is trusted until it has passed.
		if _, err := io.Copy(io.Discard, s); err != nil {
			return err
		}
		return t.cache.writeListing(members)
	})
	return members, err
}

// unpack puts a member into the cache, with the other files of its relation.
func (t *tarFile) unpack(wanted member) error {
	contents, err := t.contents()
	if err != nil {
		return err
	}
	if t.stream != nil && t.stream.position > wanted.Offset {
		t.stream = nil
		t.rewinds++
	}
	if t.stream == nil {
		if t.stream, _, err = t.newStream(); err != nil {
			return err
		}
	}
	plan, total := t.plan(contents, wanted)
	if err := t.cache.CheckRoom(total); err != nil {
		return err
	}
	last, from := plan[len(plan)-1], t.stream.position
	task, length := "unpacking "+wanted.Name+" from "+t.name, last.Offset+last.Size-from
	defer t.options.Progress(task, length, length)
	t.stream.report = func(position int64) { t.options.Progress(task, min(position-from, length-1), length) }
	for _, m := range plan {
		if _, err := io.CopyN(io.Discard, t.stream, m.Offset-t.stream.position); err != nil {
			return err
		}
		if err := t.cache.fileOf(m).Copy(&checkedMember{stream: t.stream, left: m.Size, want: m.CRC}); err != nil {
			return err
		}
	}
	return nil
}

var errChanged = errors.New("it has been damaged since it was first read")

// checkedMember reads a member from a stream, which is left before its own checksum is reached.
type checkedMember struct {
	stream    io.Reader
	left      int64
	sum, want uint32
}

func (c *checkedMember) Read(into []byte) (int, error) {
	n, err := c.stream.Read(into)
	c.sum = crc32.Update(c.sum, crc32.IEEETable, into[:n])
	c.left -= int64(n)
	if c.left == 0 && c.sum != c.want {
		return 0, errChanged
	}
	return n, err
}

// plan returns, in the stream's order, the members to unpack for one that lies ahead, and their size.
// A query over many partitions would read the stream once for each. So the more
// often it has started again, the larger the neighbours that are unpacked as well.
func (t *tarFile) plan(contents *listing, wanted member) (plan []member, total int64) {
	var bystander int64
	if t.rewinds >= freeRewinds {
		bystander = firstBystander << min((t.rewinds-freeRewinds+1)*bystanderGrowth, 32)
	}
	folder := path.Dir(wanted.Name)
	relation, hasRelation, _ := tarscan.RelationOf(wanted.Name)
	plan = []member{wanted}
	for _, name := range contents.folders[folder] {
		m := contents.members[path.Join(folder, name)]
		if m.Size == 0 || m.Offset < t.stream.position {
			continue
		}
		number, isRelation, readable := tarscan.RelationOf(m.Name)
		if readable && (hasRelation && isRelation && number == relation || m.Size <= bystander) && !t.cache.fileOf(m).Exists() {
			plan = append(plan, m)
		}
	}
	slices.SortFunc(plan, func(a, b member) int { return cmp.Compare(a.Offset, b.Offset) })
	plan = slices.CompactFunc(plan, func(a, b member) bool { return a.Offset == b.Offset })
	for _, m := range plan {
		total += m.Size
	}
	return plan, total
}
