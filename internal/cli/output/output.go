// Package output prints results in the command line's formats. Each streams in
// bounded memory and writes only whole rows, even when a statement fails.
package output

import (
	"cmp"
	"errors"
	"io"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/cli/screen"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/job/export/arrowout"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Format is a value of --format.
type Format string

// The formats.
const (
	Table Format = "table"
	CSV   Format = "csv"
	JSONL Format = "jsonl"
	Copy  Format = "copy"
	// Parquet, Arrow and XLSX hold one result.
	Parquet = Format(export.Parquet)
	Arrow   = Format(export.Arrow)
	XLSX    = Format(export.XLSX)
)

// Formats lists every format, the default first.
var Formats = []Format{Table, CSV, JSONL, Copy, Parquet, Arrow, XLSX}

// Writer is a conn.CopySink that prints one result after another.
type Writer struct {
	// Expanded makes the Table format print each value on a line of its own.
	Expanded bool
	// Spreadsheet makes the CSV format defuse the text that would run as a formula.
	Spreadsheet bool

	format Format
	out    buffer
	// home is where the output goes unless it is redirected.
	home io.Writer
	warn func(*sqlstate.Error)
	// result is nil between results.
	result result
	// results counts those that were begun.
	results int
}

// result prints the rows of one statement.
type result interface {
	add(*batch.Batch) error
	finish() error
}

// New returns a Writer that prints results to out and hands warnings to warn.
func New(format Format, out io.Writer, warn func(*sqlstate.Error)) *Writer {
	return &Writer{format: format, out: buffer{to: out}, home: out, warn: warn}
}

// Format returns the one that results are printed in.
func (w *Writer) Format() Format { return w.format }

// ShowOn changes where the output goes, between results.
func (w *Writer) ShowOn(home io.Writer) { w.out.to, w.home = home, home }

// Redirect sends the output elsewhere for a while, or with nil back.
func (w *Writer) Redirect(to io.Writer) { w.out.to = cmp.Or(to, w.home) }

// Begin starts a result that has rows.
func (w *Writer) Begin(columns []conn.Column, style *types.Style) (err error) {
	switch w.format {
	case Table:
		w.result, err = newTable(&w.out, columns, style, w.Expanded)
	case CSV, Copy:
		w.result, err = w.newDelimited(columns, style)
	case JSONL:
		w.result, err = w.newJSONL(columns, style)
	case Parquet, Arrow, XLSX:
		w.result, err = w.newTyped(columns, style)
	}
	w.results++
	return err
}

// BeginCopy starts the output of COPY ... TO STDOUT, which has a format of its own.
func (w *Writer) BeginCopy(bool, int) error {
	if w.format.IsTyped() || w.Spreadsheet {
		return sqlstate.Unsupported("COPY with --spreadsheet, or with --format parquet, arrow or xlsx,").WithHint("SELECT the rows instead.")
	}
	w.result = lines{out: &w.out}
	return nil
}

// CopyData writes a row of that output.
func (w *Writer) CopyData(data []byte) error {
	return w.out.commit(w.out.appendText(w.out.pending, data))
}

// Rows prints a batch. It keeps none of the batch's bytes.
func (w *Writer) Rows(rows *batch.Batch) error { return w.result.add(rows) }

// End completes a statement's output and writes it.
func (w *Writer) End(tag string) error {
	if w.result == nil {
		return w.Say(tag)
	}
	err := w.result.finish()
	w.result = nil
	if err != nil {
		return err
	}
	return w.out.release()
}

// Abandon writes the whole rows that a failed statement left, and readies w for the next one.
func (w *Writer) Abandon() error {
	// A reader takes an Arrow stream that stops between two batches for a whole one, but not one that stops inside a message.
	if w.format == Arrow && w.result != nil {
		w.out.pending = append(w.out.pending, arrowout.Unfinished...)
	}
	w.result = nil
	return w.out.release()
}

// Warn passes a warning on.
func (w *Writer) Warn(warning *sqlstate.Error) { w.warn(warning) }

// Say writes lines for people to read. Only the Table format has such lines.
func (w *Writer) Say(lines ...string) error {
	if w.format != Table {
		return nil
	}
	return w.Print(lines...)
}

// Print is Say for lines that are a command's whole result.
func (w *Writer) Print(lines ...string) error {
	if w.format.IsTyped() {
		return w.format.notOneResult()
	}
	for _, line := range lines {
		w.out.pending, _ = screen.AppendLine(w.out.pending, []byte(line))
		w.out.pending = append(w.out.pending, '\n')
	}
	return w.out.flush()
}

// WriteError turns a failure to write output into the error to show. It passes nil through.
func WriteError(err error) error {
	if _, explained := errors.AsType[*sqlstate.Error](err); explained || err == nil {
		return err
	}
	return sqlstate.Errorf(sqlstate.IOError, "could not write the output: %v", err).
		WithHint("The output is incomplete. Check where it goes, and that there is room.")
}
