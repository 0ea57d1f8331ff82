// Package split lends a table to an engine that runs on many machines. One process plans: it pins a moment, and cuts the
// table into ranges of blocks. Others each read one range, as Arrow, and get the same rows however often they try.
package split

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/job/export/tabular"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Plan is all that the readers of a table must agree on.
type Plan struct {
	// Arguments are the flags that choose the database and the moment again.
	Arguments []string `json:"arguments"`
	Columns   []Column `json:"columns"`
	Ranges    []Range  `json:"ranges"`
}

// Column is a table's, as it is read.
type Column struct {
	Name string `json:"name"`
	// Type is that of a value, or of its elements if the column IsList. Every engine has these types.
	Type      string `json:"type"`
	Precision int    `json:"precision,omitzero"`
	Scale     int    `json:"scale,omitzero"`
	IsList    bool   `json:"is_list,omitzero"`

	// expression gives the values.
	expression string
}

// Range is some blocks of a table, or of one of its partitions.
type Range struct {
	Relation types.OID `json:"relation"`
	First    uint32    `json:"first"`
	// End is 0 in a relation's last range, which so meets a torn end.
	End uint32 `json:"end"`
}

var typeNames = map[tabular.Kind]string{
	tabular.Bool: "bool", tabular.Int16: "int16", tabular.Int32: "int32", tabular.Int64: "int64", tabular.UInt32: "int64",
	tabular.Float32: "float32", tabular.Float64: "float64", tabular.Date: "date", tabular.Timestamp: "timestamp",
	tabular.TimestampTZ: "timestamptz", tabular.Decimal: "decimal", tabular.Binary: "binary",
}

func newColumn(stored *catalog.Column, asText bool, style *types.Style) (Column, error) {
	form := tabular.Typed
	if asText {
		form = tabular.Text
	}
	described, err := tabular.NewColumn(0, conn.Column{Name: stored.Name, Type: stored.Type, Modifier: stored.Modifier}, form, style)
	if err != nil {
		return Column{}, err
	}
	c := Column{
		Name: described.Name, Type: typeNames[described.Kind], Precision: described.Precision, Scale: described.Scale, IsList: described.IsList(),
		expression: types.QuoteIdentifier(described.Name),
	}
	cast := ""
	switch kind := described.Kind; {
	case kind == tabular.UInt32:
		cast = "::int8"
	case asText || kind == tabular.Time || kind == tabular.UUID || kind == tabular.JSON:
		cast = "::text"
	}
	if c.Type == "" {
		c.Type = "string"
	}
	c.expression += cast
	if c.IsList && cast != "" {
		c.expression += "[]"
	}
	return c, nil
}

// columnsOf returns a table's by their names. asText has those to read as PostgreSQL prints them.
func columnsOf(table *catalog.Relation, asText []string, style *types.Style) (columns []Column, _ error) {
	all, err := table.Columns()
	if err != nil {
		return nil, err
	}
	for _, stored := range all {
		if stored.Type == nil {
			continue
		}
		c, err := newColumn(stored, slices.Contains(asText, table.Database().Codec().Display(stored.Name)), style)
		// A column that cannot be read keeps no other from it.
		if sqlstate.Is(err, sqlstate.FeatureNotSupported) {
			name := table.Database().Codec().Display(stored.Name)
			c, err = Column{Name: name, Type: "string", expression: types.QuoteIdentifier(name)}, nil
		}
		if err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	for _, name := range asText {
		if _, err := find(columns, name, table); err != nil {
			return nil, err
		}
	}
	return columns, nil
}

func find(columns []Column, name string, table *catalog.Relation) (Column, error) {
	at := slices.IndexFunc(columns, func(c Column) bool { return c.Name == name })
	if at < 0 {
		return Column{}, sqlstate.Errorf(sqlstate.UndefinedColumn, "%s has no column %q", table.QualifiedName(), name).
			WithHint("Give each name as the table has it, with no quotes.")
	}
	return columns[at], nil
}

// maxRanges is far above the tasks of any real job, and keeps a tiny size from filling memory.
const maxRanges = 1 << 20

// New cuts a table and its partitions or heirs into ranges of about so many bytes. Call it under source.Guard.
func New(table *catalog.Relation, asText []string, rangeBytes int64, style *types.Style) (p *Plan, err error) {
	if err := table.CheckScannable(); err != nil {
		return nil, err
	}
	p = &Plan{Ranges: []Range{}}
	if p.Columns, err = columnsOf(table, asText, style); err != nil {
		return nil, err
	}
	family, err := table.Family()
	if err != nil {
		return nil, err
	}
	for _, r := range family {
		if r.Kind == catalog.PartitionedTable {
			continue
		}
		if err := p.addRanges(r, rangeBytes); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) addRanges(r *catalog.Relation, rangeBytes int64) error {
	if absence, err := r.Absence(); err != nil {
		return err
	} else if absence != nil {
		return absence.Refusal()
	}
	size, err := r.Size()
	if err != nil {
		return err
	}
	blocks := size / page.Size
	// Long values are read with the rows that lead to them.
	if toast, _ := r.Toast(); toast != nil { // The ranges' readers report any failure.
		long, _ := toast.Size()
		size += long
	}
	count := max(min((size+rangeBytes-1)/rangeBytes, blocks), 1)
	if int64(len(p.Ranges))+count > maxRanges {
		return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "%s would have more than %d ranges", r.QualifiedName(), maxRanges).WithHint("Make them larger.")
	}
	for i := range count {
		p.Ranges = append(p.Ranges, Range{Relation: r.OID, First: uint32(blocks * i / count), End: uint32(blocks * (i + 1) / count)})
	}
	p.Ranges[len(p.Ranges)-1].End = 0
	return nil
}
