package pgwire

import (
	"encoding/binary"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

const (
	// ownBytes is how much a connection gathers in a buffer of its own. For more it borrows one.
	ownBytes = 4 << 10
	// flushBytes is how much of a large result goes in one write.
	flushBytes = 128 << 10
	// borrowedBytes leaves room for the row that passes flushBytes.
	borrowedBytes = flushBytes + 16<<10
	spareBuffers  = 64
)

// output gathers whole messages. One is built beyond the end of pending and then
// joins it, so that an error, or a fault on a mapped file, leaves no part of it.
type output struct {
	pending []byte
	// own is the connection's small buffer while pending is a borrowed one.
	own      []byte
	borrowed bool
	// broken is the error of the first write that failed.
	broken error
}

// beginMessage appends a message's type and room for its length, which endMessage fills in.
func beginMessage(dst []byte, kind byte) (_ []byte, start int) {
	return append(dst, kind, 0, 0, 0, 0), len(dst) + 1
}

func endMessage(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start))
	return dst
}

func (c *session) send(message pgproto3.BackendMessage) {
	if extended, err := message.Encode(c.pending); err == nil {
		c.pending = extended
	} else if c.broken == nil {
		c.broken = err
	}
}

// commit takes pending with a row added, and writes it if it is large.
func (c *session) commit(extended []byte) error {
	c.pending = extended
	if len(extended) < ownBytes || c.borrowed && len(extended) < flushBytes {
		return nil
	}
	return c.makeRoom()
}

func (c *session) makeRoom() error {
	if len(c.pending) < flushBytes {
		var large []byte
		select {
		case large = <-c.server.spare:
		default:
			large = make([]byte, 0, borrowedBytes)
		}
		c.own, c.pending, c.borrowed = c.pending[:0], append(large, c.pending...), true
		return nil
	}
	c.conn.Yield()
	c.flushWithin(c.server.stallTimeout)
	if c.broken != nil {
		return sqlstate.Errorf(sqlstate.ConnectionFailure, "could not send data to client: %v", c.broken)
	}
	return nil
}

// returnBuffer leaves the connection only a small buffer. Nothing may be pending.
func (c *session) returnBuffer() {
	if c.borrowed {
		if cap(c.pending) < 2*borrowedBytes {
			select {
			case c.server.spare <- c.pending:
			default:
			}
		}
		c.pending, c.own, c.borrowed = c.own, nil, false
	}
	if cap(c.pending) > 2*ownBytes {
		c.pending = nil
	}
}

func (c *session) flush() {
	if c.broken == nil && len(c.pending) > 0 {
		_, c.broken = c.stream.Write(c.pending)
	}
	c.pending = c.pending[:0]
}

// flushWithin costs a timer, which the one write of a small reply is spared: that holds no query open.
func (c *session) flushWithin(timeout time.Duration) {
	// The write reports a socket that has closed.
	_ = c.socket.SetWriteDeadline(time.Now().Add(timeout))
	c.flush()
	_ = c.socket.SetWriteDeadline(time.Time{})
}
