package changeout

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/pgsift/pgsift/internal/changes"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/sql/jsonout"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/jsonb"
	"github.com/pgsift/pgsift/internal/value/types"
)

// jsonRows prints the old and new rows of a table as to_jsonb gives them.
type jsonRows struct {
	encoder *jsonout.Encoder
	batch   *changes.Batch
	// old and new have the vectors of the columns that are not dropped.
	old, new []*batch.Vector
}

func newJSONRows(table *changes.Table, style *types.Style) (_ jsonRows, err error) {
	var names []string
	var columns []*types.Type
	for _, c := range table.Columns {
		if c.Type != nil {
			names, columns = append(names, c.Name), append(columns, c.Type)
		}
	}
	encoder, err := jsonout.New(names, columns, style)
	return jsonRows{encoder: encoder}, err
}

func (j *jsonRows) Use(b *changes.Batch) {
	j.batch, j.old, j.new = b, j.old[:0], j.new[:0]
	for i, c := range b.Table.Columns {
		if c.Type != nil {
			j.old, j.new = append(j.old, b.Old[i]), append(j.new, b.New[i])
		}
	}
}

// appendRow appends an object in UTF-8, or null.
func (j *jsonRows) appendRow(dst []byte, side []*batch.Vector, row uint16, exists bool) ([]byte, error) {
	if !exists {
		return append(dst, "null"...), nil
	}
	dst, err := j.encoder.AppendRow(dst, side, row)
	if err != nil {
		return nil, err
	}
	return dst[:len(dst)-len("\n")], nil
}

// jsonLines prints an object for each change.
type jsonLines struct {
	jsonRows
	// commit has the members up to "lsn" for the commit at commitAt, and operations those from there to "old".
	commit     []byte
	commitAt   walrecord.LSN
	operations [changes.Delete + 1]string
}

// JSON is the Format of JSON Lines.
func JSON(table *changes.Table, style *types.Style) (Lines, error) {
	rows, err := newJSONRows(table, style)
	j := &jsonLines{jsonRows: rows}
	quote := func(name string) []byte { return jsonb.AppendQuoted(nil, []byte(strings.ToValidUTF8(name, "\uFFFD"))) }
	for operation := range changes.Delete + 1 {
		j.operations[operation] = fmt.Sprintf(`,"database":%s,"schema":%s,"table":%s,"operation":"%s","old":`,
			quote(table.Database), quote(table.Schema), quote(table.Name), operation)
	}
	return j, err
}

func (j *jsonLines) Append(dst []byte, row uint16) (_ []byte, err error) {
	c := &j.batch.Changes[row]
	if c.LSN != j.commitAt {
		j.commit, j.commitAt = appendCommit(j.commit[:0], &c.Commit), c.LSN
	}
	dst = append(dst, j.commit...)
	dst = append(dst, j.operations[c.Operation]...)
	if dst, err = j.appendRow(dst, j.old, row, c.Operation != changes.Insert); err != nil {
		return nil, err
	}
	dst = append(dst, `,"new":`...)
	if dst, err = j.appendRow(dst, j.new, row, c.Operation != changes.Delete); err != nil {
		return nil, err
	}
	return append(dst, "}\n"...), nil
}

func appendCommit(dst []byte, c *changes.Commit) []byte {
	dst = strconv.AppendUint(append(dst, `{"xid":`...), uint64(c.XID), 10)
	dst = c.Time.AppendFormat(append(dst, `,"time":"`...), time.RFC3339Nano)
	dst = c.LSN.Append(append(dst, `","lsn":"`...))
	return append(dst, '"')
}
