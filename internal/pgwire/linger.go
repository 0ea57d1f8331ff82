package pgwire

import (
	"net"
	"sync/atomic"
	"time"
)

const (
	// lingerTime is about what it costs to put a core to sleep and to wake it again.
	lingerTime = 50 * time.Microsecond
	// mostPauses is how many reads go by without lingering, at most, after it was in vain.
	mostPauses = 64
	// Only a goroutine that sleeps lets the runtime see to its collector and to other sockets, so every few reads do.
	readsPerSleep = 16
)

// lingering is a socket that waits a moment, awake, before a read that would sleep. A client
// that sends its next statement at once is then spared two wake-ups, which can outlast a short query.
type lingering struct {
	net.Conn
	// allowed is set while every active client can have a core of its own.
	allowed *atomic.Bool
	// await reports whether something came to read within lingerTime.
	await func() bool
	// pauses is how many more reads go by without lingering, and penalty what the next failure sets it to.
	pauses, penalty int
	reads           int
}

func (l *lingering) Read(p []byte) (int, error) {
	l.reads++
	switch {
	case l.pauses > 0:
		l.pauses--
	case l.reads%readsPerSleep == 0 || !l.allowed.Load():
	case l.await():
		l.penalty = 0
	default:
		l.pauses, l.penalty = l.penalty, min(2*l.penalty+1, mostPauses)
	}
	return l.Conn.Read(p)
}
