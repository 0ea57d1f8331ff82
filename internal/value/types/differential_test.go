package types_test

import (
	"cmp"
	"context"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const randomValues = 40

// sample is a type's section of a file of samples. It starts with "== type", and has a literal on each line.
// After "! " the literal is not valid. After "? " only PostgreSQL reads it. A line after "17: " holds from that release on.
type sample struct {
	typeName, table string
	valid, invalid  []string
	serverOnly      bool
}

var (
	lineMarks = regexp.MustCompile(`^(?:(\d\d): )?([!?] )?(.*)`)
	notAWord  = regexp.MustCompile(`\W+`)
)

func readSamples(t *testing.T, path string, major int) (all []*sample) {
	generators := source{rand.New(rand.NewPCG(uint64(major), 6))}.generators()
	for _, section := range strings.Split("\n"+strings.TrimSuffix(differential.ReadFile(t, path), "\n"), "\n== ")[1:] {
		lines := strings.Split(section, "\n")
		s := &sample{typeName: lines[0], table: "of_" + notAWord.ReplaceAllString(lines[0], "_")}
		for _, line := range lines[1:] {
			switch mark := lineMarks.FindStringSubmatch(line); {
			case mark[1] > strconv.Itoa(major):
			case mark[2] == "! ":
				s.invalid = append(s.invalid, mark[3])
			default:
				s.valid, s.serverOnly = append(s.valid, mark[3]), s.serverOnly || mark[2] == "? "
			}
		}
		for i := 0; i < randomValues && generators[s.typeName] != nil; i++ {
			s.valid = append(s.valid, generators[s.typeName]())
		}
		all = append(all, s)
	}
	return all
}

func (s *sample) literal(text string) string {
	return "'" + strings.ReplaceAll(text, "'", "''") + "'::" + s.typeName
}

// script makes a table of the values, each also inside an array and a record, with a B-tree if the type has an order.
func (s *sample) script() string {
	var rows []string
	for i, text := range s.valid {
		rows = append(rows, fmt.Sprintf("(%d, %s)", i, s.literal(text)))
	}
	return strings.NewReplacer("TABLE", s.table, "TYPE", s.typeName, "ROWS", strings.Join(rows, ",")).Replace(`
		create type TABLE_holder as (pad bool, v TYPE, after int2);
		create table TABLE (id int, v TYPE, list TYPE[], held TABLE_holder);
		insert into TABLE values ROWS, (-1, null);
		update TABLE set held = row(true, v, id), list = array_fill(v, array[2, 1], array[-1, 5]);
		update TABLE set list[0][5] = null where id % 2 = 0;
		do $$ begin create index on TABLE (v); exception when undefined_object then null; end $$;`)
}

func build(t *testing.T, setup, samplesPath string, major int, options ...pgtest.Option) (*differential.Pair, []*sample) {
	samples := readSamples(t, samplesPath, major)
	for _, s := range samples {
		setup += s.script()
	}
	pair := differential.Build(t, setup, append(options, pgtest.Major(major))...).Connect(t, "postgres")
	pair.Run(t, "set enable_seqscan = off")
	return pair, samples
}

// Those between 14 and 18 are like one or the other.
func TestTypesAgainstServer(t *testing.T) {
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	for major, locale := range map[int]string{14: "C", pgtest.DefaultMajor: "en_US.UTF-8"} {
		t.Run(strconv.Itoa(major), func(t *testing.T) {
			t.Parallel()
			pair, samples := build(t, differential.ReadFile(t, "testdata/setup.sql"), "testdata/samples.txt", major, pgtest.Locale(locale))
			checkSamples(t, pair, samples)
			pair.CheckFile(t, "testdata/queries.sql")
			checkSettings(t, pair)
			checkIndexUse(t, pair)
		})
	}
}

// mendedLater matches the samples that the old servers at hand get wrong, and later minor releases do not.
var mendedLater = regexp.MustCompile(`NaN.*::box|infinity.*::daterange|!.*<.*::tsquery|\d{15}.*::money|:\d\d:\d\d.*[+-]\d+:\d+:\d+.*::timetz|-00:30.*::timetz`)

// The other releases get the types and the samples that they have.
func TestTypesOfOtherReleases(t *testing.T) {
	pgtest.AllMajors(t, func(t *testing.T, major int) {
		if major >= pgtest.FullMajor && major <= pgtest.DefaultMajor {
			return
		}
		server := pgtest.Start(t, pgtest.Major(major))
		c := server.Connect(t, "postgres")
		fails := func(sql string) bool {
			_, err := c.Query(sql)
			return err != nil
		}
		setup := strings.ReplaceAll(differential.ReadFile(t, "testdata/setup.sql"), "function = ", "procedure = ")
		for statement := range strings.SplitSeq(setup, ";\n") {
			fails(statement)
		}
		samples := slices.DeleteFunc(readSamples(t, "testdata/samples.txt", major), func(s *sample) bool {
			s.valid = slices.DeleteFunc(s.valid, func(text string) bool {
				return mendedLater.MatchString(s.literal(text)) || fails("select "+s.literal(text))
			})
			s.invalid = nil
			return len(s.valid) == 0 || major == pgtest.EmbeddedMajor && strings.HasPrefix(s.typeName, "citext") || fails(s.script())
		})
		if len(samples) < 65 {
			t.Fatalf("the server has only %d of the types", len(samples))
		}
		pair := differential.Open(t, server.Stop(t)).Connect(t, "postgres")
		pair.Run(t, "set enable_seqscan = off")
		checkSamples(t, pair, samples)
		pair.CheckFile(t, "testdata/queries.sql")
	})
}

func TestExtensionsAgainstServer(t *testing.T) {
	t.Parallel()
	pair, samples := build(t, "create extension vector; create extension postgis;"+differential.ReadFile(t, "testdata/embeddings.sql"), "testdata/extensions.txt", pgtest.DefaultMajor, pgtest.Extensions(t))
	checkSamples(t, pair, samples)
	pair.Check(t, "select vector_dims(v), '[1,2]'::vector::vector(2) from of_vector")
	pair.CheckFails(t, "select v::vector(2) from of_vector")
	pair.CheckFile(t, "testdata/embeddings.queries")
	pair.CheckRefused(t, "select v from of_geometry group by v")
}

// checkIndexUse makes sure that the samples' searches went through their B-trees, and that no other order's did.
func checkIndexUse(t *testing.T, pair *differential.Pair) {
	for query, want := range map[string]bool{
		"of_citext where v = 'a'": true, "of_ltree where v > 'a'": true, "of_cidr where v = '10/8'": true,
		"of_pair where v = '(1,a)'::pair": true, "of_numrange where v < '[1,2]'": true, "images where v = '(1,x)'::pair": false,
	} {
		if plan := strings.Join(pair.Run(t, "explain select * from "+query), "\n"); strings.Contains(plan, "Index") != want {
			t.Errorf("%s has the plan\n%s", query, plan)
		}
	}
}

func checkSettings(t *testing.T, pair *differential.Pair) {
	pair.Run(t, "set pgsift.unknown_types = bytes")
	if got := pair.Run(t, "select s, segs from unusual where id = 1")[0]; !strings.HasPrefix(got, `\\x0000803f00000040`) {
		t.Errorf("the bytes of the segment 1 .. 2 are %s", got)
	}
	pair.Run(t, "set lc_monetary = 'de_DE.UTF-8'")
	pair.CheckRefused(t, "select m from unusual")
}

func checkSamples(t *testing.T, pair *differential.Pair, samples []*sample) {
	for _, s := range samples {
		t.Run(s.table, func(t *testing.T) {
			pair.Check(t, "select * from "+s.table)
			pair.Check(t, "select format_type(atttypid, atttypmod) from pg_attribute where attnum > 1 and attrelid = '"+s.table+"'::regclass")
			if pair.Major >= 13 || !strings.HasPrefix(s.typeName, "l") {
				s.checkBinary(t, pair)
			}
			if !s.serverOnly {
				s.checkInput(t, pair)
			}
			if pair.Expect("select v from "+s.table+" order by v").Err() == nil && !unordered[s.typeName] {
				s.checkOrder(t, pair)
			}
		})
	}
}

// unordered has the types that PostgreSQL can sort, and pgsift refuses to.
var unordered = map[string]bool{"sparsevec": true, "geometry": true, "geometry(PointZ,4326)": true, "geography": true}

func (s *sample) checkInput(t *testing.T, pair *differential.Pair) {
	var literals []string
	for _, text := range s.valid {
		literals = append(literals, s.literal(text))
	}
	pair.Check(t, "select "+strings.Join(literals, ", "))
	for _, text := range s.invalid {
		pair.CheckFails(t, "select "+s.literal(text))
	}
	// A name that is printed for an overloaded object does not read back, nor does every jsonpath.
	if !strings.HasPrefix(s.typeName, "reg") && s.typeName != "jsonpath" {
		pair.Check(t, fmt.Sprintf("select list::text::%s[], held::text::%s_holder from %[2]s", s.typeName, s.table))
	}
}

func (s *sample) checkOrder(t *testing.T, pair *differential.Pair) {
	queries := []string{
		"select id from TABLE order by v, id", "select id from TABLE order by list desc, id", "select id from TABLE order by held, id",
		"select min(id), count(*) from TABLE group by v order by 1", "select a.id, b.id from TABLE a join TABLE b on a.v = b.v order by 1, 2",
	}
	// hstore spells its inequalities in its own way.
	if s.typeName != "hstore" {
		queries = append(queries, "select a.v < b.v, a.v <= b.v, a.v <> b.v, a.v >= b.v, a.v > b.v from TABLE a, TABLE b where b.id < 9 order by a.id, b.id")
	}
	for i := 0; i < len(s.valid) && !s.serverOnly; i += 1 + len(s.valid)/4 {
		queries = append(queries, "select id from TABLE where v = "+s.literal(s.valid[i])+" order by id")
		if s.typeName != "hstore" {
			queries = append(queries, "select id from TABLE where v > "+s.literal(s.valid[i])+" order by id")
		}
	}
	for _, sql := range queries {
		pair.Check(t, strings.ReplaceAll(sql, "TABLE", s.table))
	}
}

// binarySink keeps one column in binary form, and checks that this is received as the same value.
type binarySink struct {
	differential.Recorder
	t     *testing.T
	typ   *types.Type
	style *types.Style
	sent  []string
}

func (s *binarySink) Begin(columns []conn.Column, style *types.Style) error {
	s.typ, s.style = columns[0].Type, style
	return nil
}

func (s *binarySink) Rows(b *batch.Batch) error {
	send, sendErr := s.typ.Sender(s.style)
	printer, printErr := s.typ.Printer(s.style)
	if err := cmp.Or(sendErr, printErr); err != nil {
		return err
	}
	for _, row := range b.Rows {
		value := b.Columns[0].Datum(row)
		sent, err := send(nil, value)
		if err != nil {
			return err
		}
		s.sent = append(s.sent, hex.EncodeToString(sent))
		received, err := s.typ.Receive(sent, types.NoModifier, s.style)
		// PostgreSQL writes some jsonpaths in a way that it cannot read either.
		if sqlstate.Is(err, sqlstate.FeatureNotSupported) || sqlstate.Is(err, sqlstate.SyntaxError) {
			continue
		}
		want, _ := printer(nil, value)
		if err != nil {
			s.t.Errorf("%s is not received: %v", want, err)
		} else if got, _ := printer(nil, received); !slices.Equal(got, want) {
			s.t.Errorf("%s is received as %s", want, got)
		}
	}
	return nil
}

func (s *sample) checkBinary(t *testing.T, pair *differential.Pair) {
	if s.typeName != "aclitem" {
		checkBinary(t, pair, "record_send", "held", s.table)
		checkBinary(t, pair, "array_send", "list", s.table)
	}
}

func checkBinary(t *testing.T, pair *differential.Pair, sendFunction, column, table string) {
	from := " from " + table + " where id >= 0 order by id"
	want, err := pair.Theirs.Query("select encode(" + sendFunction + "(" + column + "), 'hex')" + from)
	sink := &binarySink{t: t}
	if err = cmp.Or(err, pair.Ours.Exec(context.Background(), "select "+column+from, sink)); err != nil {
		t.Fatal(err)
	}
	if lines := differential.Lines(want); !slices.Equal(sink.sent, lines) {
		t.Errorf("%s is sent as %.600q,\n  want %.600q", column, sink.sent, lines)
	}
}
