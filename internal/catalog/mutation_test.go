package catalog_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
)

var mutations = flag.Int("mutations", 30, "how many times a catalog's file is damaged; any other is damaged three times as often")

const (
	byIndex   = "SET enable_seqscan = off; "
	byKey     = byIndex + "SELECT id, m, late FROM t WHERE id > 10 AND k >= 'k' AND n < 100"
	bySkip    = byIndex + "SELECT id FROM t WHERE n IN (1, 20, 77) OR id IN (5, 500)"
	backward  = byIndex + "SET enable_sort = off; SELECT id, a FROM t ORDER BY k, n DESC LIMIT 800"
	toasted   = "SELECT id, big, l FROM t WHERE id % 200 < 2"
	grouping  = "SELECT id::text, count(*) FROM parts WHERE id + 1 > 0 GROUP BY 1 ORDER BY 1"
	allRows   = "SET pgsift.rows = 'all'; "
	catalogs  = "pg_class pg_attribute pg_type pg_index pg_enum pg_inherits pg_partitioned_table pg_statistic pg_namespace pg_database"
	operators = "pg_operator pg_cast pg_opclass pg_proc pg_class_oid_index"
)

// targets has each list of files, with the queries that read them.
var targets = []struct {
	files    string
	readings []string
}{
	{"t", []string{everything, byKey, allRows + everything}},
	{"toast toast_index", []string{toasted, allRows + toasted}},
	{"t_pkey", []string{bySkip, byIndex + "SELECT id FROM t WHERE id > 5 ORDER BY id DESC"}},
	{"t_k", []string{backward, bySkip, byKey}},
	{"t_j", []string{byIndex + `SELECT id FROM t WHERE j ? 'g'`, byIndex + `SELECT id FROM t WHERE j @> '{"g": 77}'`}},
	{"tagged_tags", []string{byIndex + "SELECT count(*) FROM tagged WHERE tags @> '{1}'", byIndex + "SELECT id FROM tagged WHERE tags @> '{1,7}'"}},
	{"t_n", []string{byIndex + "SELECT id FROM t WHERE n BETWEEN 20 AND 22"}},
	{catalogs + " " + operators, []string{toasted, byKey, grouping}},
}

func TestMutationsWithoutChecksums(t *testing.T) {
	newVictim(t, pgtest.InitDB("--no-data-checksums")).mutate(t, false)
}

// usedNames leads to catalog rows that the readings depend on.
var usedNames = strings.Fields("t_k t_pkey part1 parts late big mood glad int4 _int4 text numeric jsonb int4_ops text_ops int4pl")

// damage changes a file in one of the ways that disks and copies do. It says
// how, and whether a checksum would notice.
func damage(random *rand.Rand, file []byte) (damaged []byte, how string, summed bool) {
	blocks := len(file) / page.Size
	// The newest rows of a catalog are the ones that the readings use.
	block := min(random.IntN(blocks+blocks/2), blocks-1)
	p := file[block*page.Size:][:page.Size]
	switch kind := random.IntN(12); kind {
	case 0:
		clear(p)
		return file, fmt.Sprintf("block %d zeroed", block), false
	case 1:
		return file[:block*page.Size+random.IntN(2)*512], fmt.Sprintf("cut in block %d", block), false
	case 2:
		// A B-tree's links to its siblings are the first two of these words, and GIN's is the third.
		binary.LittleEndian.PutUint32(p[page.Size-16+4*random.IntN(3):], uint32(random.IntN(blocks+1)))
		return file, fmt.Sprintf("a link of block %d", block), true
	case 3:
		copy(p, file[random.IntN(blocks)*page.Size:])
		return file, fmt.Sprintf("block %d replaced", block), true
	case 4:
		makeCycles(random, (*page.Page)(p), block)
		return file, fmt.Sprintf("block %d made to refer to itself", block), true
	default:
		lower, upper := int(binary.LittleEndian.Uint16(p[12:])), int(binary.LittleEndian.Uint16(p[14:]))
		start := upper
		if named := bytes.LastIndex(file, []byte(usedNames[random.IntN(len(usedNames))]+"\x00")); kind > 8 && named >= 0 {
			block, start = named/page.Size, named%page.Size
			p = file[block*page.Size:][:page.Size]
		}
		for range 1 << random.IntN(5) {
			at := min(start+random.IntN(150<<random.IntN(7)), page.Size-1)
			if kind == 5 {
				at = random.IntN(lower + 1)
			}
			p[at] ^= 1 << random.IntN(8)
		}
		return file, fmt.Sprintf("bits of block %d flipped", block), true
	}
}

// makeCycles points a page's items back at it: as the downlinks of an index, or as HOT chains with no end.
func makeCycles(random *rand.Rand, p *page.Page, block int) {
	const nextLineAt, flagsAt, hintsAt, hotUpdated, committedAndUpdated = 16, 19, 21, 0x40, 0x05
	for n := 1; n <= p.Lines(); n++ {
		switch item := p.Item(p.Line(n), 8); {
		case item == nil:
		case len(p.Special()) > 0:
			binary.LittleEndian.PutUint32(item, uint32(block)<<16)
		case len(item) > hintsAt:
			copy(item[4:8], item[:4])
			binary.LittleEndian.PutUint16(item[nextLineAt:], uint16(1+random.IntN(n)))
			item[flagsAt], item[hintsAt] = item[flagsAt]|hotUpdated, committedAndUpdated
		}
	}
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// image is a cluster's files in memory, by name.
type image map[string][]byte

func (v *victim) image(t *testing.T) image {
	t.Helper()
	files, dir := image{}, os.DirFS(v.dir)
	must(t, fs.WalkDir(dir, ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[name], err = fs.ReadFile(dir, name)
		}
		return err
	}))
	return files
}

// nameOf returns the name in an image of a relation's file.
func (v *victim) nameOf(relation string) string {
	return strings.TrimPrefix(v.files[relation], v.dir+"/")
}

// ask opens the image and runs statements, with or without what --salvage does.
func (files image) ask(sql string, salvage bool) (rows []string, losses []error, err error) {
	src, err := source.New(source.InMemory("data", files))
	if err != nil {
		return nil, nil, err
	}
	engine, err := conn.NewEngine(src)
	if err != nil {
		return nil, nil, err
	}
	defer engine.Pool().SetRetain(0)
	if salvage {
		engine.Cluster().Salvage(engine.Losses())
		sql = "SET pgsift.salvage = on; " + sql
	}
	c, err := engine.Connect("postgres")
	if err != nil {
		return nil, nil, err
	}
	// A loop that never looks at this is caught by the test's own timeout.
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	result, err := differential.Query(ctx, c, sql)
	return differential.Lines(result), engine.Losses().List(), err
}

// trial is one query on one damaged file.
type trial struct {
	sql string
	// want is the answer without the damage. certain is set if a checksum covers the damage.
	want                        []string
	certain, salvage, inCatalog bool
}

// fault returns what is wrong with the outcome, or "".
func (c *trial) fault(files image) string {
	before := allocatedBytes()
	rows, losses, err := files.ask(c.sql, c.salvage)
	switch allocated := allocatedBytes() - before; {
	case sqlstate.Is(err, sqlstate.InternalError), sqlstate.Is(err, sqlstate.OutOfMemory), sqlstate.Is(err, sqlstate.QueryCanceled):
		return fmt.Sprintf("%v\n%s", err, sqlstate.From(err).Detail)
	case allocated > 128<<20:
		return fmt.Sprintf("it allocated %d bytes", allocated)
	case c.salvage && !c.inCatalog && source.IsDamage(err):
		return fmt.Sprintf("salvage stopped: %v", err)
	case err != nil || !c.certain || slices.Equal(rows, c.want):
		return ""
	case len(losses) == 0:
		return "it gave wrong rows"
	case strings.Contains(fmt.Sprint(losses), "doubtful") || strings.Contains(fmt.Sprint(losses), "may be wrong"):
		return "" // Such rows are given as they are found.
	case !c.inCatalog && !strings.Contains(c.sql, "LIMIT") && !strings.Contains(c.sql, "count") && !remainsOf(rows, c.want):
		return "it salvaged a row that was never there"
	}
	return ""
}

// remainsOf reports whether rows are some of the whole, in order, with some values lost.
func remainsOf(rows, whole []string) bool {
	for _, row := range rows {
		at := slices.IndexFunc(whole, func(original string) bool {
			return row == original || slices.EqualFunc(strings.Split(row, "\t"), strings.Split(original, "\t"),
				func(got, want string) bool { return got == want || got == `\N` })
		})
		if at < 0 {
			return false
		}
		whole = whole[at+1:]
	}
	return true
}

// mutate damages files at random. Any outcome will do but a hang, a bug's error, a huge
// allocation, wrong rows from damage that a checksum covers, or salvage that gives up on a table.
func (v *victim) mutate(t *testing.T, checksums bool) {
	files := v.image(t)
	for seed, target := range targets {
		random := rand.New(rand.NewPCG(uint64(seed), uint64(*mutations)))
		trials := make([]trial, len(target.readings))
		for i, sql := range target.readings {
			want, _, err := files.ask(sql, false)
			must(t, err)
			trials[i] = trial{sql: sql, want: want, inCatalog: strings.HasPrefix(target.files, "pg_")}
		}
		rounds := 3 * *mutations
		if trials[0].inCatalog {
			rounds = *mutations
		}
		for relation := range strings.FieldsSeq(target.files) {
			name := v.nameOf(relation)
			intact := files[name]
			for round := range rounds {
				damaged, how, summed := damage(random, bytes.Clone(intact))
				c := trials[round%len(trials)]
				files[name], c.certain, c.salvage = damaged, checksums && summed, random.IntN(3) == 0
				if fault := c.fault(files); fault != "" {
					t.Errorf("%s, %s, salvage %t: %s\n%s", relation, how, c.salvage, c.sql, fault)
				}
			}
			files[name] = intact
		}
	}
}
