package output

import (
	"bytes"
	"io"

	"github.com/pgsift/pgsift/internal/cli/screen"
)

const (
	// flushBytes is the size of a pipe's buffer.
	flushBytes = 64 << 10
	// longRow is the size from which a row is written in parts, where only a failed write can come between them.
	longRow = 2 * flushBytes
)

// buffer holds whole rows. A row is built beyond the end of pending and joins it
// in commit, so that an error, or a fault on a mapped file, leaves no part of it.
type buffer struct {
	to      io.Writer
	pending []byte
	// failed is the error in writing part of a long row, which the next commit returns.
	failed error
}

func (b *buffer) commit(extended []byte) error {
	b.pending = extended
	if len(extended) < flushBytes && b.failed == nil {
		return nil
	}
	return b.flush()
}

func (b *buffer) flush() error {
	b.write(b.pending)
	err := b.failed
	b.pending, b.failed = b.pending[:0], nil
	return WriteError(err)
}

// release is flush at the end of a statement, whose long rows must not leave a large buffer behind.
func (b *buffer) release() error {
	err := b.flush()
	if cap(b.pending) > 2*longRow {
		b.pending = nil
	}
	return err
}

func (b *buffer) write(part []byte) {
	if len(part) > 0 && b.failed == nil {
		_, b.failed = b.to.Write(part)
	}
}

// appendText extends a row that can no longer fail. If the row is long, it writes what it has.
func (b *buffer) appendText(dst, text []byte) []byte {
	if len(dst)+len(text) < longRow {
		return append(dst, text...)
	}
	b.write(dst)
	b.write(text)
	return dst[:0]
}

// appendRepeat is appendText for n copies of c.
func (b *buffer) appendRepeat(dst []byte, c byte, n int) []byte {
	if len(dst)+n < longRow {
		return screen.AppendRepeat(dst, c, n)
	}
	b.write(dst)
	for part := bytes.Repeat([]byte{c}, flushBytes); n > 0; n -= len(part) {
		b.write(part[:min(n, len(part))])
	}
	return dst[:0]
}
