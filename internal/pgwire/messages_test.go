package pgwire

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func (s *store) testMessages(t *testing.T) {
	for _, paragraph := range strings.Split(differential.ReadFile(t, "testdata/messages.txt"), "\n\n")[1:] {
		lines, options := strings.Split(strings.TrimSpace(paragraph), "\n"), ""
		if given, found := strings.CutPrefix(lines[0], `\c `); found {
			lines, options = lines[1:], given
		}
		ours, theirs := connect(t, s.ours.conninfo(options)), connect(t, s.theirs(t, options))
		for _, line := range lines {
			messages := messagesOf(t, line)
			if got, want := exchange(t, ours, messages), exchange(t, theirs, messages); !slices.Equal(got, want) {
				same := 0
				for got[same] == want[same] {
					same++
				}
				t.Errorf("%s\n  message %d is %.900s\n  want %.900s", line, same+1, got[same], want[same])
			}
		}
	}
}

// testChangedSetting has the cursors whose rows PostgreSQL computes early or late, as its plan has it.
func (s *store) testChangedSetting(t *testing.T) {
	for _, sql := range []string{
		"SELECT placed::text FROM orders ORDER BY id",
		"SELECT id FROM orders WHERE placed::date = '2024-01-02'",
		"SELECT * FROM (SELECT placed::text FROM orders OFFSET 0) o",
		"SELECT json_agg(placed) FROM orders GROUP BY customer",
	} {
		c := connect(t, s.ours.conninfo(""))
		valueOf(t, c, "BEGIN; DECLARE c CURSOR FOR "+sql+"; FETCH c")
		_, err := c.Exec(t.Context(), "SET TimeZone = 'Asia/Tokyo'; FETCH c").ReadAll()
		requireCode(t, err, sqlstate.FeatureNotSupported)
	}
}

func messagesOf(t testing.TB, line string) (messages []pgproto3.FrontendMessage) {
	if line == "Q" {
		return []pgproto3.FrontendMessage{&pgproto3.Query{}}
	}
	for text := range strings.SplitSeq(line, " | ") {
		words := strings.Fields(text)
		name := func(i int) string { return strings.TrimPrefix(words[i], "-") }
		switch words[0] {
		case "P":
			messages = append(messages, &pgproto3.Parse{Name: name(1), Query: strings.Join(words[2:], " ")})
		case "B":
			messages = append(messages, bindOf(t, name(1), name(2), name(3), words[4:]))
		case "DS", "DP":
			messages = append(messages, &pgproto3.Describe{ObjectType: words[0][1], Name: name(1)})
		case "CS", "CP":
			messages = append(messages, &pgproto3.Close{ObjectType: words[0][1], Name: name(1)})
		case "E":
			limit, err := strconv.Atoi(words[2])
			must(t, err)
			messages = append(messages, &pgproto3.Execute{Portal: name(1), MaxRows: uint32(limit)})
		default:
			return []pgproto3.FrontendMessage{&pgproto3.Query{String: line}}
		}
	}
	return append(messages, &pgproto3.Sync{})
}

func bindOf(t testing.TB, portal, statement, formats string, args []string) *pgproto3.Bind {
	bind := &pgproto3.Bind{DestinationPortal: portal, PreparedStatement: statement}
	for _, digit := range formats {
		bind.ResultFormatCodes = append(bind.ResultFormatCodes, int16(digit-'0'))
	}
	for _, arg := range args {
		value, format := []byte(arg), int16(pgproto3.TextFormat)
		if digits, isBinary := strings.CutPrefix(arg, "x"); isBinary {
			var err error
			value, err = hex.DecodeString(digits)
			must(t, err)
			format = pgproto3.BinaryFormat
		} else if arg == "NULL" {
			value = nil
		}
		bind.Parameters, bind.ParameterFormatCodes = append(bind.Parameters, value), append(bind.ParameterFormatCodes, format)
	}
	return bind
}

// exchange returns the reply up to ReadyForQuery. Of an error it keeps the code and
// the position, and parameters come last and sorted, as their order is not defined.
func exchange(t *testing.T, c *pgconn.PgConn, messages []pgproto3.FrontendMessage) (reply []string) {
	for _, message := range messages {
		c.Frontend().Send(message)
	}
	must(t, c.Frontend().Flush())
	var parameters []string
	for {
		message, err := c.Frontend().Receive()
		must(t, err)
		encoded, err := message.Encode(nil)
		must(t, err)
		text := fmt.Sprintf("%q", encoded)
		switch m := message.(type) {
		case *pgproto3.ErrorResponse:
			reply = append(reply, fmt.Sprint(m.Severity, " ", m.Code, " at ", m.Position))
		case *pgproto3.NoticeResponse:
			reply = append(reply, m.Severity+" "+m.Code)
		case *pgproto3.ParameterStatus:
			parameters = append(parameters, m.Name+"="+m.Value)
		case *pgproto3.ReadyForQuery:
			slices.Sort(parameters)
			return append(reply, fmt.Sprint("ready ", string(m.TxStatus), parameters))
		default:
			reply = append(reply, text)
		}
	}
}
