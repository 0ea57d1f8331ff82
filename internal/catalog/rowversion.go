package catalog

import (
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/tid"
)

// aclItemOID is that of the type aclitem.
const aclItemOID = 1033

// TID returns the row's place in its catalog, which tells its versions apart.
func (r *Row) TID() tid.TID { return r.at }

// Differences names the columns in which another version of the row has other values.
func (r *Row) Differences(other *Row) []string { return r.row.Differences(&other.Row) }

// Grants returns the elements of an array of aclitem, which may be NULL.
func (r *Row) Grants(column string) (grants []types.Grant) {
	elements, err := r.reader.DB.elements(&r.row, column, aclItemOID)
	r.reader.Fail(err)
	for _, e := range elements {
		grants = append(grants, types.LoadGrant(e.Bytes))
	}
	return grants
}
