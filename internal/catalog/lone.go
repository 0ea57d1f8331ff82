package catalog

import (
	"math"

	"github.com/pgsift/pgsift/internal/access/btree"
	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/toast"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// LoneName is what a table's file is called when it is read by itself.
const LoneName = "t"

// loneOID is the last that a cluster would hand out.
const loneOID = math.MaxUint32

// loneFiles are those of a table from another cluster. toast may be nil.
type loneFiles struct {
	pages *source.Relation
	toast *toast.Table
}

// LoneColumn is a column as the user describes it.
type LoneColumn struct {
	Name     string
	Type     *types.Type
	Modifier int32
}

// HoldOnly makes some pages of another cluster the table LoneName, in place of all the database's own. The database
// then only lends its built-in types and functions. toastPages may be nil. Call it before any query.
func (d *Database) HoldOnly(described []LoneColumn, pages, toastPages *source.Relation) error {
	schemas, err := d.schemaSet()
	if err != nil {
		return err
	}
	r := &Relation{
		OID: loneOID, Name: LoneName, SchemaOID: schemas.oids["public"], Kind: OrdinaryTable, EstimatedPages: pages.Blocks(), EstimatedRows: -1,
		db: d, attributeCount: len(described), populated: true, lone: &loneFiles{pages: pages},
	}
	if toastPages != nil {
		r.lone.toast = &toast.Table{Pages: toastPages, Index: func() (*btree.Index, error) { return nil, errNoToastFile }}
		toastPages.SetOwner(func() string { return "the TOAST file" })
	}
	pages.SetOwner(r.describe)
	columns := make([]*Column, len(described))
	for i, c := range described {
		layout := attr.Layout{Length: c.Type.Length, Align: c.Type.Align}
		columns[i] = &Column{Name: c.Name, Number: i + 1, Layout: layout, Type: c.Type, Modifier: c.Modifier, Collation: c.Type.Collation, typeOID: c.Type.OID}
	}
	_, _ = r.columns.Get(func() ([]*Column, error) { return columns, nil }) // It cannot fail.
	d.lone = r
	d.cluster.Log.Disown(pages)
	table, err := r.Heap()
	if err != nil {
		return err
	}
	return checkColumnsFit(table)
}

// IsLone reports whether HoldOnly made the relation.
func (r *Relation) IsLone() bool { return r.lone != nil }

// checkColumnsFit fails if most rows of the first sound pages are not laid out as the columns say, since their values would be wrong.
func checkColumnsFit(table *heap.Table) error {
	const sampledRows = 1000
	rows, misfits, widest := 0, 0, 0
	for block := uint32(0); block < table.Pages.Blocks() && rows < sampledRows; block++ {
		p, err := table.Pages.Page(block)
		if err == nil && !p.IsNew() && len(p.Special()) > heappage.MaxSpecialSize {
			return sqlstate.Errorf(sqlstate.WrongObjectType, "the file is an index's, not a table's").WithHint("Give the file of its table.")
		}
		for n := 1; err == nil && n <= p.Lines(); n++ {
			if t := heappage.TupleAt(p, n); t != nil {
				rows, widest = rows+1, max(widest, t.Attributes())
				if !table.Fits(t) {
					misfits++
				}
			}
		}
	}
	const tolerated = 100
	if misfits*tolerated <= rows {
		return nil
	}
	return sqlstate.Errorf(sqlstate.DatatypeMismatch, "the columns do not fit %d of the file's first %d rows", misfits, rows).
		WithDetail("Those rows have up to %d columns, and %d are given.", widest, len(table.Columns)).
		WithHint("List every column that the table has had, in order, dropped ones too. Give an enum as oid, and any other type of your own as bytea.")
}

var errNoToastFile = sqlstate.Errorf(sqlstate.UndefinedFile, "it is in the table's TOAST file, which --toast-file takes")

// Fetch implements heap.Toast. Without an index, every chunk with the value's id counts.
func (l *loneFiles) Fetch(value attr.Pointer, mem *memctx.Context) ([]byte, error) {
	whole, err := l.Recover(value, func(heappage.Tuple) bool { return true }, mem)
	if whole == nil && err == nil {
		return nil, sqlstate.Corrupt("the TOAST file lacks value %d", value.Value)
	}
	return whole, err
}

// Recover implements heap.Toast.
func (l *loneFiles) Recover(value attr.Pointer, owned func(heappage.Tuple) bool, mem *memctx.Context) ([]byte, error) {
	if l.toast == nil {
		return nil, errNoToastFile
	}
	value.Table = uint32(l.toast.OID)
	return l.toast.Recover(value, owned, mem)
}
