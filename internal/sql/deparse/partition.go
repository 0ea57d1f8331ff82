package deparse

import (
	"slices"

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
		w.Fail(err)
		if table == nil {
			return w.absent()
		}
		partitioning, err := table.Partitioning()
		w.Fail(err)
		if partitioning == nil {
			return w.absent()
		}
		w.enterTable(table)
		return strategyWords[partitioning.Strategy] + " (" + joined(partitioning.Keys, ", ", func(key catalog.PartitionKey) string {
			column := w.keyColumn(table, key.Column, key.Expression)
			return column.text + w.collateClause(keyCollation(key), column.collation) + w.classClause(key.Class.OID, column.typ)
		}) + ")"
	})
}

// simplified prints a key's expression as the server holds it in memory, with its constant parts
// computed. Beyond the widening of an integer, it refuses what that would change.
func (w *writer) simplified(n node) string {
	w.checkUnchanged(n)
	w.widensIntegers = true
	defer func() { w.widensIntegers = false }()
	return w.typed(n)
}

// isWidenedInteger reports whether n casts an integer constant to bigint or numeric.
func (w *writer) isWidenedInteger(n node) bool {
	if n.Word != "FUNCEXPR" || castInput(n).Word != "CONST" || castInput(n).Field("constisnull").IsTrue() {
		return false
	}
	signature := w.function(oidOf(n, "funcid")).Signature
	return signature == "int8(int4)" || signature == "numeric(int4)"
}

// checkUnchanged refuses an expression that simplifying might change, and reports whether it is a constant.
func (w *writer) checkUnchanged(n node) (isConstant bool) {
	const sqlLanguage = 14
	switch {
	case n.Word == "VAR":
		return false
	case n.Word == "CONST" && !n.Field("constisnull").IsTrue() || w.isWidenedInteger(n):
		return true
	case n.Word == "RELABELTYPE" || n.Word == "COERCEVIAIO":
		if arg := n.Field("arg"); arg.Word != "RELABELTYPE" && !w.checkUnchanged(arg) {
			return false
		}
	case n.Word == "FUNCEXPR" || n.Word == "OPEXPR":
		f, args := w.RoutineRow(max(oidOf(n, "funcid"), oidOf(n, "opfuncid"))), n.Field("args").Items
		variables := slices.DeleteFunc(slices.Clone(args), w.checkUnchanged)
		if len(variables) > 0 && f.OID("prolang") != sqlLanguage && f.Int2("pronargs") == len(args) && f.Name("proname") != "booleq" && f.Name("proname") != "boolne" {
			return false
		}
	}
	w.refuse("the constraint of a table whose partition key has a constant part, or is of kind %.40s", n.Word)
	return false
}
