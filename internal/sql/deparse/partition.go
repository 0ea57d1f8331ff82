package deparse

import (
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

var strategyWords = map[catalog.PartitionStrategy]string{catalog.ByHash: "HASH", catalog.ByList: "LIST", catalog.ByRange: "RANGE"}

func keyCollation(key catalog.PartitionKey) types.OID {
	if key.Collation == nil {
		return 0
	}
	return types.OID(key.Collation.OID())
}

// PartitionKeyDefinition is pg_get_partkeydef.
func (p Printer) PartitionKeyDefinition(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		table, err := w.DB.Relation(oid)
		if w.Fail(err); table == nil {
			return w.absent()
		}
		partitioning, err := table.Partitioning()
		if w.Fail(err); partitioning == nil {
			return w.absent()
		}
		w.enterTable(table)
		return strategyWords[partitioning.Strategy] + " (" + joined(partitioning.Keys, ", ", func(key catalog.PartitionKey) string {
			column := w.keyColumn(table, key.Column, key.Expression)
			return column.text + w.collateClause(keyCollation(key), column.collation) + w.classClause(key.Class.OID, column.typ)
		}) + ")"
	})
}
