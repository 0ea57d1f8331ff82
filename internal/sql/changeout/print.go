package changeout

import (
	"context"
	"io"
	"runtime"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// Format returns the Lines of one table's changes. Several goroutines may call it at once.
type Format func(*changes.Table, *types.Style) (Lines, error)

// Lines prints the changes of one table. It belongs to one goroutine.
type Lines interface {
	// Use takes the batch that the next rows are of.
	Use(*changes.Batch)
	Append(dst []byte, row uint16) ([]byte, error)
}

// Printer says what is made of a Log's changes.
type Printer struct {
	Format Format
	Styles Styles
	// Where is nil if all pass.
	Where *Condition
}

// maxWorkers is about as many as one reader of the WAL can keep busy.
const maxWorkers = 4

// parcel is a Run on its way from the reader through a worker to the writer.
type parcel struct {
	run  *changes.Run
	text []byte
	err  error
	done chan struct{}
}

// Print writes the changes in their order. One goroutine reads the WAL, others print its Runs, and one more writes.
func (p *Printer) Print(ctx context.Context, log *changes.Log, pool *memctx.Pool, out io.Writer) (*changes.Report, error) {
	mem := pool.NewContext("printing changes", memctx.Bump)
	defer mem.Delete()
	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	parcels := 2*workers + 2
	free, unprinted, ordered := make(chan *parcel, parcels), make(chan *parcel, parcels), make(chan *parcel, parcels)
	for range parcels {
		free <- &parcel{run: changes.NewRun(mem), done: make(chan struct{}, 1)}
	}
	var running sync.WaitGroup
	for range workers {
		w := p.newWorker(ctx, mem.NewChild("printer of changes", memctx.Bump))
		running.Go(func() {
			for next := range unprinted {
				next.err = source.Guard(func() error { return w.print(next) })
				next.done <- struct{}{}
			}
		})
	}
	// A parcel comes back with the first failure, so that the reader stops.
	var failure error
	running.Go(func() {
		for next := range ordered {
			<-next.done
			if failure == nil {
				failure = next.err
			}
			if failure == nil {
				_, failure = out.Write(next.text)
			}
			next.err = failure
			free <- next
		}
	})
	filling := <-free
	report, err := log.Runs(filling.run, func(*changes.Run) (*changes.Run, error) {
		ordered <- filling
		unprinted <- filling
		filling = <-free
		return filling.run, filling.err
	})
	close(unprinted)
	close(ordered)
	running.Wait()
	if failure != nil {
		return nil, failure
	}
	return report, err
}

// worker prints Runs. It belongs to one goroutine.
type worker struct {
	pool    *memctx.Pool
	decoder *changes.Decoder
	where   *Condition
	tables  *perTable[*tablePrinter]
	// spans says where each change's text lies in unordered, if a Run has several tables.
	unordered []byte
	spans     [batch.Capacity]struct{ start, end int }
}

type tablePrinter struct {
	Lines
	old, new *virtuals
}

func (p *Printer) newWorker(ctx context.Context, mem *memctx.Context) *worker {
	w := &worker{pool: mem.Pool(), decoder: changes.NewDecoder(mem)}
	if p.Where != nil {
		w.where = p.Where.Copy(mem)
	}
	w.tables = newPerTable(mem, func(table *changes.Table, mem *memctx.Context) (*tablePrinter, error) {
		t, err := p.newTablePrinter(ctx, table, mem)
		if sqlstate.Is(err, sqlstate.FeatureNotSupported) {
			err = sqlstate.From(err).WithDetail("The table %s needs it.", table).WithHint("Choose other tables with --table.")
		}
		return t, err
	})
	return w
}

func (p *Printer) newTablePrinter(ctx context.Context, table *changes.Table, mem *memctx.Context) (*tablePrinter, error) {
	env, err := p.Styles.envOf(table)
	if err != nil {
		return nil, err
	}
	t := new(tablePrinter)
	if t.old, err = newVirtuals(ctx, table, mem, env); err != nil {
		return nil, err
	}
	if t.new, err = newVirtuals(ctx, table, mem, env); err != nil {
		return nil, err
	}
	t.Lines, err = p.Format(table, env.Style.ForResult())
	return t, err
}

func (w *worker) print(next *parcel) error {
	all := next.run.Changes
	next.text, w.unordered = next.text[:0], w.unordered[:0]
	clear(w.spans[:len(all)])
	err := w.decoder.Each(next.run, func(b *changes.Batch) (err error) {
		if len(b.Rows) == len(all) {
			next.text, err = w.append(next.text, b)
		} else {
			w.unordered, err = w.append(w.unordered, b)
		}
		return b.Table.Relation.Database().Codec().Error(err)
	})
	if err != nil || len(w.unordered) == 0 {
		return err
	}
	if next.text, err = memctx.Grow(w.pool, next.text, len(w.unordered)); err != nil {
		return err
	}
	for _, span := range w.spans[:len(all)] {
		next.text = append(next.text, w.unordered[span.start:span.end]...)
	}
	return nil
}

func (w *worker) append(dst []byte, b *changes.Batch) (_ []byte, err error) {
	if w.where != nil {
		if err := w.where.Filter(b); err != nil || len(b.Rows) == 0 {
			return dst, err
		}
	}
	t, err := w.tables.of(b.Table)
	if err != nil {
		return nil, err
	}
	if err := t.use(b); err != nil {
		return nil, err
	}
	for _, row := range b.Rows {
		w.spans[row].start = len(dst)
		if dst, err = t.Append(dst, row); err != nil {
			return nil, err
		}
		w.spans[row].end = len(dst)
	}
	return dst, nil
}

func (t *tablePrinter) use(b *changes.Batch) error {
	if err := t.old.fill(b.Old, b.OldRows); err != nil {
		return err
	}
	if err := t.new.fill(b.New, b.NewRows); err != nil {
		return err
	}
	t.Use(b)
	return nil
}
