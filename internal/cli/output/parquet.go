package output

import (
	"errors"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/export/parquetout"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

var errNotOneResult = sqlstate.Errorf(sqlstate.InvalidParameterValue, "a Parquet file holds the result of exactly one query").
	WithHint("Give one SELECT, after any SET commands.")

// parquetResult is a whole Parquet file.
type parquetResult struct {
	file  *parquetout.File
	group *parquetout.Group
	names []string
}

func (w *Writer) newParquet(columns []conn.Column, style *types.Style) (_ result, err error) {
	if w.results > 0 {
		return nil, errNotOneResult
	}
	p := &parquetResult{}
	for _, column := range columns {
		p.names = append(p.names, column.Name)
	}
	if p.file, err = parquetout.New(w.out.to, columns, style, nil); err != nil {
		return nil, err
	}
	p.group, err = p.file.NewGroup(style)
	return p, err
}

func (p *parquetResult) add(rows *batch.Batch) error {
	err := p.group.Add(rows)
	if unfit, ok := errors.AsType[*parquetout.UnfitError](err); ok {
		hint := "Cast the column to text."
		if unfit.Needs == parquetout.Bytes {
			hint = "Use --format csv, or pgsift export, which stores such a column as bytes."
		}
		return sqlstate.Errorf(sqlstate.DataException, "column %q has %s, which its Parquet type cannot hold", p.names[unfit.Column], unfit.Reason).
			WithHint("%s", hint)
	}
	if err != nil || p.group.Size() < parquetout.GroupBytes {
		return err
	}
	return p.group.Flush()
}

func (p *parquetResult) finish() error {
	if err := p.group.Flush(); err != nil {
		return err
	}
	return p.file.Close()
}

// CheckWhole says why the output so far is not a whole file of its format, if it is not.
func (w *Writer) CheckWhole() error {
	if w.format == Parquet && w.results == 0 {
		return errNotOneResult
	}
	return nil
}
