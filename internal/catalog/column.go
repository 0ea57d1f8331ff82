package catalog

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Column is a row of pg_attribute.
type Column struct {
	Name string
	// Number counts from 1. System columns have negative ones.
	Number int
	attr.Layout
	// Type is nil for a dropped column.
	Type      *types.Type
	Modifier  int32
	Collation types.OID
	NotNull   bool
	// Generated is set for any generated column, and Virtual for one that is not stored.
	Generated, Virtual bool

	typeOID types.OID
	// missing is a one-element array with the value in tuples older than the column, or nil.
	missing []byte
}

// attributes returns the columns without their types, as the catalogs that define types need.
func (r *Relation) attributes() ([]*Column, error) {
	columns := make([]*Column, max(r.attributeCount, 0))
	err := r.db.eachWith(pgAttribute, "attrelid", r.OID, func(a *row) (err error) {
		c := &Column{
			Name:      a.Name("attname"),
			Number:    a.Int2("attnum"),
			Layout:    attr.Layout{Length: a.Int2("attlen"), Align: attr.AlignmentOf(a.Char("attalign"))},
			Modifier:  a.Int4("atttypmod"),
			Collation: a.oid("attcollation"),
			NotNull:   a.Bool("attnotnull"),
			Generated: a.Char("attgenerated") != 0,
			Virtual:   a.Char("attgenerated") == 'v',
			typeOID:   a.oid("atttypid"),
		}
		if c.Number < 1 {
			return nil
		}
		if c.Number > len(columns) || columns[c.Number-1] != nil || c.Align == 0 || c.Length == 0 || c.Length < attr.CString {
			return sqlstate.Corrupt("column %d of relation %q is described wrongly, or twice", c.Number, r.Name)
		}
		columns[c.Number-1] = c
		if a.Bool("atthasmissing") {
			c.missing, err = a.detoasted("attmissingval")
		}
		return err
	})
	if err == nil && slices.Contains(columns, nil) {
		err = r.db.lacks(pgAttribute, r.OID)
	}
	return columns, err
}

// Columns returns the columns by their number less one, dropped ones included.
func (r *Relation) Columns() ([]*Column, error) {
	return r.columns.Get(func() ([]*Column, error) {
		columns, err := r.attributes()
		if err != nil {
			return nil, err
		}
		for _, c := range columns {
			if c.typeOID == 0 {
				continue
			}
			if c.Type, err = r.db.Type(c.typeOID); err != nil {
				return nil, err
			}
		}
		return columns, nil
	})
}

var systemColumns = map[string]Column{
	"ctid":     {Number: heap.CtidColumn, typeOID: types.TidOID},
	"xmin":     {Number: heap.XminColumn, typeOID: types.XidOID},
	"cmin":     {Number: heap.CminColumn, typeOID: types.CidOID},
	"xmax":     {Number: heap.XmaxColumn, typeOID: types.XidOID},
	"cmax":     {Number: heap.CmaxColumn, typeOID: types.CidOID},
	"oid":      {Number: heap.OIDColumn, typeOID: types.OidOID},
	"tableoid": {Number: heap.TableOIDColumn, typeOID: types.OidOID},

	"pgsift_state":      {Number: heap.StateColumn, typeOID: types.TextOID, Collation: DefaultCollation},
	"pgsift_tuple":      {Number: heap.TupleColumn, typeOID: types.ByteaOID},
	"pgsift_deleted_by": {Number: heap.DeletedByColumn, typeOID: types.XidOID},
}

// Column returns the user or system column of a name, or nil.
func (r *Relation) Column(name string) (*Column, error) {
	columns, err := r.Columns()
	if err != nil {
		return nil, err
	}
	for _, c := range columns {
		if c.Name == name && c.Type != nil {
			return c, nil
		}
	}
	system, found := systemColumns[name]
	if !found || system.Number == heap.OIDColumn && !r.hasOIDs {
		return nil, nil
	}
	system.Name, system.Modifier, system.NotNull = name, types.NoModifier, system.Number != heap.DeletedByColumn
	system.Type, err = r.db.Type(system.typeOID)
	return &system, err
}

// ColumnNumbered returns the user or system column of a number, or nil.
func (r *Relation) ColumnNumbered(number int) (*Column, error) {
	for name, system := range systemColumns {
		if system.Number == number {
			return r.Column(name)
		}
	}
	columns, err := r.Columns()
	if number < 1 || number > len(columns) || columns[number-1].Type == nil {
		return nil, err
	}
	return columns[number-1], nil
}

func (c *Column) missingValue() (*types.Datum, error) {
	if c.missing == nil || c.Type == nil || c.Type.Kind == types.Unsupported {
		return nil, nil
	}
	elements, err := c.Type.ElementsOf(c.missing)
	if err != nil || len(elements) == 0 || elements[0].Null {
		return nil, err
	}
	return &elements[0].Datum, nil
}
