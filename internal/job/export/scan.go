package export

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The bytes of a table and its TOAST that make one piece. A piece of text stays in
// the processor's cache, and one of Parquet is a row group, which readers want large.
const (
	textPieceBytes    = 2 << 20
	parquetPieceBytes = 32 << 20
)

// scan is the rows of one relation.
type scan struct {
	// relation is nil if there is only text.
	relation *catalog.Relation
	columns  []selected
	// filter is nil, or the condition that the rows must pass.
	filter *pg.Node
	// head and tail go around the rows.
	head, tail string
	// bytes includes the TOAST table.
	blocks, bytes int64
}

// admit reports whether to scan a relation. It fails if some of its rows are elsewhere, unless they may be lost.
func (j *job) admit(r *catalog.Relation) (bool, error) {
	absence, err := r.Absence()
	switch {
	case absence == nil || err != nil:
		return err == nil, err
	case !j.Salvage:
		refusal := absence.Refusal()
		return false, refusal.WithHint("%s --salvage exports the rest.", refusal.Hint)
	}
	j.losses.Add(absence.Loss())
	j.leaveOut(r, ", or some of its rows: "+absence.Reason)
	return absence.Partial, nil
}

// newScans returns a scan of a table's columns in the table itself, and in each of its parts that hold rows for it.
func (j *job) newScans(table *catalog.Relation, parts []*catalog.Relation, columns []*catalog.Column) ([]scan, error) {
	// The table's own scan gives the file its heading, even if it has no rows to give.
	holders := []*catalog.Relation{table}
	for _, r := range append(holders, parts...) {
		admitted, err := j.admit(r)
		if err != nil {
			return nil, err
		}
		if admitted && r != table {
			holders = append(holders, r)
		}
	}
	scans, isEmpty := make([]scan, len(holders)), true
	for i, r := range holders {
		if r.Kind == catalog.View {
			isEmpty = false
			continue
		}
		if err := r.CheckScannable(); err != nil {
			return nil, err
		}
		// A size only divides the work. If it is not to be had, the query reports why.
		size, err := r.Size()
		scans[i].blocks, scans[i].bytes, isEmpty = size/page.Size, size, isEmpty && size == 0 && err == nil
		if toast, _ := r.Toast(); toast != nil {
			size, _ = toast.Size()
			scans[i].bytes += size
		}
	}
	list, err := j.selectList(table, columns, isEmpty)
	for i, r := range holders {
		scans[i].relation, scans[i].columns = r, list
	}
	return scans, err
}

// selectList refuses a column that cannot be printed, unless it has no values or they may be lost.
func (j *job) selectList(table *catalog.Relation, columns []*catalog.Column, isEmpty bool) (list []selected, err error) {
	for _, c := range columns {
		unknown := unknownPart(c.Type)
		list = append(list, selected{c.Name, unknown != nil})
		if unknown == nil || isEmpty {
			continue
		}
		refusal := sqlstate.Unsupported("the type %s, in column %q of %s,", unknown.Name, c.Name, table.QualifiedName())
		if !j.Salvage {
			return nil, refusal.WithHint("Name the other tables, or give --salvage to export this column as NULL.")
		}
		j.losses.Skip("the values of a column", refusal)
	}
	return list, nil
}

func unknownPart(t *types.Type) *types.Type {
	for part := range t.Parts() {
		if part.Kind == types.Opaque || part.Kind == types.Unsupported {
			return part
		}
	}
	return nil
}

// pieceCount returns how many ranges of blocks the scan is read in.
func (s *scan) pieceCount(format Format) int64 {
	size := int64(textPieceBytes)
	if format == Parquet {
		size = parquetPieceBytes
	}
	return max(min((s.bytes+size-1)/size, s.blocks), 1)
}
