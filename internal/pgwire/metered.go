package pgwire

import (
	"io"

	"github.com/pgsift/pgsift/memctx"
)

// copiesOfMessage is how often a message is in memory while it is handled: as it came, decoded, and converted.
const copiesOfMessage = 3

// metered counts a long message against the memory limit before its bytes arrive. It learns
// the length from the room that it is given to read into, whose pages are not yet touched.
type metered struct {
	io.Reader
	pool    *memctx.Pool
	charge  memctx.Charge
	charged bool
}

func (m *metered) Read(room []byte) (_ int, err error) {
	if !m.charged && len(room) > memctx.SmallBytes {
		m.charge, err = m.pool.Charge(copiesOfMessage * len(room))
		if err != nil {
			return 0, err
		}
		m.charged = true
	}
	return m.Reader.Read(room)
}

// release says that the message has been handled.
func (m *metered) release() {
	m.charge.Release()
	m.charged = false
}
