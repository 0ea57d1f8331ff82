package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/cli/script"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/sql/conn"
)

// session is the state that one run of "pgsift query" carries from statement to statement.
type session struct {
	engine     *conn.Engine
	conn       *conn.Conn
	out        *output.Writer
	interrupts *interrupts
	timing     bool
	// createFile starts one that a command names. redirected is that of \o, or nil.
	createFile func(path string) (*outfile.File, error)
	redirected *outfile.File
	includes   int
	pager      pager
}

const (
	syntaxOrNameClass = "42"
	// lookalikes pass for spaces and quotes on a screen, but are letters to PostgreSQL.
	lookalikes = "\u00a0\u202f‘’“”"
)

// errQuit is how \q ends the input that it is in.
var errQuit = errors.New("quit")

func newSession(engine *conn.Engine, database string, out *output.Writer) (*session, error) {
	c, err := engine.Connect(database)
	if err != nil {
		return nil, err
	}
	return &session{engine: engine, conn: c, out: out, interrupts: catchInterrupts()}, nil
}

// runScript stops at the first error. name is "" for the text of a -c.
func (s *session) runScript(name string, text io.Reader) error {
	// A SQL_ASCII database holds text in any encoding, and its scripts must match.
	wantUTF8 := s.conn.Database().Encoding() != "SQL_ASCII"
	for item, err := range script.Read(text, wantUTF8) {
		if err == nil {
			err = s.run(item)
		}
		if errors.Is(err, errQuit) {
			break
		}
		if err != nil {
			s.report(name, item, err)
			return errReported
		}
	}
	return nil
}

func (s *session) run(item script.Item) error {
	if item.Command != "" {
		return s.runBackslash(item.Command, item.Args)
	}
	start := time.Now()
	err := s.exec(item.SQL, s.out)
	if err != nil {
		return err
	}
	s.pager.finish()
	if s.timing {
		fmt.Fprintf(os.Stderr, "Time: %.3f ms\n", time.Since(start).Seconds()*1000)
	}
	return nil
}

// report shows an item's error, after the name and line of its script if it has a name.
func (s *session) report(name string, item script.Item, err error) {
	if errors.Is(err, errReported) {
		return
	}
	e, severity := sqlstate.From(errors.Join(err, s.out.Abandon())), "ERROR"
	s.pager.finish()
	if e.Message == errPagerQuit.Message {
		return
	}
	if strings.HasPrefix(string(e.Code), syntaxOrNameClass) && e.Hint == "" && strings.ContainsAny(item.SQL, lookalikes) {
		e = e.WithHint("The statement has a no-break space or a curly quote, as pasted text often does. SQL needs plain ones.")
	}
	e = suggestSalvage(s.engine, e)
	if name != "" {
		severity = fmt.Sprintf("%s:%d: ERROR", screen.Text(name), item.LineAt(e.Position))
	}
	fmt.Fprint(os.Stderr, screen.Report(severity, e, item.SQL))
}
