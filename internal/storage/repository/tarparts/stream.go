package tarparts

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/compressed"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

// stream is one pass through a part.
type stream struct {
	stored           *prefetcher
	isPlain, isClear bool
	scanner          *tarscan.Scanner
	// found counts the scanner's members.
	found int
	// decrypted, decoded and position are for a part that is not plain.
	decrypted, decoded io.Reader
	position           int64
	// indexer is nil unless the part is lz4 in independent blocks.
	indexer *lz4Indexer
	// next is the member whose bytes come next, or nil.
	next *member
}

func newStream(ctx context.Context, store blob.Store, object blob.Object) *stream {
	return &stream{stored: &prefetcher{store: store, object: object, caller: ctx, maxAhead: streamAhead}}
}

func (p Part) startsPlain(start []byte) bool {
	return tarscan.IsHeader(start) || p.Decrypt == nil && compressed.ForFile(p.Object.Key, start) == nil
}

func (s *stream) open(part Part, mayIndex bool) error {
	start, err := s.stored.peek()
	if err != nil {
		return err
	}
	s.isPlain = part.startsPlain(start)
	s.isClear = s.isPlain
	if s.isPlain {
		s.stored.maxAhead = walkAhead
		s.scanner = tarscan.New(s.stored, func() int64 { return s.stored.position })
	} else {
		s.scanner = tarscan.New(s, func() int64 { return s.position })
		err = s.openDecoder(part, start, mayIndex)
	}
	s.scanner.MayBeUnclosed = part.MayBeUnclosed
	return err
}

func (s *stream) openDecoder(part Part, storedStart []byte, mayIndex bool) (err error) {
	s.decrypted = s.stored
	if part.Decrypt != nil {
		s.decrypted, err = part.Decrypt(s.stored)
		if err != nil {
			return err
		}
	}
	buffered := bufio.NewReader(s.decrypted)
	start, err := buffered.Peek(tarscan.BlockSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	s.isClear = bytes.HasPrefix(storedStart, start)
	decode := compressed.ForFile(part.Object.Key, start)
	if decode == nil {
		s.decoded = buffered
		return nil
	}
	// Only what is not encrypted can be entered in the middle.
	if s.isClear && mayIndex {
		s.indexer = newLZ4Indexer(buffered, start)
	}
	var packed io.Reader = buffered
	if s.indexer != nil {
		packed = s.indexer
	}
	s.decoded, err = decode(packed)
	return err
}

func (s *stream) Read(into []byte) (int, error) {
	if s.indexer != nil {
		into = s.indexer.limit(into, s.position)
	}
	n, err := s.decoded.Read(into)
	s.position += int64(n)
	if s.indexer != nil {
		s.indexer.note(s.position)
	}
	return n, err
}

// isIndexed reports whether the index has kept up so far.
func (s *stream) isIndexed() bool {
	return s.indexer != nil && s.position-s.indexer.Covered < s.indexer.BlockSize
}

func (s *stream) hasPassed(m *member) bool { return s.next != m && s.position >= m.offset }

// finish reads what follows the tar file's end, since the checksums come last.
func (s *stream) finish() error {
	if s.isPlain {
		return nil
	}
	if _, err := io.Copy(io.Discard, s); err != nil {
		return err
	}
	if s.indexer != nil {
		s.indexer.finish(s.position)
	}
	_, err := io.Copy(io.Discard, s.decrypted)
	return err
}
