package undo

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/image"
)

// A file of cases has sections that start with "-- WORD [TEXT]". Each case has a schema of its name.
//
//	case NAME     its statements set both databases up
//	bad           a transaction to undo
//	good          statements for both databases
//	shop, twin    statements for just the one
//	conflict TEXT what a line of the script's list of conflicts has, in order
//	left TEXT     what a line of that which is left out has
//	policy, table, where, fire: the options; fire's text is the role that runs the script
//	stops TEXT    the script must fail with those words, whatever the policy
//	backup        the rows are beyond the reach of a later copy
type section struct{ word, text, sql string }

type testCase struct {
	name     string
	sections []section
	xids     []uint32
}

var sectionStart = regexp.MustCompile(`(?m)^-- (case|bad|good|shop|twin|conflict|left|policy|table|where|fire|stops|backup)\b ?(.*)\n`)

func readCases(t *testing.T, path string) (cases []*testCase) {
	file, err := os.ReadFile(path)
	must(t, err)
	bodies := sectionStart.Split(string(file), -1)[1:]
	for i, match := range sectionStart.FindAllStringSubmatch(string(file), -1) {
		if match[1] == "case" {
			cases = append(cases, &testCase{name: match[2]})
		}
		c := cases[len(cases)-1]
		c.sections = append(c.sections, section{match[1], match[2], bodies[i]})
	}
	return cases
}

func (c *testCase) texts(word string) (texts []string) {
	for _, s := range c.sections {
		if s.word == word {
			texts = append(texts, s.text)
		}
	}
	return texts
}

func (c *testCase) play(t *testing.T, p *pair) {
	p.both(t, "SET search_path = "+c.name+", public")
	for _, s := range c.sections {
		switch s.word {
		case "bad":
			c.xids = append(c.xids, p.commit(t, s.sql))
		case "good":
			p.both(t, s.sql)
		case "shop":
			ask(t, p.shop, s.sql)
		case "twin":
			ask(t, p.twin, s.sql)
		}
	}
}

func (c *testCase) request(policy Policy) request {
	r := request{Options{Filter: changes.Filter{XIDs: c.xids}, OnConflict: policy, FireTriggers: len(c.texts("fire")) > 0}, strings.Join(c.texts("where"), "")}
	for _, name := range c.texts("table") {
		r.Filter.Tables = append(r.Filter.Tables, changes.Name{Table: name})
	}
	return r
}

// wantLines checks that each line has its text, and that there are no others.
func wantLines(t *testing.T, what string, lines, texts []string) {
	t.Helper()
	if !slices.EqualFunc(lines, texts, strings.Contains) {
		t.Errorf("%s:\n%s\nwant:\n%s", what, strings.Join(lines, "\n"), strings.Join(texts, "\n"))
	}
}

var (
	conflictLine = regexp.MustCompile(`(?m)^\w+\..*\|.*\|.*$`)
	// The WAL has a sequence some values ahead of its file.
	sequenceValue = regexp.MustCompile(`(?m)^.*(setval|last_value).*$`)
)

func (c *testCase) check(t *testing.T, p *pair, earlier, later *image.Place) {
	policy := Policy(append(c.texts("policy"), string(Fail))[0])
	args := []string{"--no-align", "-c", "SET search_path = " + c.name + ", public", "-f", "-"}
	if role := strings.Join(c.texts("fire"), ""); role != "" {
		args = append(args, "-U", role)
	}
	start := contents(t, p.shop, c.name)
	script, summary := write(t, earlier, c.request(policy))
	wantLines(t, "left out", summary.LeftOut, c.texts("left"))
	if len(summary.Losses) > 0 {
		t.Errorf("losses: %v", summary.Losses)
	}
	if len(c.texts("backup")) == 0 {
		other, _ := write(t, later, c.request(policy))
		wantSameLines(t, "the script from a later copy", sequenceValue.ReplaceAllString(other, ""), sequenceValue.ReplaceAllString(script, ""))
	}
	conflicts, stops := c.texts("conflict"), c.texts("stops")
	if len(conflicts) > 0 {
		cautious := script
		if len(stops) == 0 {
			cautious, _ = write(t, earlier, c.request(Fail))
		}
		output, isDone := p.run(t, cautious, args...)
		if isDone || !strings.Contains(output, "nothing was changed") || !strings.Contains(output, strings.Join(stops, "")) {
			t.Errorf("the script did not stop for its conflicts:\n%s", output)
		}
		wantLines(t, "conflicts", conflictLine.FindAllString(output, -1), conflicts)
		wantSameLines(t, "after a script that stopped", contents(t, p.shop, c.name), start)
	}
	if len(stops) > 0 {
		return
	}
	want := contents(t, p.twin, c.name)
	for _, run := range []string{"the first run", "the second run"} {
		// The twin has later writes that the first run could not know of, which the second may take for conflicts.
		if output, isDone := p.run(t, script, args...); !isDone && (run == "the first run" || !strings.Contains(output, "nothing was changed")) {
			t.Fatalf("%s failed:\n%s", run, output)
		}
		wantSameLines(t, "after "+run, contents(t, p.shop, c.name), want)
	}
}

func definitions(t *testing.T, p *pair, database string) string {
	dump, err := p.server.Command(t, "pg_dump", "--schema-only", "-d", database).Output()
	must(t, err)
	// A restored column is its table's last, and pg_dump makes up a key for each run.
	return regexp.MustCompile(`(?m),$|^\\(un)?restrict .*$`).ReplaceAllString(string(dump), "")
}

func runCases(t *testing.T, p *pair, cases []*testCase) {
	for _, c := range cases {
		p.both(t, "CREATE SCHEMA "+c.name+"; SET search_path = "+c.name+", public;\n"+c.sections[0].sql)
	}
	p.backUp(t, "earlier")
	for _, c := range cases {
		c.play(t, p)
	}
	p.backUp(t, "later")
	earlier, later := p.open(t, "earlier"), p.open(t, "later")
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { c.check(t, p, earlier, later) })
	}
	wantSameLines(t, "the schemas", definitions(t, p, "shop"), definitions(t, p, "twin"))

	// A script that is written once the WAL has the undo in it must do no harm either.
	again := p.open(t, "earlier")
	for _, c := range cases {
		if len(c.texts("conflict")) > 0 || !strings.HasPrefix(c.name, "keyless") && len(c.texts("backup")) == 0 {
			continue
		}
		script, _ := write(t, again, c.request(Skip))
		output, _ := p.run(t, script)
		wantSameLines(t, c.name+", written again ("+output+")", contents(t, p.shop, c.name), contents(t, p.twin, c.name))
	}
}

func TestCases(t *testing.T) {
	pgtest.EachMajor(t, func(t *testing.T, major int) {
		cases := readCases(t, "testdata/schema.sql")
		// Nothing in how rows are undone depends on the version, and the twin test reads each one's.
		if major == pgtest.DefaultMajor || os.Getenv("PGSIFT_SOAK") != "" {
			cases = append(cases, readCases(t, "testdata/rows.sql")...)
		}
		runCases(t, startPair(t, major, ""), cases)
	})
}

func TestAnotherEncoding(t *testing.T) {
	runCases(t, startPair(t, pgtest.DefaultMajor, "TEMPLATE template0 ENCODING 'EUC_JP'"), readCases(t, "testdata/encoding.sql"))
}
