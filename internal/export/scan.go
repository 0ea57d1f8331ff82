package export

import (
	"fmt"
	"strings"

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
	// label and query are UTF-8.
	label, query string
	// head and tail go around the rows.
	head, tail string
	// bytes includes the TOAST table.
	blocks, bytes int64
}

// newScans returns a scan of a table's columns in each relation that holds some of its rows.
func (j *job) newScans(table *catalog.Relation, holders []*catalog.Relation, columns []*catalog.Column) ([]scan, error) {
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
	if err != nil {
		return nil, err
	}
	for i, r := range holders {
		query, err := j.db.Codec().ToUTF8(nil, []byte("SELECT "+list+" FROM ONLY "+r.QualifiedName()))
		if err != nil {
			return nil, err
		}
		scans[i].label, scans[i].query = j.db.Codec().Display(r.QualifiedName()), string(query)
	}
	return scans, nil
}

// selectList refuses a column that cannot be printed, unless it has no values or they may be lost.
func (j *job) selectList(table *catalog.Relation, columns []*catalog.Column, isEmpty bool) (string, error) {
	items := make([]string, len(columns))
	for i, c := range columns {
		items[i] = types.QuoteIdentifier(c.Name)
		unknown := unknownPart(c.Type)
		if unknown == nil {
			continue
		}
		refusal := sqlstate.Unsupported("the type %s, in column %s of %s,", unknown.Name, items[i], table.QualifiedName())
		switch items[i] = "NULL::text AS " + items[i]; {
		case isEmpty:
		case j.Salvage:
			j.losses.Skip("the values of a column", refusal)
		default:
			return "", refusal.WithHint("Name the other tables, or give --salvage to export this column as NULL.")
		}
	}
	return strings.Join(items, ", "), nil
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

// rangeQuery returns the query for one of count ranges. The last has no end, so that it meets a torn block.
func (s *scan) rangeQuery(i, count int64) string {
	if count == 1 {
		return s.query
	}
	start := func(i int64) uint64 { return uint64(s.blocks) * uint64(i) / uint64(count) }
	query := fmt.Sprintf("%s WHERE ctid >= '(%d,0)'", s.query, start(i))
	if i+1 < count {
		query += fmt.Sprintf(" AND ctid <= '(%d,65535)'", start(i+1)-1)
	}
	return query
}
