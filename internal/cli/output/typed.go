package output

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/job/export"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// IsTyped reports whether a format's output is one file, with the typed columns of one result.
func (f Format) IsTyped() bool { return export.Format(f).IsTyped() }

func (f Format) notOneResult() error {
	return sqlstate.Errorf(sqlstate.InvalidParameterValue, "--format %s holds the result of exactly one query", f).WithHint("Give one SELECT, after any SET commands.")
}

// typedResult is a whole file.
type typedResult struct {
	format Format
	file   tabular.File
	group  tabular.Group
	names  []string
}

func (w *Writer) newTyped(columns []conn.Column, style *types.Style) (_ result, err error) {
	if w.results > 0 {
		return nil, w.format.notOneResult()
	}
	r := &typedResult{format: w.format}
	for _, column := range columns {
		r.names = append(r.names, column.Name)
	}
	if r.file, err = export.Format(w.format).NewFile(w.out.to, columns, style, nil); err != nil {
		return nil, err
	}
	r.group, err = r.file.NewGroup(style)
	return r, err
}

func (r *typedResult) add(rows *batch.Batch) error {
	err := r.group.Add(rows)
	if unfit, ok := errors.AsType[*tabular.UnfitError](err); ok {
		hint := "Cast the column to text."
		if unfit.Needs == tabular.Bytes {
			hint = "Use --format csv, or pgsift export, which stores such a column as bytes."
		}
		return sqlstate.Errorf(sqlstate.DataException, "column %q has %s, which its type in --format %s cannot hold", r.names[unfit.Column], unfit.Reason, r.format).
			WithHint("%s", hint)
	}
	if err != nil || !r.group.IsFull() {
		return err
	}
	return WriteError(r.group.Flush())
}

func (r *typedResult) finish() error {
	if err := r.group.Flush(); err != nil {
		return WriteError(err)
	}
	return WriteError(r.file.Close())
}

// CheckWhole says why the output so far is not a whole file of its format, if it is not.
func (w *Writer) CheckWhole() error {
	if w.format.IsTyped() && w.results == 0 {
		return w.format.notOneResult()
	}
	return nil
}
