package history

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/transam"
)

// row is a version of a catalog's row.
type row = catalog.Object

// object names what has a timeline.
type object struct{ catalog, oid uint32 }

func objectOf(r *row) object { return object{r.Catalog, r.OID} }

// isTable is also true of a partitioned table and a materialized view.
func isTable(r *row) bool {
	kind := catalog.RelationKind(r.Kind)
	return r.Catalog == catalog.PgClass && (kind == catalog.OrdinaryTable || kind == catalog.PartitionedTable || kind == catalog.MaterializedView)
}

// standsIn returns the table for which a row is a stand-in while that is rewritten, or 0.
func standsIn(r *row) uint32 {
	if !isTable(r) {
		return 0
	}
	return r.Rewrites
}

// isNaming reports whether a catalog's rows may be needed to name what others do.
func isNaming(oid uint32) bool {
	switch oid {
	case catalog.PgClass, catalog.PgDatabase, catalog.PgNamespace, catalog.PgInherits, catalog.PgIndex, catalog.PgType:
		return true
	}
	return false
}

// hasTimeline reports whether a row is of something that a report may name along with its parts.
func hasTimeline(r *row) bool {
	switch r.Catalog {
	case catalog.PgDatabase, catalog.PgNamespace:
		return true
	case catalog.PgType:
		return r.OID >= transam.FirstNormalObjectID && !r.IsInternal
	case catalog.PgClass:
		kind := catalog.RelationKind(r.Kind)
		hasColumns := isTable(r) || kind == catalog.View || kind == catalog.CompositeType || kind == catalog.ForeignTable
		return hasColumns && r.OID >= transam.FirstNormalObjectID && r.Rewrites == 0 && !r.IsTemporary
	}
	return false
}
