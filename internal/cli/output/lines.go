package output

import (
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// lines is a format with one line for each row.
type lines struct {
	out    *buffer
	fields []field
	null   string
	rowEnd string
}

type field struct {
	prefix string
	print  types.Printer
}

func (l *lines) add(rows *batch.Batch) (err error) {
	for _, row := range rows.Rows {
		line := l.out.pending
		for i := range l.fields {
			f, column := &l.fields[i], rows.Columns[i]
			if len(f.prefix) == 1 {
				line = append(line, f.prefix[0]) // Saves a call to memmove for each value.
			} else {
				line = append(line, f.prefix...)
			}
			if column.IsNull(row) {
				line = append(line, l.null...)
			} else if line, err = f.print(line, column.Datum(row)); err != nil {
				return err
			}
		}
		if err := l.out.commit(append(line, l.rowEnd...)); err != nil {
			return err
		}
	}
	return nil
}

func (*lines) finish() error { return nil }
