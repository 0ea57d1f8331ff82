// Package export writes tables to files: as a script for psql, or as CSV, JSON Lines, Parquet, Arrow or workbooks.
//
// Each file is cut into pieces, most of them a range of one table's blocks. Workers
// encode pieces side by side, and each appends its own when the one before it is in.
package export

import (
	"context"
	"io"
	"path/filepath"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/job/export/arrowout"
	"github.com/pgsift/pgsift/internal/job/export/ddl"
	"github.com/pgsift/pgsift/internal/job/export/outfile"
	"github.com/pgsift/pgsift/internal/job/export/parquetout"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/job/export/xlsxout"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Format is a kind of file.
type Format string

// The formats.
const (
	SQL     Format = "sql"
	CSV     Format = "csv"
	JSONL   Format = "jsonl"
	Parquet Format = "parquet"
	Arrow   Format = "arrow"
	XLSX    Format = "xlsx"
)

// Formats lists every format.
var Formats = []Format{SQL, CSV, JSONL, Parquet, Arrow, XLSX}

// extension is .arrows for a stream, since readers take .arrow for the format that has a footer.
func (f Format) extension() string {
	if f == Arrow {
		return ".arrows"
	}
	return "." + string(f)
}

// typedFormats start the files that have typed columns.
var typedFormats = map[Format]func(io.Writer, []conn.Column, *types.Style, map[int]tabular.Form) (tabular.File, error){
	Parquet: parquetout.New, Arrow: arrowout.New, XLSX: xlsxout.New,
}

// IsTyped reports whether the format has typed columns, rather than lines of text.
func (f Format) IsTyped() bool { return typedFormats[f] != nil }

// NewFile starts a file of a format that IsTyped. forms has the columns that are not tabular.Typed, by their index.
func (f Format) NewFile(out io.Writer, columns []conn.Column, style *types.Style, forms map[int]tabular.Form) (tabular.File, error) {
	return typedFormats[f](out, columns, style, forms)
}

// Options says what to export, and where. With neither Tables nor Schemas, it is the whole database.
type Options struct {
	Tables  []*catalog.Relation
	Schemas []types.OID
	Format  Format
	// Spreadsheet defuses the CSV cells that would run as formulas.
	Spreadsheet bool
	Compression Compression
	// NoOwner, SchemaOnly and DataOnly are for a script, as in ddl.Options.
	NoOwner, SchemaOnly, DataOnly bool
	// Folder is made if need be.
	Folder string
	Rules  outfile.Rules
	// Rows and Salvage repeat what the engine's connections start with.
	Rows    heap.Versions
	Salvage bool
	Workers int
	// Warn and Progress are called one at a time. Progress counts bytes of the source.
	Warn     func(*sqlstate.Error)
	Progress func(done, total int64)
}

// Report says what an export wrote.
type Report struct {
	// Files has the paths of those that are whole, even after an error.
	Files []string
	Rows  int64
	// LeftOut describes, each in a line of UTF-8, what the files lack.
	LeftOut []string
}

// job is one export.
type job struct {
	Options
	engine *conn.Engine
	db     *catalog.Database
	// losses is nil unless the export salvages.
	losses  *heap.Losses
	targets []*target
	// chunks has those of each hypertable.
	chunks  map[*catalog.Relation][]*catalog.Relation
	leftOut []string
	tally   tally
}

// warn passes on a warning that is in the database's encoding.
func (j *job) warn(warning *sqlstate.Error) { j.tally.Warn(sqlstate.From(j.db.Codec().Error(warning))) }

// Run exports from one of an engine's databases. Nothing is written unless every file may be.
func Run(ctx context.Context, engine *conn.Engine, db *catalog.Database, options Options) (report Report, err error) {
	j := &job{Options: options, engine: engine, db: db, tally: tally{warn: options.Warn, progress: options.Progress}}
	if j.Salvage {
		j.losses = engine.Losses().ForStatement(j.warn)
	}
	if j.Folder, err = outfile.Resolve(j.Folder); err != nil {
		return report, err
	}
	if err := source.Guard(j.plan); err != nil {
		return report, db.Codec().Error(err)
	}
	for _, t := range j.targets {
		t.path = filepath.Join(j.Folder, t.path+j.Format.extension()+j.Compression.extension())
		if err := j.Rules.Check(t.path); err != nil {
			return report, err
		}
	}
	if err := outfile.MakeFolder(j.Folder); err != nil {
		return report, err
	}
	j.Workers = min(j.Workers, affordableWorkers(j.Format, engine.Pool().Stats().Limit()))
	for left := j.targets; len(left) > 0 && err == nil; {
		left, err = j.write(ctx, left)
		// Large values that do not fit side by side may fit one at a time.
		if sqlstate.Is(err, sqlstate.OutOfMemory) && j.Workers > 1 {
			j.Workers, err = 1, nil
		}
	}
	for _, t := range j.targets {
		if t.committed {
			report.Files, report.Rows = append(report.Files, t.path), report.Rows+t.rows
		}
	}
	for _, what := range j.leftOut {
		report.LeftOut = append(report.LeftOut, db.Codec().Display(ddl.OneLine(what)))
	}
	return report, err
}
