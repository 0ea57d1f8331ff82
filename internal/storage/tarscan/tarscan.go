// Package tarscan walks the files of a tar stream, and says where the bytes of each lie.
package tarscan

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"path"
	"strings"
)

const (
	// BlockSize is that of a header, and what every member is padded to.
	BlockSize = 512
	// maxMembers and maxNameLength bound the memory that a listing takes.
	maxMembers    = 1 << 23
	maxNameLength = 1024
)

// ErrNotTar is for a stream of another kind. One that is cut short gives io.ErrUnexpectedEOF.
var ErrNotTar = errors.New("it does not start with a tar header")

// IsHeader reports whether some bytes start with a header in POSIX's or GNU's format, or with the zeros of an empty tar file.
func IsHeader(start []byte) bool {
	const magicAt = 257
	return len(start) >= BlockSize && (bytes.HasPrefix(start[magicAt:], []byte("ustar")) || [BlockSize]byte(start) == [BlockSize]byte{})
}

// Member is a file or a link.
type Member struct {
	Name string
	// Offset is where its bytes start in the stream. A hard link has its original's.
	Offset, Size int64
	// Link is where a symbolic link leads. It is never followed.
	Link string
	// IsRegular says that its bytes come next in the stream.
	IsRegular bool
}

// CleanName returns a name as a Member has it. It also keeps ".." from leading anywhere.
func CleanName(name string) string { return strings.TrimPrefix(path.Clean("/"+name), "/") }

// Scanner reads a tar stream.
type Scanner struct {
	// MayBeUnclosed lets the stream end right after any member.
	MayBeUnclosed bool

	entries  *tar.Reader
	position func() int64
	byName   map[string]Member
	count    int
	// end is that of the last member's bytes.
	end int64
}

// New starts on a stream, whose position is given by a function. If it can seek, unread bytes are skipped.
func New(stream io.Reader, position func() int64) *Scanner {
	return &Scanner{entries: tar.NewReader(stream), position: position, byName: map[string]Member{}}
}

// Read gives the bytes of the member that Next returned last.
func (s *Scanner) Read(into []byte) (int, error) { return s.entries.Read(into) }

// Next returns io.EOF only at the end of a whole tar file.
func (s *Scanner) Next() (Member, error) {
	for s.count < maxMembers {
		header, err := s.nextHeader()
		if err != nil {
			return Member{}, err
		}
		m := Member{Name: CleanName(header.Name), Offset: s.position(), Size: header.Size}
		s.end = m.Offset + m.Size
		original, hasOriginal := s.byName[CleanName(header.Linkname)]
		switch {
		case max(len(m.Name), len(header.Linkname)) > maxNameLength:
			continue
		case header.Typeflag == tar.TypeGNUSparse || header.PAXRecords["GNU.sparse.major"] != "" || header.PAXRecords["GNU.sparse.size"] != "":
			return Member{}, errors.New("it has sparse members, which only tar can unpack")
		case header.Typeflag == tar.TypeReg:
			m.IsRegular = true
		case header.Typeflag == tar.TypeLink && hasOriginal:
			m.Offset, m.Size, m.Link = original.Offset, original.Size, original.Link
		case header.Typeflag == tar.TypeSymlink:
			m.Size, m.Link = 0, path.Clean(header.Linkname)
		default:
			continue
		}
		s.byName[m.Name] = m
		s.count++
		return m, nil
	}
	return Member{}, errors.New("it has too many members")
}

func (s *Scanner) nextHeader() (*tar.Header, error) {
	header, err := s.entries.Next()
	switch {
	case s.position() <= BlockSize && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)):
		return nil, ErrNotTar
	case errors.Is(err, io.EOF) && s.position() < s.end+BlockSize && (!s.MayBeUnclosed || s.count == 0):
		// Zeros close a whole file. Without them it may have been cut between two members.
		return nil, io.ErrUnexpectedEOF
	case errors.Is(err, tar.ErrInsecurePath):
		return header, nil
	}
	return header, err
}
