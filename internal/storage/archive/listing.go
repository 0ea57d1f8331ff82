package archive

import (
	"archive/tar"
	"errors"
	"io"
	"path"
	"strconv"
	"strings"
)

const (
	tarBlock = 512
	// maxMembers and maxNameLength bound the memory that a listing takes.
	maxMembers    = 1 << 23
	maxNameLength = 1024
)

var errNotTar = errors.New("it does not start with a tar header")

// member is a file in a tar file. Its fields are exported for the cache's encoding.
type member struct {
	Name string
	// Offset is where its bytes start, after any decompression.
	Offset, Size int64
	// Link is where a symbolic link leads. It is never followed.
	Link string
	// CRC is that of its bytes in a compressed file, when the whole stream passed its own checksum.
	CRC uint32
}

func (m member) cachedName() string { return strconv.FormatInt(m.Offset, 10) }

// listing is what a tar file holds.
type listing struct {
	members map[string]member
	// folders has the names of the members directly in each folder.
	folders map[string][]string
}

// newListing lets the last of several members with one name count, as unpacking would.
func newListing(members []member) *listing {
	l := &listing{members: make(map[string]member, len(members)), folders: map[string][]string{}}
	for _, m := range members {
		if _, repeated := l.members[m.Name]; !repeated {
			folder := path.Dir(m.Name)
			l.folders[folder] = append(l.folders[folder], path.Base(m.Name))
		}
		l.members[m.Name] = m
	}
	return l
}

// cleanName also keeps ".." from leading anywhere.
func cleanName(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }

// scan lists a tar stream, whose position is given by a function. visit may read each file's bytes from the stream.
func scan(stream io.Reader, position func() int64, visit func(member, io.Reader) error) ([]member, error) {
	var members []member
	byName := map[string]int{}
	entries := tar.NewReader(stream)
	for end := int64(0); len(members) < maxMembers; {
		header, err := entries.Next()
		switch {
		case position() <= tarBlock && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
			return nil, errNotTar
		case errors.Is(err, io.EOF):
			// Zeros close a whole file. Without them it may have been cut between two members.
			if position() < end+tarBlock {
				return nil, io.ErrUnexpectedEOF
			}
			return members, nil
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		}
		m := member{Name: cleanName(header.Name), Offset: position(), Size: header.Size}
		end = m.Offset + m.Size
		switch original, found := byName[cleanName(header.Linkname)]; {
		case max(len(m.Name), len(header.Linkname)) > maxNameLength:
			continue
		case header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != "":
			return nil, errors.New("it has sparse members, which only tar can unpack")
		case header.Typeflag == tar.TypeReg:
			if err := visit(m, entries); err != nil {
				return nil, err
			}
		case header.Typeflag == tar.TypeLink && found:
			m.Offset, m.Size, m.Link = members[original].Offset, members[original].Size, members[original].Link
		case header.Typeflag == tar.TypeSymlink:
			m.Size, m.Link = 0, path.Clean(header.Linkname)
		default:
			continue
		}
		byName[m.Name] = len(members)
		members = append(members, m)
	}
	return nil, errors.New("it has too many members")
}
