// Package pgwire serves an Engine over PostgreSQL's wire protocol, versions 3.0 and 3.2.
//
// Each connection has one goroutine, which reads a message, runs it and writes the
// reply. Connections share nothing on that path but the Engine.
package pgwire

import (
	"context"
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"net"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// The limits on clients.
const (
	// DefaultMaxConnections is how many clients may be logged in, unless Config says otherwise.
	DefaultMaxConnections = 1000
	// maxLoggingIn is how many more may be logging in. The next one displaces the oldest,
	// so that clients which never finish cannot lock the others out.
	maxLoggingIn = 1000
	loginTimeout = 10 * time.Second
	// maxLoginMessage holds until a client has logged in, and maxMessage from then on.
	maxLoginMessage = 10_000
	maxMessage      = 32 << 20
	// stallTimeout is how long a client may leave a part of its result unread.
	stallTimeout = 10 * time.Minute
	// stopGrace is how long clients have to take the news that the server stops.
	stopGrace = time.Second
)

// ballastBytes is allocated and never touched, so it takes no memory. It makes the collector take the
// heap for that much larger: at its true few megabytes, a busy server would collect thirty times a second.
const ballastBytes = 8 << 20

// Config says whom a Server lets in.
type Config struct {
	// Password is "" if none is asked for.
	Password string
	// Certificate, if set, makes TLS compulsory.
	Certificate *tls.Certificate
	// Insecure allows an address other than loopback without a Certificate.
	Insecure       bool
	MaxConnections int
	// Database is for clients that name none.
	Database string
	// Warn is told of faults that belong to no statement.
	Warn func(*sqlstate.Error)
}

// Server answers the clients of one listener.
type Server struct {
	engine   *conn.Engine
	config   Config
	tls      *tls.Config
	verifier *verifier
	// The timeouts are the constants of the same names, but in tests.
	loginTimeout, stallTimeout time.Duration

	stopping atomic.Bool
	// uncrowded is set if the clients that have lately run statements are no more than the cores.
	uncrowded atomic.Bool
	running   sync.WaitGroup
	// spare holds the buffers for large results, which no idle connection keeps.
	spare chan []byte

	mu        sync.Mutex
	loggingIn []*session
	sessions  map[int32]*session
}

// NewServer returns a server for an engine.
func NewServer(engine *conn.Engine, config Config) (s *Server, err error) {
	s = &Server{
		engine: engine, config: config, loginTimeout: loginTimeout, stallTimeout: stallTimeout,
		spare: make(chan []byte, spareBuffers), sessions: map[int32]*session{},
	}
	if config.Certificate != nil {
		s.tls = &tls.Config{Certificates: []tls.Certificate{*config.Certificate}, NextProtos: []string{"postgresql"}}
	}
	if config.Password != "" {
		s.verifier, err = newVerifier(config.Password, config.Certificate)
	}
	return s, err
}

// Serve answers clients until ctx ends. It then closes the listener, cancels
// their statements, tells them why, and returns once none uses the engine.
func (s *Server) Serve(ctx context.Context, listener net.Listener) {
	ctx, cancel := context.WithCancel(ctx)
	defer runtime.KeepAlive(make([]byte, ballastBytes))
	defer s.stop()
	defer cancel()
	context.AfterFunc(ctx, func() { _ = listener.Close() }) // Accept reports it.
	s.running.Go(func() { s.watch(ctx) })
	for failing := false; ; {
		socket, err := listener.Accept()
		switch {
		case err == nil:
			s.running.Go(s.admit(socket).run)
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// Running out of file descriptors passes.
			if !failing {
				s.config.Warn(sqlstate.Errorf(sqlstate.ConnectionFailure, "could not accept a connection: %v", err))
			}
			time.Sleep(100 * time.Millisecond)
		}
		failing = err != nil
	}
}

func (s *Server) admit(socket net.Conn) *session {
	c := newSession(s, socket)
	_ = socket.SetDeadline(time.Now().Add(s.loginTimeout)) // A dead socket fails its first read.
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.loggingIn) == maxLoggingIn {
		s.loggingIn[0].hangUp()
		s.loggingIn = slices.Delete(s.loggingIn, 0, 1)
	}
	s.loggingIn = append(s.loggingIn, c)
	return c
}

// register counts a client that has logged in, if there is room.
func (s *Server) register(c *session) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.sessions) >= s.config.MaxConnections {
		return sqlstate.Errorf(sqlstate.TooManyConnections, "sorry, too many clients already").
			WithHint("This server takes %d. Start it with a higher --max-connections.", s.config.MaxConnections)
	}
	s.leaveLogin(c)
	s.sessions[c.conn.ProcessID()] = c
	return nil
}

func (s *Server) leaveLogin(c *session) {
	s.loggingIn = slices.DeleteFunc(s.loggingIn, func(other *session) bool { return other == c })
}

func (s *Server) forget(c *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leaveLogin(c)
	if c.conn != nil {
		delete(s.sessions, c.conn.ProcessID())
	}
}

func (s *Server) cancel(processID int32, key []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c := s.sessions[processID]; c != nil && subtle.ConstantTimeCompare(key, c.cancelKey) == 1 {
		c.interrupt()
	}
}

// each visits every connection, logged in or not.
func (s *Server) each(visit func(*session)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, c := range s.loggingIn {
		visit(c)
	}
	for _, c := range s.sessions {
		visit(c)
	}
}

func (s *Server) stop() {
	s.stopping.Store(true)
	s.each(func(c *session) {
		c.interrupt()
		_ = c.socket.SetReadDeadline(time.Now()) // It may have closed already.
	})
	defer time.AfterFunc(stopGrace, func() { s.each((*session).hangUp) }).Stop()
	s.running.Wait()
}
