package tuplesort

import (
	"context"
	"math"
	"sort"

	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

const (
	// maxChunkBytes of rows are stored at a time, so that a batch of wide rows cannot overrun WorkMem.
	maxChunkBytes = 128 << 10
	// rowOverhead is a row's entry, and its place in the sort's scratch space.
	rowOverhead = 2 * entryBytes
	// maxEntries keeps the radix sort's counters within 32 bits.
	maxEntries = math.MaxInt32 - batch.Capacity
)

// participant gathers and sorts one goroutine's share of the input.
type participant struct {
	*order
	// bound is how many of the first rows can reach the output, or be skipped on the way.
	bound   int64
	workMem int64
	temp    *spill.Folder

	mem, rowMem *memctx.Context
	entries     []entry
	rowBytes    int64
	// hasTies is set if the entries are in the order of their prefixes alone.
	hasTies bool
	topN

	// runs are in order of arrival. New ones go to the last of files.
	runs  []spill.Run
	files []*spill.File

	// prefixes and bounds describe the batch being added.
	prefixes []uint64
	bounds   []int

	// compared covers the copies that a locale makes of rows of up to longestRow bytes.
	compared   memctx.Charge
	longestRow int
}

func newParticipant(mem *memctx.Context, o *order, bound, workMem int64, temp *spill.Folder) *participant {
	p := &participant{order: o, bound: bound, workMem: workMem, temp: temp, mem: mem.NewChild("sort keys", memctx.General)}
	kind := memctx.Bump
	if p.prunes() {
		kind = memctx.Generation
	}
	p.rowMem = p.mem.NewChild("sort rows", kind)
	return p
}

func (p *participant) add(ctx context.Context, b *batch.Batch) (err error) {
	if p.bound == 0 || len(b.Rows) == 0 {
		return nil
	}
	if p.prefixes, err = memctx.Extend(p.mem, p.prefixes, len(b.Rows)); err != nil {
		return err
	}
	if p.bounds, err = memctx.Extend(p.mem, p.bounds, len(b.Rows)+1); err != nil {
		return err
	}
	rows, prefixes := b.Rows, p.prefixes
	p.keys[0].fillPrefixes(prefixes, b.Columns[p.keys[0].column], rows)
	if p.cutoff.row != 0 {
		if rows, err = p.beforeCutoff(b); err != nil {
			return err
		}
	}
	bounds, err := p.codec.Layout(p.bounds, b.Columns, rows)
	chunkBytes := int(min(p.workMem/8, maxChunkBytes))
	for err == nil && len(rows) > 0 {
		n := max(sort.SearchInts(bounds, bounds[0]+chunkBytes+1)-1, 1)
		if err = p.store(b.Columns, rows[:n], prefixes, bounds); err == nil && (p.full() || p.pruneDue()) {
			err = p.makeRoom(ctx)
		}
		rows, prefixes, bounds = rows[n:], prefixes[n:], bounds[n:]
	}
	return err
}

// chargeComparing takes the size of a chunk. A long row has one to itself.
func (p *participant) chargeComparing(chunkBytes int) (err error) {
	const copies = 5
	if p.usesLocale && chunkBytes > max(p.longestRow, maxChunkBytes) {
		p.compared.Release()
		p.longestRow = chunkBytes + chunkBytes/8
		p.compared, err = p.mem.Pool().Charge(copies * p.longestRow)
	}
	return err
}

// store encodes rows into one chunk, and gives each an entry.
func (p *participant) store(columns []*batch.Vector, rows batch.Rows, prefixes []uint64, bounds []int) error {
	if err := p.chargeComparing(bounds[len(rows)] - bounds[0]); err != nil {
		return err
	}
	held := len(p.entries)
	if held+len(rows) > cap(p.entries) {
		grown, err := makeEntries(p.mem, max(held+len(rows), 2*cap(p.entries)))
		if err != nil {
			return err
		}
		copy(grown, p.entries)
		freeEntries(p.mem, p.entries)
		p.entries = grown[:held]
	}
	chunk, err := p.newChunk(bounds[len(rows)] - bounds[0])
	if err != nil {
		return err
	}
	p.codec.Encode(chunk, bounds, columns, rows)
	p.entries = p.entries[:held+len(rows)]
	added, origin := p.entries[held:], addressOf(chunk)-address(bounds[0])
	prefixes, bounds = prefixes[:len(added)], bounds[:len(added)]
	for i := range added {
		added[i] = entry{prefixes[i], origin + address(bounds[i])}
	}
	return nil
}

func (p *participant) newChunk(size int) ([]byte, error) {
	chunk, err := p.rowMem.Alloc(size)
	if err == nil && p.prunes() {
		p.chunks = append(p.chunks, chunk)
	}
	p.rowBytes += int64(size)
	return chunk, err
}

func (p *participant) full() bool {
	overhead := rowOverhead
	if p.usesLocale {
		overhead += guessOverhead
	}
	return p.rowBytes+int64(len(p.entries)*overhead) > p.workMem || len(p.entries) > maxEntries
}

// makeRoom drops the rows past the bound if that frees enough, and else writes a run.
func (p *participant) makeRoom(ctx context.Context) error {
	held := len(p.entries)
	if err := p.sortEntries(ctx); err != nil {
		return err
	}
	if p.prunes() && len(p.entries) < held {
		if size := p.liveBytes(); int64(size+len(p.entries)*rowOverhead) <= p.workMem/2 {
			return p.compact(size)
		}
	}
	return p.spill(ctx)
}

// sortEntries leaves only the entries within the bound.
func (p *participant) sortEntries(ctx context.Context) error {
	err := p.sort(ctx, p.mem, p.entries)
	if int64(len(p.entries)) > p.bound {
		p.entries, p.pruned = p.entries[:p.bound], p.prunes()
	}
	return err
}

// sortForMorsels leaves the ties, unless one is too large a share of the work.
func (p *participant) sortForMorsels(ctx context.Context) error {
	const largestShare = 16
	return p.sorting(ctx, p.mem, len(p.entries), func(s *sorting) {
		s.radix(p.entries, s.scratch, true, s.counts)
		// Any stretch of twice the stride has two entries that are a stride apart.
		stride := len(p.entries) / (2 * largestShare)
		p.hasTies = true
		for i := stride; i < len(p.entries); i += stride {
			p.hasTies = p.hasTies && p.entries[i].prefix != p.entries[i-stride].prefix
		}
		if !p.hasTies {
			s.breakTies(p.entries, position{keys: p.keys})
		}
	})
}

// seal leaves the participant with either sorted entries or runs.
func (p *participant) seal(ctx context.Context) error {
	if p.bound == math.MaxInt64 && len(p.runs) == 0 && len(p.entries) >= shareRows {
		return p.sortForMorsels(ctx)
	}
	if err := p.sortEntries(ctx); err != nil || len(p.runs) == 0 {
		return err
	}
	if err := p.spill(ctx); err != nil {
		return err
	}
	freeEntries(p.mem, p.entries)
	p.entries = nil
	p.rowMem.Delete()
	return p.reduceRuns(ctx)
}
