package tuplesort

import (
	"context"

	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/memctx"
)

// minMergeBytes lets even the lowest WorkMem merge several runs at once.
const minMergeBytes = 8 * spill.BlockBytes

// spill writes the sorted entries as a run, and frees their rows.
func (p *participant) spill(ctx context.Context) error {
	if len(p.files) == 0 {
		p.files = append(p.files, p.temp.NewFile())
	}
	if err := p.writeRun(ctx, []cursor{{rest: p.entries}}); err != nil {
		return err
	}
	p.rowMem.Reset()
	p.entries, p.rowBytes = p.entries[:0], 0
	p.chunks, p.cutoff = p.chunks[:0], entry{}
	return nil
}

// writeRun merges its inputs, as far as the bound, into a new last run.
func (p *participant) writeRun(ctx context.Context, inputs []cursor) error {
	merger := newMerger(p.order, inputs)
	writer := p.files[len(p.files)-1].NewWriter(p.mem, p.codec)
	for range p.bound {
		e, err := merger.next(ctx)
		if err != nil {
			return err
		}
		if e.row == 0 {
			break
		}
		if err := writer.WriteRow(p.row(e.row)); err != nil {
			return err
		}
	}
	run, err := writer.Finish()
	if run.Rows > 0 {
		p.runs = append(p.runs, run)
	}
	return err
}

// reduceRuns merges neighbouring runs until all can be read at once within WorkMem.
// Each pass writes a new file, so the disk holds the rows at most twice.
func (p *participant) reduceRuns(ctx context.Context) error {
	budget, needed := max(p.workMem, minMergeBytes), bufferBytes(p.runs)
	for needed > budget && len(p.runs) > 2 {
		rest, older := p.runs, p.files
		p.runs, p.files = nil, append(p.files, p.temp.NewFile())
		for len(rest) > 0 && needed > budget {
			group := rest[:groupSize(rest, budget)]
			if err := p.mergeRuns(ctx, group); err != nil {
				return err
			}
			needed += bufferBytes(p.runs[len(p.runs)-1:]) - bufferBytes(group)
			rest = rest[len(group):]
		}
		if len(rest) == 0 {
			closeFiles(older)
		}
		p.runs = append(p.runs, rest...)
	}
	return nil
}

func (p *participant) mergeRuns(ctx context.Context, runs []spill.Run) error {
	// A merge that stops at the bound leaves its readers' buffers behind.
	mem := p.mem.NewChild("sort merge", memctx.General)
	defer mem.Delete()
	return p.writeRun(ctx, appendReaders(nil, mem, runs))
}

func appendReaders(inputs []cursor, mem *memctx.Context, runs []spill.Run) []cursor {
	for _, run := range runs {
		inputs = append(inputs, cursor{reader: run.NewReader(mem)})
	}
	return inputs
}

// groupSize returns how many of the first runs to merge. Two are merged however wide their rows.
func groupSize(runs []spill.Run, budget int64) int {
	for n := range runs {
		budget -= bufferBytes(runs[n : n+1])
		if budget < 0 && n >= 2 {
			return n
		}
	}
	return len(runs)
}

func bufferBytes(runs []spill.Run) (total int64) {
	for _, run := range runs {
		total += int64(max(run.Widest, spill.BlockBytes))
	}
	return total
}

func closeFiles(files []*spill.File) {
	for _, file := range files {
		file.Close()
	}
}
