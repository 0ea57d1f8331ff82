package export

import (
	"context"
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export/parquetout"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/copyout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

const (
	// workerSettings keep floats exact, and leave the sharing of cores to the pieces.
	workerSettings = "SET extra_float_digits = 3; SET max_parallel_workers_per_gather = 0;"
	// maxHeldTextBytes is how much text a worker holds before it waits for its turn.
	maxHeldTextBytes = 8 << 20
)

// affordableWorkers returns how many workers' buffers fit in half of a memory limit. One may be twice what it holds, and the old one not yet collected.
func affordableWorkers(format Format, limit int64) int {
	held := int64(maxHeldTextBytes)
	if format == Parquet {
		held = parquetout.GroupBytes
	}
	return int(max(limit/2/(3*held), 1))
}

// worker is the conn.Sink for one piece after another.
type worker struct {
	*job
	ctx   context.Context
	piece piece
	count int64
	// Either encoder appends to text, or group takes the rows.
	encoder    conn.RowEncoder
	text       []byte
	group      tabular.Group
	compressor *compressor
	columns    []conn.Column
}

func (j *job) work(ctx context.Context, pieces <-chan piece) error {
	c, err := j.engine.Connect(j.db.DisplayName())
	if err != nil {
		return err
	}
	defer c.Close()
	w, settings := &worker{job: j, ctx: ctx}, workerSettings
	switch j.Format {
	case SQL:
		settings += portableStyle
	case Parquet, Arrow, XLSX:
		settings += "SET DateStyle = ISO"
	}
	if w.compressor, err = newCompressor(j.Compression); err != nil {
		return err
	}
	if err := c.Exec(ctx, settings, w); err != nil {
		return err
	}
	for p := range pieces {
		w.piece, w.count, w.text, w.group = p, 0, append(w.text[:0], p.head...), nil
		if err := w.read(c); err != nil {
			return err
		}
		if err := w.finishPiece(); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) read(c *conn.Conn) error {
	if w.piece.query == nil || w.piece.isSpoiled() {
		return nil
	}
	err := c.ExecTree(w.ctx, w.piece.query, w)
	// The next attempt meets any error that is not about the forms.
	if err == nil || w.piece.isSpoiled() {
		return nil
	}
	return w.named(err)
}

// named says which table an error is about.
func (w *worker) named(err error) error {
	if w.piece.relation == nil {
		return err
	}
	named := *sqlstate.From(err)
	named.Message, named.Position = "could not export "+w.label()+": "+named.Message, 0
	return &named
}

func (w *worker) label() string { return w.db.Codec().Display(w.piece.relation.QualifiedName()) }

func (w *worker) finishPiece() error {
	w.text = append(w.text, w.piece.tail...)
	if err := w.flush(); err != nil {
		return w.named(err)
	}
	p := w.piece
	p.rows += w.count
	close(p.done)
	w.tally.advance(p.bytes)
	if !p.isLast {
		return nil
	}
	return p.finish()
}

// flush waits for the piece's turn, and appends what the worker holds to the file.
func (w *worker) flush() error {
	packed, err := w.compressor.pack(w.text)
	if err != nil {
		return err
	}
	select {
	case <-w.piece.turn:
	case <-w.ctx.Done():
		return w.ctx.Err()
	}
	switch {
	case w.piece.isSpoiled():
	case w.group != nil:
		err = w.group.Flush()
	default:
		_, err = w.piece.file.Write(packed)
		w.text = w.text[:0]
		if cap(w.text) > 2*maxHeldTextBytes {
			w.text = nil // One large value must not keep its room from the others.
		}
	}
	return err
}

// Begin starts a piece's rows.
func (w *worker) Begin(columns []conn.Column, style *types.Style) (err error) {
	options := copyout.Defaults(copyout.CSV)
	w.columns = columns
	switch w.Format {
	case Parquet, Arrow, XLSX:
		return w.beginGroup(style)
	case JSONL:
		w.encoder, err = NewJSONEncoder(columns, style)
		return err
	case CSV:
		options.Header, options.Spreadsheet = w.piece.isFirst, w.Spreadsheet
	case SQL:
		options = copyout.Defaults(copyout.Text)
		options.Encoding = style.Encoding
	}
	encoder, err := NewCopyEncoder(options, columns, style)
	if err == nil {
		w.encoder, w.text = encoder, encoder.AppendHeader(w.text)
	}
	return err
}

func (w *worker) beginGroup(style *types.Style) (err error) {
	a := w.piece.attempt
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.typed == nil {
		if a.typed, err = w.Format.NewFile(a.file, w.columns, style, a.forms); err != nil {
			return err
		}
	}
	w.group, err = a.typed.NewGroup(style)
	return err
}

// Rows encodes a batch.
func (w *worker) Rows(rows *batch.Batch) (err error) {
	w.count += int64(len(rows.Rows))
	if w.group != nil {
		return w.addToGroup(rows)
	}
	if copier, ok := w.encoder.(*copyout.Encoder); ok && len(w.text) < maxHeldTextBytes {
		w.text, ok = copier.AppendIntegerRows(w.text, rows)
		if ok {
			return nil
		}
	}
	for _, row := range rows.Rows {
		if w.text, err = w.encoder.AppendRow(w.text, rows.Columns, row); err == nil && len(w.text) >= maxHeldTextBytes {
			err = w.flush()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) addToGroup(rows *batch.Batch) error {
	err := w.group.Add(rows)
	if unfit, ok := errors.AsType[*tabular.UnfitError](err); ok {
		w.spoil(unfit)
	}
	if err != nil || !w.group.IsFull() {
		return err
	}
	return w.flush()
}

// spoil has the file written again, with a column in another form.
func (w *worker) spoil(unfit *tabular.UnfitError) {
	form := map[tabular.Form]string{tabular.Text: "text", tabular.Bytes: "bytes"}[unfit.Needs]
	w.Warn(sqlstate.Errorf(sqlstate.Warning, "column %q of %s is written as %s, since it has %s",
		w.db.Codec().Display(w.columns[unfit.Column].Name), w.label(), form, unfit.Reason))
	a := w.piece.attempt
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unfit[unfit.Column] = max(a.unfit[unfit.Column], unfit.Needs)
}

// End ends a statement.
func (*worker) End(string) error { return nil }

// Warn passes a warning on.
func (w *worker) Warn(warning *sqlstate.Error) { w.tally.Warn(warning) }
