package pgwire

import (
	"bytes"
	"io"
	"net"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// scripted is a socket whose client has said all that it will.
type scripted struct {
	net.Conn
	said  io.Reader
	heard bytes.Buffer
}

func (s *scripted) Read(into []byte) (int, error) { return s.said.Read(into) }

func (s *scripted) Write(data []byte) (int, error) { return s.heard.Write(data) }

// FuzzSession requires that no bytes from a client cause an internal error, or keep memory.
func FuzzSession(f *testing.F) {
	for _, line := range []string{
		"SELECT 1", "BEGIN; DECLARE c CURSOR FOR TABLE products; FETCH 2 c", "COPY products TO STDOUT CSV",
		"P s SELECT id FROM products WHERE id > $1 | DS s | B p s 1 x00000001 | DP p | E p 1 | P - FETCH p | B - - - | E - 0 | CP p | CS s",
	} {
		startup := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion30, Parameters: map[string]string{"options": "-cstatement_timeout=1s"}}
		seed, err := startup.Encode(nil)
		for _, message := range messagesOf(f, line) {
			must(f, err)
			seed, err = message.Encode(seed)
		}
		f.Add(seed)
	}
	src, err := demo.Open()
	must(f, err)
	engine := differential.EngineOn(f, src)
	f.Fuzz(func(t *testing.T, said []byte) {
		server, err := NewServer(engine, Config{MaxConnections: 1, Warn: func(e *sqlstate.Error) { t.Error(e, e.Detail) }})
		must(t, err)
		unused, _ := net.Pipe()
		socket := &scripted{Conn: unused, said: bytes.NewReader(said)}
		server.admit(socket).run()
		if heard := socket.heard.Bytes(); bytes.Contains(heard, []byte("\x00C"+sqlstate.InternalError)) || engine.Pool().Stats().Used() != 0 {
			t.Errorf("the reply is %q, and %d bytes are in use", heard, engine.Pool().Stats().Used())
		}
	})
}
