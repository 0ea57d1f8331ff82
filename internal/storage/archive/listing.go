package archive

import (
	"errors"
	"io"
	"path"
	"strconv"

	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const tarBlock = tarscan.BlockSize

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

// scan lists a tar stream, whose position is given by a function. visit may read each file's bytes from the stream.
func scan(stream io.Reader, position func() int64, visit func(member, io.Reader) error) ([]member, error) {
	var members []member
	scanner := tarscan.New(stream, position)
	for {
		found, err := scanner.Next()
		if errors.Is(err, io.EOF) {
			return members, nil
		}
		m := member{Name: found.Name, Offset: found.Offset, Size: found.Size, Link: found.Link}
		if found.IsRegular {
			err = visit(m, scanner)
		}
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
}
