package changes_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const sessions = 3

// load writes from several sessions at once. Each keeps to the ids that leave its number when divided by
// sessions, and DDL waits until all have ended, so that no statement ever blocks.
type load struct {
	t      *testing.T
	random *rand.Rand
	conns  [sessions]*pgtest.Conn
	// open has each session's transaction, or "". prepared says that it awaits COMMIT PREPARED.
	open       [sessions]string
	prepared   [sessions]bool
	savepoints [sessions]int
	serial     int
	// rewrites allows what removes a table's file, with rows that only an earlier backup then has.
	rewrites bool
	// shifting is the present name of the table that DDL changes, and added that of its newest columns.
	shifting string
	added    []string
	// committed has the xids in the order of their commits.
	committed []string
}

func newLoad(t *testing.T, server *pgtest.Server, seed uint64) *load {
	l := &load{t: t, random: rand.New(rand.NewPCG(seed, 16)), shifting: "side.shifting", serial: 1000}
	l.reconnect(server)
	return l
}

func (l *load) reconnect(server *pgtest.Server) {
	for i := range l.conns {
		l.conns[i] = server.Connect(l.t, "shop")
	}
}

func (l *load) exec(session int, format string, args ...any) {
	l.t.Helper()
	sql := fmt.Sprintf(format, args...)
	if _, err := l.conns[session].Query(sql); err != nil {
		l.t.Fatalf("%s: %v", sql, err)
	}
}

func (l *load) run(steps int) {
	for range steps {
		session := l.random.IntN(sessions)
		switch n := l.random.IntN(100); {
		case l.prepared[session] || n < 22:
			l.end(session)
		case n < 26:
			l.endAll()
			l.define()
		case n < 28:
			l.maintain(session)
		case n < 40:
			l.savepoint(session)
		default:
			l.write(session)
		}
	}
	l.endAll()
}

func (l *load) begin(session int) {
	if l.open[session] == "" {
		l.open[session] = l.conns[session].Value(l.t, "BEGIN; SELECT pg_current_xact_id()")
	}
}

func (l *load) endAll() {
	for session := range sessions {
		for l.open[session] != "" {
			l.end(session)
		}
	}
}

func (l *load) end(session int) {
	xid, verb := l.open[session], "COMMIT"
	if l.random.IntN(7) == 0 {
		verb = "ROLLBACK"
	}
	l.savepoints[session] = 0
	switch {
	case xid == "":
		return
	case l.prepared[session]:
		l.exec(session, "%s PREPARED '%s'", verb, xid)
	case l.random.IntN(6) == 0:
		l.exec(session, "PREPARE TRANSACTION '%s'", xid)
		l.prepared[session] = true
		return
	default:
		l.exec(session, "%s", verb)
	}
	l.open[session], l.prepared[session] = "", false
	if verb == "COMMIT" {
		l.committed = append(l.committed, xid)
	}
}

func (l *load) savepoint(session int) {
	l.begin(session)
	switch n := l.random.IntN(4); {
	case l.savepoints[session] == 0 || n < 2:
		l.exec(session, "SAVEPOINT s")
		l.savepoints[session]++
	case n == 2:
		l.exec(session, "ROLLBACK TO s")
	default:
		l.exec(session, "RELEASE s")
		l.savepoints[session]--
	}
	l.write(session)
}

// writes has what a session may do. OWN is some of its rows, NEW the first of some unused ids, and ANY a number.
var writes = []string{
	"UPDATE accounts SET balance = balance + ANY WHERE OWN",
	"UPDATE accounts SET balance = balance - 1, seen = seen + interval '90 min' WHERE OWN",
	"UPDATE accounts SET kind = kind + 1, note = nullif(repeat('é\"', ANY % 90), '') WHERE OWN",
	"UPDATE accounts SET mood = (SELECT max(m) FROM unnest(enum_range(NULL::mood)) m), tags = tags || ANY WHERE OWN",
	"SELECT count(*) FROM (SELECT FROM accounts WHERE OWN FOR UPDATE) locked",
	"DELETE FROM accounts WHERE OWN AND id % 4 = 0",
	"INSERT INTO accounts (id, balance, kind) SELECT NEW + 3 * i, i, ANY FROM generate_series(0, 20) i",
	"COPY accounts (id) FROM PROGRAM 'seq NEW 3 $((NEW + 290))'",
	"INSERT INTO accounts (id, note) SELECT id + i * NEW * 3, 'upsert' FROM accounts, generate_series(0, 1) i WHERE OWN AND id < 900 " +
		"ON CONFLICT (id) DO UPDATE SET note = excluded.note || ANY",
	"INSERT INTO documents VALUES (NEW, 0, noise(ANY, 9000), NULL) ON CONFLICT DO NOTHING",
	"INSERT INTO documents VALUES (NEW, 0, repeat('packed', ANY), jsonb_build_array(repeat(noise(ANY, 2500), 7)))",
	"UPDATE documents SET revision = revision + 1 WHERE OWN",
	"UPDATE documents SET body = noise(ANY, 5000) WHERE OWN",
	"DELETE FROM documents WHERE OWN AND id % 2 = 0",
	"INSERT INTO raced VALUES (NEW, true) ON CONFLICT (id) DO NOTHING",
	"UPDATE parts SET region = 1 - region WHERE OWN",
	"UPDATE parts SET label = label || '+' WHERE OWN",
	"INSERT INTO parts SELECT NEW + 3 * i, i % 2, 'new' FROM generate_series(0, 5) i",
	"UPDATE SHIFTING SET amount = amount + 1 WHERE OWN",
	"DELETE FROM SHIFTING WHERE OWN AND id % 5 = 0",
	"INSERT INTO SHIFTING (id, amount, body) VALUES (NEW, ANY, noise(ANY, 3000))",
}

func (l *load) write(session int) { l.writeOneOf(session, writes) }

func (l *load) writeOneOf(session int, choices []string) {
	l.begin(session)
	l.serial += 100
	l.exec(session, "%s", strings.NewReplacer(
		"OWN", fmt.Sprintf("id %% %d = %d AND id %% 11 = %d", sessions, session, l.random.IntN(11)),
		"NEW", fmt.Sprint(l.serial*sessions+session), "ANY", fmt.Sprint(l.random.IntN(1000)), "SHIFTING", l.shifting,
	).Replace(choices[l.random.IntN(len(choices))]))
}

// define changes a definition, between writes of the same transaction.
func (l *load) define() {
	onShifting := writes[len(writes)-3:]
	l.writeOneOf(0, onShifting)
	l.serial++
	name := fmt.Sprint("n", l.serial)
	kinds := 8
	if l.rewrites {
		kinds = 11
	}
	switch l.random.IntN(kinds) {
	case 0, 1:
		l.exec(0, "ALTER TABLE %s ADD %s text DEFAULT 'was missing'", l.shifting, name)
		l.added = append(l.added, name)
	case 2:
		if len(l.added) > 0 {
			l.exec(0, "ALTER TABLE %s DROP %s", l.shifting, l.added[0])
			l.added = slices.Delete(l.added, 0, 1)
		}
	case 3:
		if len(l.added) > 0 {
			l.exec(0, "ALTER TABLE %s RENAME %s TO %s", l.shifting, l.added[0], name)
			l.added[0] = name
		}
	case 4:
		l.exec(0, "ALTER TABLE %s RENAME TO %s", l.shifting, name)
		l.shifting = "side." + name
	case 5:
		l.exec(0, "ALTER TYPE mood ADD VALUE '%s'; ALTER TYPE pair ADD ATTRIBUTE %[1]s int", name)
	case 6:
		l.exec(0, "CREATE TABLE %s (id int, body text); CALL watch('%[1]s'); INSERT INTO %[1]s VALUES (1, noise(1, 4000)), (2, 'b')", name)
		l.exec(0, "ALTER TABLE %s ADD c int DEFAULT 3; UPDATE %[1]s SET id = id + 1; TRUNCATE %[1]s; INSERT INTO %[1]s VALUES (5)", name)
		l.exec(0, "DELETE FROM %s; DROP TABLE %[1]s", name)
	case 7:
		l.exec(0, "SAVEPOINT d; ALTER TABLE %s DROP amount; ROLLBACK TO d", l.shifting)
	case 8:
		l.exec(0, "ALTER TABLE %s ALTER amount TYPE bigint USING amount + 1", l.shifting)
	case 9:
		l.exec(0, "TRUNCATE parts_0; CLUSTER documents USING documents_pkey")
	case 10:
		l.exec(0, "REINDEX TABLE documents")
	}
	l.writeOneOf(0, onShifting)
	l.commit(0)
}

func (l *load) commit(session int) {
	l.exec(session, "COMMIT")
	l.committed, l.open[session] = append(l.committed, l.open[session]), ""
}

func (l *load) maintain(session int) {
	l.endAll()
	chores := []string{"VACUUM", "CHECKPOINT", "VACUUM (FREEZE, ANALYZE) accounts, documents, pg_class, pg_attribute"}
	if l.rewrites {
		chores = append(chores, "VACUUM FULL documents, pg_class, pg_attribute, pg_type")
	}
	l.exec(session, "%s", chores[l.random.IntN(len(chores))])
}
