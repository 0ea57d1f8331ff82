package pgwire

import (
	"context"
	"errors"
	"io"
	"net"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/memctx"
)

// session is one client's connection. Other goroutines use only socket, cancelKey, cancel and turns.
type session struct {
	server *Server
	// plain is the socket, lingering. stream is that, or TLS over it.
	socket, plain, stream net.Conn
	input                 metered
	backend               *pgproto3.Backend
	// conn is nil until the client has logged in.
	conn *conn.Conn
	output
	result

	cancelKey []byte
	// ctx serves statement after statement, until a cancellation has used it up.
	ctx    context.Context
	cancel atomic.Pointer[context.CancelFunc]
	// turns is odd while a statement runs. watchedTurn is what Server.watch last saw of it.
	turns       atomic.Uint64
	watchedTurn uint64

	// skipping is set from an error in the extended protocol until Sync.
	skipping bool
	// These are reused by every Bind.
	values []conn.Value
	binary []bool
}

var errStopping = sqlstate.Errorf(sqlstate.AdminShutdown, "terminating connection due to administrator command")

func newSession(server *Server, socket net.Conn) *session {
	c := &session{server: server, socket: socket, stream: &lingering{Conn: socket, allowed: &server.uncrowded, await: awaiter(socket)}}
	c.plain = c.stream
	c.renewContext()
	return c
}

func (c *session) renewContext() {
	ctx, cancel := context.WithCancel(context.Background())
	c.ctx = ctx
	c.cancel.Store(&cancel)
}

// interrupt cancels the statement that is running, if one is.
func (c *session) interrupt() { (*c.cancel.Load())() }

func (c *session) hangUp() { _ = c.socket.Close() } // Closing twice does no harm.

// run serves the client until it leaves. A bug costs only this connection.
func (c *session) run() {
	err := source.Guard(func() error {
		if err := c.logIn(); err != nil {
			return err
		}
		return c.converse()
	})
	// The cursors' memory does not wait for the last write.
	err = errors.Join(source.Guard(func() error {
		if c.conn != nil {
			c.conn.Close()
		}
		return nil
	}), err)
	if c.server.stopping.Load() {
		err = errStopping
	}
	if fatal, toShow := errors.AsType[*sqlstate.Error](err); toShow {
		if fatal.Code == sqlstate.InternalError {
			c.server.config.Warn(fatal)
		}
		c.sendLast(fatal)
	}
	c.server.forget(c)
	c.hangUp()
}

// receive returns the next message, which lives until the call after.
func (c *session) receive() (pgproto3.FrontendMessage, error) {
	c.input.release()
	message, err := c.backend.Receive()
	if err == nil {
		return message, nil
	}
	if errors.Is(err, memctx.ErrLimit) {
		return nil, sqlstate.From(err).WithHint("Send shorter statements and parameters, or raise the memory limit.")
	}
	if _, fromNetwork := errors.AsType[net.Error](err); fromNetwork || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if long, isLong := errors.AsType[*pgproto3.ExceededMaxBodyLenErr](err); isLong {
		return nil, sqlstate.Errorf(sqlstate.ProgramLimitExceeded,
			"a message of %d bytes is longer than the %d that are allowed", long.ActualBodyLen, long.MaxExpectedBodyLen)
	}
	return nil, violation("invalid frontend message: %v", err)
}

// converse returns what has ended the connection, or nil if the client did.
func (c *session) converse() error {
	for c.broken == nil && !c.server.stopping.Load() {
		message, err := c.receive()
		if err != nil {
			return err
		}
		// A cancellation is meant for the message that it found running.
		if c.ctx.Err() != nil {
			c.renewContext()
			if c.server.stopping.Load() {
				break
			}
		}
		switch message.(type) {
		case *pgproto3.Terminate:
			return nil
		case *pgproto3.Sync:
			c.skipping = false
			c.conn.Sync()
			c.ready()
		default:
			if !c.skipping {
				err = c.handle(message)
			}
		}
		if err != nil {
			return err
		}
	}
	return c.broken
}

// handle answers a message, and returns only errors that end the connection.
func (c *session) handle(message pgproto3.FrontendMessage) error {
	// sql is the text that an error's position refers to.
	var sql string
	var err error
	switch m := message.(type) {
	case *pgproto3.Query:
		c.query(m.String)
		m.String = "" // An idle connection keeps no long text.
	case *pgproto3.Parse:
		sql, err = c.parse(m)
		m.Query = ""
	case *pgproto3.Bind:
		err = c.bind(m)
	case *pgproto3.Describe:
		err = c.describe(m)
	case *pgproto3.Execute:
		sql, err = c.execute(m)
	case *pgproto3.Close:
		err = c.close(m)
	case *pgproto3.Flush:
		c.flush()
	case *pgproto3.FunctionCall:
		if err := c.call(m); err != nil {
			c.fail(err, "")
		}
		c.conn.Sync()
		c.ready()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail:
		// They may follow a COPY FROM that was refused.
	default:
		return violation("unexpected frontend message")
	}
	if err != nil {
		c.fail(err, sql)
		c.skipping = true
	}
	// The client may be waiting for an error with no Sync to come, or may never ask for a flush.
	if err != nil || len(c.pending) > flushBytes {
		c.flush()
	}
	return nil
}

// fromClient returns a statement's text as UTF-8.
func (c *session) fromClient(sql string) (string, error) {
	client := c.conn.Link().Client()
	if client.IsIdentity() {
		return sql, nil
	}
	if err := client.Check([]byte(sql)); err != nil {
		return "", err
	}
	converted, err := client.ToUTF8(nil, []byte(sql))
	return string(converted), err
}

func (c *session) query(text string) {
	sql, err := c.fromClient(text)
	c.describes, c.ended = true, false
	if err == nil {
		c.turns.Add(1)
		err = c.conn.Exec(c.ctx, sql, c)
		c.turns.Add(1)
	}
	if err != nil {
		c.fail(err, sql)
	} else if !c.ended {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	c.ready()
}

// ready ends a reply, and writes it.
func (c *session) ready() {
	if c.server.stopping.Load() {
		return
	}
	c.conn.Report(c.sendParameter)
	c.pending = append(c.pending, 'Z', 0, 0, 0, 5, c.conn.Status())
	c.flush()
	c.returnBuffer()
}

func (c *session) sendParameter(name, value string) {
	if converted, err := c.conn.Link().AppendText(nil, []byte(value)); err == nil {
		value = string(converted)
	}
	c.send(&pgproto3.ParameterStatus{Name: name, Value: value})
}
