package deparse

import (
	"slices"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// The strategy numbers of a B-tree's operators.
const (
	less = 1 + iota
	lessOrEqual
	equal
	greaterOrEqual
	greater
)

// PartitionConstraint is pg_get_partition_constraintdef: what a partition's place implies of its rows.
func (p Printer) PartitionConstraint(oid types.OID) (string, error) {
	return p.run(func(w *writer) string {
		partition, err := w.DB.Relation(oid)
		w.Fail(err)
		var conditions []string
		for partition != nil && partition.IsPartition && partition.Kind != catalog.OrdinaryIndex && partition.Kind != catalog.PartitionedIndex && w.descend() {
			parent, err := partition.Parent()
			w.Fail(err)
			if parent == nil {
				return w.refuse("the constraint of a partition that is being detached")
			}
			conditions, partition = slices.Concat(w.boundConditions(parent, partition), conditions), parent
		}
		if len(conditions) == 0 {
			return w.absent()
		}
		return combine(conditions, "AND")
	})
}

func combine(conditions []string, word string) string {
	if len(conditions) == 1 {
		return conditions[0]
	}
	return "(" + strings.Join(conditions, " "+word+" ") + ")"
}

// boundKey is a key of a partitioned table, ready to be compared with bounds.
type boundKey struct {
	catalog.PartitionKey
	typ       *types.Type
	collation types.OID
	// text is the key itself, and operand the same as its class's operators take it.
	text, operand string
	operandType   types.OID
}

// boundValue is a value of a bound, with the constant that it is stored as.
type boundValue struct {
	catalog.BoundValue
	constant node
}

type bound struct {
	*catalog.PartitionBound
	values, lower, upper []boundValue
}

func (w *writer) boundKeys(table *catalog.Relation) (keys []boundKey) {
	partitioning, err := table.Partitioning()
	w.Fail(err)
	if partitioning == nil || err != nil {
		return nil
	}
	w.enterTable(table)
	for _, key := range partitioning.Keys {
		column := w.keyColumn(table, key.Column, key.Expression)
		t, err := w.DB.Type(column.typ)
		w.Fail(err)
		if err != nil {
			return nil
		}
		if t.Kind == types.Composite {
			w.refuse("the constraint of a table that is partitioned by rows")
		}
		k := boundKey{PartitionKey: key, typ: t, collation: column.collation, text: column.text, operandType: t.OID}
		if key.Column == 0 {
			k.text = w.simplified(key.Expression)
		}
		k.operand = k.text
		if input := key.Class.Input; input != t && !input.Pseudo || keyCollation(key) != column.collation {
			k.operand, k.operandType = "("+k.text+")::"+w.modifiedType(input.OID, -1), input.OID
		}
		keys = append(keys, k)
	}
	return keys
}

func (w *writer) boundOf(partition *catalog.Relation, keys int) bound {
	decoded, err := partition.Bound()
	w.Fail(err)
	tree, err := partition.BoundTree()
	w.Fail(err)
	if w.Failed() || decoded == nil ||
		decoded.Strategy == catalog.ByRange && !decoded.IsDefault && (len(decoded.Lower) != keys || len(decoded.Upper) != keys) {
		w.malformed()
		return bound{PartitionBound: &catalog.PartitionBound{}}
	}
	pair := func(values []catalog.BoundValue, field string) (paired []boundValue) {
		for i, value := range values {
			constant := tree.Field(field).Item(i)
			if constant.Word != "CONST" {
				constant = constant.Field("value")
			}
			paired = append(paired, boundValue{value, constant})
		}
		return paired
	}
	return bound{decoded, pair(decoded.Values, "listdatums"), pair(decoded.Lower, "lowerdatums"), pair(decoded.Upper, "upperdatums")}
}

func (w *writer) boundConditions(table, partition *catalog.Relation) []string {
	keys := w.boundKeys(table)
	b := w.boundOf(partition, len(keys))
	switch {
	case len(keys) == 0 || w.Failed():
		return []string{w.malformed()}
	case b.IsDefault:
		return w.defaultConditions(table, keys)
	case b.Strategy == catalog.ByList:
		return w.listConditions(keys[0], b.values)
	case b.Strategy == catalog.ByRange:
		return slices.Concat(notNull(keys), w.rangeConditions(keys, b))
	}
	return []string{"satisfies_hash_partition('" + itoa(int(table.OID)) + "'::oid, " + itoa(b.Modulus) + ", " + itoa(b.Remainder) + ", " +
		joined(keys, ", ", func(k boundKey) string { return k.text }) + ")"}
}

func notNull(keys []boundKey) (conditions []string) {
	for _, k := range keys {
		conditions = append(conditions, "("+k.text+" IS NOT NULL)")
	}
	return conditions
}

func (w *writer) keyOperator(k boundKey, strategy int) string {
	for _, member := range w.FamilyOperators(k.Class.Family) {
		if input := k.Class.Input.OID; member.Int2("amopstrategy") == strategy && member.OID("amoplefttype") == input && member.OID("amoprighttype") == input {
			return w.operatorName(member.OID("amopopr"), k.operandType, k.typ.OID)
		}
	}
	return w.malformed()
}

func (w *writer) comparison(k boundKey, strategy int, v boundValue) string {
	return "(" + k.operand + " " + w.keyOperator(k, strategy) + " " + w.typed(v.constant) + ")"
}

// order returns how a key's values compare.
func (w *writer) order(k boundKey) types.Comparer {
	compare, err := k.typ.Comparer(k.Collation)
	w.Fail(err)
	if err != nil || !catalog.IsBuiltin(k.Class.OID) || strings.HasSuffix(k.Class.Name, "_pattern_ops") {
		w.refuse("the constraint of a partition under the operator class %s", k.Class.Name)
		return func(_, _ types.Datum) int { return 0 }
	}
	return compare
}

func (w *writer) listConditions(k boundKey, all []boundValue) []string {
	values := slices.DeleteFunc(slices.Clone(all), func(v boundValue) bool { return v.Null })
	var tests []string
	if len(values) > 1 && k.typ.Element == nil {
		constants := joined(values, ", ", func(v boundValue) string { return w.typed(v.constant) })
		tests = []string{"(" + k.operand + " " + w.keyOperator(k, equal) + " ANY (ARRAY[" + constants + "]))"}
	} else {
		for _, v := range values {
			tests = append(tests, w.comparison(k, equal, v))
		}
	}
	switch isNull := "(" + k.text + " IS NULL)"; {
	case len(values) == 0:
		return []string{isNull}
	case len(values) < len(all):
		return []string{combine([]string{isNull, combine(tests, "OR")}, "OR")}
	}
	return append(notNull([]boundKey{k}), combine(tests, "OR"))
}

// rangeConditions fixes the leading keys on which both ends agree, and limits the rest from each end.
func (w *writer) rangeConditions(keys []boundKey, b bound) (conditions []string) {
	lower, upper := b.lower, b.upper
	for len(keys) > 1 && lower[0].Infinite == 0 && upper[0].Infinite == 0 && w.order(keys[0])(lower[0].Datum, upper[0].Datum) == 0 {
		conditions = append(conditions, w.comparison(keys[0], equal, lower[0]))
		keys, lower, upper = keys[1:], lower[1:], upper[1:]
	}
	// Past its last key, the lower end is as if it went on with MINVALUE, and the upper end too.
	limit := func(end []boundValue, strict, inclusive, openTowards int) {
		var alternatives, agreed []string
		for i := 0; i < len(end) && end[i].Infinite == 0; i++ {
			strategy, next := strict, -1
			if i+1 < len(end) {
				next = end[i+1].Infinite
			}
			if next == openTowards {
				strategy = inclusive
			}
			alternatives = append(alternatives, combine(slices.Concat(agreed, []string{w.comparison(keys[i], strategy, end[i])}), "AND"))
			agreed = append(agreed, w.comparison(keys[i], equal, end[i]))
		}
		if alternatives != nil {
			conditions = append(conditions, combine(alternatives, "OR"))
		}
	}
	limit(lower, greater, greaterOrEqual, -1)
	limit(upper, less, lessOrEqual, 1)
	return conditions
}

// defaultConditions denies the bounds of all the other partitions.
func (w *writer) defaultConditions(table *catalog.Relation, keys []boundKey) []string {
	partitions, err := table.Partitions()
	w.Fail(err)
	var values []boundValue
	var ranges []string
	for _, partition := range partitions {
		b := w.boundOf(partition, len(keys))
		values = append(values, b.values...)
		if b.lower == nil {
			continue
		}
		conditions := w.rangeConditions(keys, b)
		if conditions == nil {
			conditions = notNull(keys)
		}
		ranges = append(ranges, combine(conditions, "AND"))
	}
	if values == nil && ranges == nil {
		return nil
	}
	// Both kinds are listed in the order of their values.
	compare := w.order(keys[0])
	if ranges != nil {
		return []string{"(NOT " + combine(append(notNull(keys), combine(ranges, "OR")), "AND") + ")"}
	}
	for i, v := range values {
		values[i].constant = v.constant.Map(func(field string, child node) node {
			if field == "constcollid" {
				child.Word = itoa(int(keys[0].collation))
			}
			return child
		})
	}
	nulls := slices.DeleteFunc(slices.Clone(values), func(v boundValue) bool { return !v.Null })
	values = slices.DeleteFunc(values, func(v boundValue) bool { return v.Null })
	slices.SortFunc(values, func(a, b boundValue) int { return compare(a.Datum, b.Datum) })
	return []string{"(NOT " + combine(w.listConditions(keys[0], append(values, nulls...)), "AND") + ")"}
}
