// Package writeload is a seeded load for tests of WAL replay. A round of it writes
// every kind of heap, B-tree, GIN, BRIN and sequence record.
package writeload

import (
	_ "embed" // for the SQL
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

var (
	//go:embed schema.sql
	schema string
	//go:embed round.sql
	round string
)

// Tables are those that exist between any two steps. One more, fleeting, is unlogged.
var Tables = []string{
	"accounts", "tall", "repeats", "triples", "tagged", "crowd", "readings", "parts", "loaded", "rewritten", "journal", "hashed", "raced",
}

// Probes are queries that each index can answer, by the index's name.
var Probes = map[string]string{
	"accounts_pkey":  "SELECT id, balance FROM accounts WHERE id > 0 ORDER BY id",
	"accounts_kind":  "SELECT kind FROM accounts WHERE kind >= 0 ORDER BY kind",
	"tall_key":       "SELECT key FROM tall WHERE key > '0' ORDER BY key DESC",
	"repeats_kind":   "SELECT id, kind FROM repeats WHERE kind >= 0 ORDER BY 1, 2",
	"triples_key":    "SELECT pass, key FROM triples WHERE key > '0' ORDER BY 1, 2",
	"tagged_pending": "SELECT id FROM tagged WHERE pending && '{7, 100, 800}' ORDER BY 1",
	"tagged_words":   "SELECT id FROM tagged WHERE words @> '{all}' ORDER BY 1",
	"crowd_tags":     "SELECT count(*), sum(id) FROM crowd WHERE tags @> '{1}'",
	"readings_label": "SELECT id, label FROM readings WHERE label > 'n' ORDER BY 1, 2",
	"loaded_pkey":    "SELECT id FROM loaded WHERE id > 250 ORDER BY id",
}

// Step is what the session sends at once.
type Step struct {
	SQL string
	// Bulk says that it writes tens of thousands of records.
	Bulk bool
}

// Load is the load on one database.
type Load struct {
	server  *pgtest.Server
	session *pgtest.Conn
	rounds  int
}

// Start makes the load's tables. The server must allow prepared transactions.
func Start(t testing.TB, server *pgtest.Server, database string, seed int) *Load {
	t.Helper()
	l := &Load{server: server, session: server.Connect(t, database)}
	l.Do(t, Step{SQL: fmt.Sprintf("SELECT setseed(sin(%d)); %s", seed, schema)})
	return l
}

var versionMark = regexp.MustCompile(`^(\d\d): `)

// Round returns the steps of the next round, which ends with a transaction prepared.
func (l *Load) Round() []Step {
	var steps []Step
	l.rounds++
	if l.rounds > 1 {
		steps = append(steps, Step{SQL: "COMMIT PREPARED 'lasting'"})
	}
	text := strings.NewReplacer(":round", strconv.Itoa(l.rounds), ":scratch", l.server.Scratch(), "\n  ", " ").Replace(round)
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		var step Step
		if since := versionMark.FindStringSubmatch(line); since != nil {
			if since[1] > strconv.Itoa(l.server.Major()) {
				continue
			}
			line = line[len(since[0]):]
		}
		step.SQL, step.Bulk = strings.CutPrefix(line, "bulk: ")
		steps = append(steps, step)
	}
	return steps
}

// Do runs steps in order, and fails the test at the first error.
func (l *Load) Do(t testing.TB, steps ...Step) {
	t.Helper()
	for _, step := range steps {
		if _, err := l.session.Query(step.SQL); err != nil {
			t.Fatalf("%s: %v", step.SQL, err)
		}
	}
}
