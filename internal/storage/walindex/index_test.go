package walindex

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/slru"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/datadir"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
	"github.com/pgsift/pgsift/internal/value/spill"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type pageID struct {
	forkID
	block uint32
}

// model is what one plain reading of the WAL finds.
type model struct {
	starts, ends []walrecord.LSN
	xids         []uint32
	pages        map[pageID][]walrecord.LSN
	endings      []End
	gaps         []wal.Gap
	end          wal.End
}

func readModel(t *testing.T, log *wal.Log) *model {
	m := &model{pages: map[pageID][]walrecord.LSN{}}
	var err error
	m.end, err = log.WalkFrom(0, func(r *walrecord.Record) error {
		m.starts, m.ends, m.xids = append(m.starts, r.Start), append(m.ends, r.End), append(m.xids, r.XID)
		for _, b := range r.Blocks {
			if id := (pageID{forkID{b.File, b.Fork}, b.Number}); b.Fork == walrecord.MainFork {
				m.pages[id] = append(m.pages[id], r.Start)
			}
		}
		if !r.Kind.EndsTransaction() {
			return nil
		}
		end, err := r.TransactionEnd()
		m.endings = append(m.endings, End{end, r.Start, r.End, r.Kind == walrecord.CommitPrepared || r.Kind == walrecord.AbortPrepared})
		return err
	}, func(gap wal.Gap) { m.gaps = append(m.gaps, gap) })
	must(t, err)
	return m
}

func openIndex(t *testing.T, cluster *control.File, files map[string][]byte) (*Index, *model) {
	log, err := wal.Open(source.InMemory("copy", files), cluster, nil)
	must(t, err)
	log, err = log.Newest(1, 0)
	must(t, err)
	arena := spill.NewFolder(t.TempDir()).NewArena(1 << 30)
	store := NewStore(log, Options{Arena: arena})
	t.Cleanup(func() {
		must(t, store.Close())
		must(t, arena.Close())
	})
	x, err := store.All(func(*Index, walrecord.LSN) (bool, error) { return false, nil })
	must(t, err)
	return x, readModel(t, log)
}

func wantEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.300s, want %.300s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

func within(positions []walrecord.LSN, from, to walrecord.LSN) (kept []walrecord.LSN) {
	for _, at := range positions {
		if from <= at && at < to {
			kept = append(kept, at)
		}
	}
	return kept
}

func (m *model) checkRange(t *testing.T, x *Index, from, to walrecord.LSN) {
	what := fmt.Sprintf("from %s to %s, ", from, to)
	var starts []walrecord.LSN
	must(t, x.Walk(from, to, func(r *walrecord.Record) error { starts = append(starts, r.Start); return nil }))
	wantEqual(t, what+"the records", starts, within(m.starts, from, to))

	touched := map[forkID][]uint32{}
	for id, all := range m.pages {
		var changes []walrecord.LSN
		for c := range x.Fork(id.file, id.fork).Changes(id.block, from, to) {
			changes = append(changes, c.At)
		}
		wantEqual(t, what+"a page's changes", changes, within(all, from, to))
		if len(changes) > 0 {
			touched[id.forkID] = append(touched[id.forkID], id.block)
		}
	}
	files := x.Files(from, to)
	for id, blocks := range touched {
		slices.Sort(blocks)
		wantEqual(t, what+"the blocks", slices.Collect(x.Fork(id.file, id.fork).Blocks(from, to)), blocks)
		wantEqual(t, what+"the reach", x.Fork(id.file, id.fork).Reach(from, to), slices.Max(blocks)+1)
		wantEqual(t, what+"a file is listed", slices.Contains(files, id.file), true)
	}

	var endings []End
	got, want := map[uint32]uint64{}, map[uint32]uint64{}
	for _, e := range m.endings {
		if from > e.Start || e.Start >= to {
			continue
		}
		endings = append(endings, e)
		for _, xid := range append(slices.Clone(e.Subtransactions), e.XID) {
			one := OutcomeOf(xid, map[bool]slru.Status{true: slru.Committed, false: slru.Aborted}[e.Committed])
			want[one.First] |= one.Bits
		}
	}
	for outcomes := range x.Outcomes(from, to) {
		got[outcomes.First] |= outcomes.Bits
	}
	wantEqual(t, what+"the ends", slices.Collect(x.Ends(from, to)), endings)
	wantEqual(t, what+"the outcomes", got, want)

	if i, _ := slices.BinarySearch(m.ends, from); i < len(m.ends) {
		end, err := x.EndReaching(from)
		must(t, err)
		wantEqual(t, what+"the first end", end, m.ends[i])
	}
}

func (m *model) checkTransaction(t *testing.T, x *Index, e End) {
	xids := append(slices.Clone(e.Subtransactions), e.XID)
	found, _ := x.EndOf(xids[0])
	wantEqual(t, "the end", found, e)
	var got, want []walrecord.LSN
	from, to := x.Extent(xids...)
	must(t, x.Walk(from, to, func(r *walrecord.Record) error {
		if slices.Contains(xids, r.XID) {
			got = append(got, r.Start)
		}
		return nil
	}))
	for i, xid := range m.xids {
		if slices.Contains(xids, xid) {
			want = append(want, m.starts[i])
		}
	}
	wantEqual(t, fmt.Sprint("the records of ", e.XID), got, want)
}

func (m *model) check(t *testing.T, x *Index, random *rand.Rand) {
	wantEqual(t, "the gaps", x.Gaps, m.gaps)
	wantEqual(t, "the end", x.End, m.end)
	m.checkRange(t, x, 0, Forever)
	from := x.From + walrecord.LSN(random.Uint64N(uint64(x.To-x.From)))
	m.checkRange(t, x, from, from+walrecord.LSN(random.Uint64N(3<<20)))
	m.checkRange(t, x, m.starts[random.IntN(len(m.starts))], m.ends[random.IntN(len(m.ends))])
	for range 10 {
		m.checkTransaction(t, x, m.endings[random.IntN(len(m.endings))])
	}
}

func gzipped(t *testing.T, data []byte) []byte {
	var packed bytes.Buffer
	writer, err := gzip.NewWriterLevel(&packed, gzip.HuffmanOnly)
	must(t, err)
	_, err = writer.Write(data)
	must(t, err)
	must(t, writer.Close())
	return packed.Bytes()
}

// mistreat does to a segment one of the things that archives do.
func mistreat(t *testing.T, files map[string][]byte, name string, random *rand.Rand) {
	sound := files[name]
	if sound == nil {
		return
	}
	changed, at := bytes.Clone(sound), random.IntN(len(sound))
	switch random.IntN(6) {
	case 0:
		delete(files, name)
	case 1:
		changed[at] ^= 1
		files[name] = changed
	case 2:
		files[name] = sound[:at+1]
	case 3:
		delete(files, name)
		files[name+".gz"] = gzipped(t, sound)
	case 4:
		// Neither copy is whole, but between them they have every record.
		changed[at] ^= 1
		files[name+".partial"], files[name] = bytes.Clone(sound), changed
		clear(files[name+".partial"][min(at+100_000, len(sound)):])
	case 5:
		clear(changed[at:])
		files[name], files[name+".gz"] = changed, gzipped(t, sound)
	}
}

// The parts are built apart and out of order, and must come to what one reader finds, whatever is wrong with the files.
func TestIndexEqualsOneReading(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	load := writeload.Start(t, server, "postgres", 1)
	load.Do(t, load.Round()...)
	server.Script(t, "postgres", `SELECT pg_switch_wal(); SELECT pg_logical_emit_message(true, 'long', repeat('x', 2500000));
		CREATE TABLE wide AS SELECT n, repeat('x', 500) FROM generate_series(1, 6000) n; SELECT pg_switch_wal()`)
	dir := server.Stop(t)
	cluster, err := source.ReadControl(datadir.Folder(dir))
	must(t, err)
	paths, err := filepath.Glob(filepath.Join(dir, "pg_wal", "0*"))
	must(t, err)
	sound := map[string][]byte{}
	for _, path := range paths {
		sound["pg_wal/"+filepath.Base(path)], err = os.ReadFile(path)
		must(t, err)
	}
	seeds := uint64(6)
	if os.Getenv("PGSIFT_SOAK") != "" {
		seeds = 300
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random, files, names := rand.New(rand.NewPCG(seed, 0)), maps.Clone(sound), slices.Sorted(maps.Keys(sound))
			for range min(seed, 4) {
				mistreat(t, files, names[random.IntN(len(names))], random)
			}
			x, m := openIndex(t, cluster, files)
			m.check(t, x, random)
		})
	}
}

func TestSortByBlock(t *testing.T) {
	random, b := rand.New(rand.NewPCG(1, 2)), newBuilder()
	for _, blocks := range []uint64{1, 2000, 2049, 5_000_000, 1 << 31} {
		changes := make([]uint64, 1000)
		for i := range changes {
			changes[i] = (1<<30+random.Uint64N(blocks))<<32 | uint64(i)
		}
		want := slices.Sorted(slices.Values(changes))
		wantEqual(t, fmt.Sprint(blocks, " blocks"), b.sortByBlock(changes), want)
	}
}

// A part's sections are exactly the bytes after its header.
func FuzzDecodePart(f *testing.F) {
	b := newBuilder()
	b.reset()
	b.note(b.fork(walrecord.File{Number: 1}, walrecord.MainFork), 7, 40, replaces, 0)
	f.Add(b.encode())
	f.Fuzz(func(t *testing.T, data []byte) {
		if p := decodePart(data); p != nil && !bytes.Equal(bytes.Join(p.sections[:], nil), data[headerSize:]) {
			t.Error("the sections are not the part's bytes")
		}
	})
}
