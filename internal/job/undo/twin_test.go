package undo

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// Rows are divided by their ids, modulo 4. The bad transaction does anything to those of rest 1, and later
// writes to those of rest 2. Both update those of rest 0, in different columns.
const sharedRows, badRows, goodRows = 0, 1, 2

// In a write, OWN is some rows of one rest, NEW is the first of some unused ids of that rest, and ANY is a number.
var (
	firstColumns = []string{
		"UPDATE accounts SET balance = balance + ANY + 1 WHERE OWN",
		"UPDATE accounts SET kind = nullif(kind + 1, 3), doc = noise(ANY, 3000) WHERE OWN",
		"UPDATE orders SET total = total / 3 WHERE OWN",
		"UPDATE parts SET label = label || E'\\t\\\\+' WHERE OWN",
	}
	secondColumns = []string{
		"UPDATE accounts SET note = repeat('é', ANY) WHERE OWN",
		"UPDATE orders SET note = 'ANY' WHERE OWN",
		"UPDATE tickets SET note = 'ANY' WHERE OWN",
		"UPDATE parts SET note = 'ANY' WHERE OWN",
	}
	wholeRows = []string{
		"DELETE FROM accounts WHERE OWN AND id % 3 = 0",
		"DELETE FROM orders WHERE OWN",
		"UPDATE orders SET id = id + NEW * 4 WHERE OWN AND id < 1000",
		"INSERT INTO accounts (id, kind) SELECT NEW + 4 * i, i FROM generate_series(0, 9) i",
		"INSERT INTO accounts (id, note) SELECT id + i * NEW * 4, 'ANY' FROM accounts, generate_series(0, 1) i WHERE OWN AND id < 1000 " +
			"ON CONFLICT (id) DO UPDATE SET note = excluded.note",
		"INSERT INTO orders SELECT id + NEW * 4, id, ANY FROM accounts WHERE OWN AND id < 1000",
		"UPDATE parts SET region = 1 - region WHERE OWN",
		"DELETE FROM parts WHERE OWN",
		"UPDATE events SET what = what || '{\"m\": ANY}' WHERE OWN",
		"DELETE FROM events WHERE OWN",
		"INSERT INTO events SELECT NEW, NULL FROM generate_series(1, 3)",
	}
	anything = slices.Concat(firstColumns, secondColumns, wholeRows, wholeRows)
)

type mix struct {
	*rand.Rand
	unused int
}

func (w *mix) write(rest int, choices []string) string {
	w.unused += 1000
	return strings.NewReplacer(
		"OWN", fmt.Sprintf("id %% 4 = %d AND id %% 5 = %d", rest, w.IntN(5)), "NEW", strconv.Itoa(w.unused+rest), "ANY", strconv.Itoa(w.IntN(900)),
	).Replace(choices[w.IntN(len(choices))]) + ";\n"
}

// badTransaction changes the balance of every shared account, so that any of those can be made a conflict.
func (w *mix) badTransaction(steps int) string {
	sql := "UPDATE accounts SET balance = balance + 1 WHERE id % 4 = 0;\n"
	for range steps {
		step := []string{w.write(badRows, anything), w.write(badRows, anything), w.write(sharedRows, firstColumns)}[w.IntN(3)]
		sql += []string{step, step, "SAVEPOINT s;" + step + "RELEASE s;", "SAVEPOINT s;" + step + "ROLLBACK TO s;"}[w.IntN(4)]
	}
	return sql
}

func TestEqualsATwinWithoutTheBadTransaction(t *testing.T) {
	schema, err := os.ReadFile("testdata/twin.sql")
	must(t, err)
	seeds := 1
	if os.Getenv("PGSIFT_SOAK") != "" {
		seeds = 10
	}
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		for n := range seeds {
			p := startPair(t, major, "")
			p.both(t, string(schema))
			checkTwin(t, p, &mix{Rand: rand.New(rand.NewPCG(uint64(major), uint64(n)))})
			p.server.Stop(t)
		}
	})
}

func checkTwin(t *testing.T, p *pair, w *mix) {
	const steps = 40
	p.backUp(t, "earlier")
	for range steps {
		p.both(t, w.write(badRows+w.IntN(2), anything))
	}
	xid := p.commit(t, w.badTransaction(steps))
	for range steps {
		p.both(t, w.write(goodRows, anything)+w.write(sharedRows, secondColumns))
	}
	var conflicts []string
	for _, id := range w.Perm(100)[:3] {
		p.both(t, fmt.Sprintf("UPDATE accounts SET balance = -1 WHERE id = %d", 4*id+4))
		conflicts = append(conflicts, fmt.Sprintf("(id)=(%d)|changed since: balance", 4*id+4))
	}
	ask(t, p.shop, "VACUUM")
	p.backUp(t, "later")

	damaged, want := contents(t, p.shop, "public"), contents(t, p.twin, "public")
	if damaged == want {
		t.Fatal("the bad transaction did no harm")
	}
	scripts := map[string][2]string{}
	for _, name := range []string{"earlier", "later"} {
		place := p.open(t, name)
		cautious, _ := write(t, place, request{Options: Options{Filter: changes.Filter{XIDs: []uint32{xid}}, OnConflict: Fail}})
		skipping, summary := write(t, place, request{Options: Options{Filter: changes.Filter{XIDs: []uint32{xid}}, OnConflict: Skip}})
		if !summary.IsWhole() {
			t.Fatalf("from the %s backup: %v %v", name, summary.Losses, summary.LeftOut)
		}
		scripts[name] = [2]string{cautious, skipping}
	}
	ask(t, p.twin, "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = 'shop'")
	p.server.Script(t, "postgres", "CREATE DATABASE damaged TEMPLATE shop")
	for name, script := range scripts {
		p.server.Script(t, "postgres", "DROP DATABASE shop WITH (FORCE); CREATE DATABASE shop TEMPLATE damaged")
		shop := p.server.Connect(t, "shop")
		ask(t, shop, "SET client_encoding = UTF8")
		output, isDone := p.run(t, script[0], "--no-align")
		listed := conflictLine.FindAllString(output, -1)
		if isDone || len(listed) != len(conflicts) || slices.ContainsFunc(conflicts, func(c string) bool { return !strings.Contains(output, c) }) {
			t.Errorf("from the %s backup, the conflicts are not %q:\n%s", name, conflicts, output)
		}
		wantSameLines(t, "after the conflicts", contents(t, shop, "public"), damaged)
		for range 2 {
			output, isDone = p.run(t, script[1])
			if !isDone {
				t.Fatalf("from the %s backup:\n%s", name, output)
			}
			wantSameLines(t, "from the "+name+" backup", contents(t, shop, "public"), want)
		}
	}
}
