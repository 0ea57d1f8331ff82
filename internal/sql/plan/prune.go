package plan

import (
	"encoding/binary"
	"slices"

	"github.com/pgsift/pgsift/internal/access/keyset"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/hashany"
	"github.com/pgsift/pgsift/internal/value/types"
)

// members returns those of the scan's relations that can hold a row which passes its conditions.
func (t *table) members() []*catalog.Relation {
	s := t.scan
	if s.Relation.Kind != catalog.PartitionedTable || len(t.mentioned) == 0 || !t.mayUseIndexes(s) {
		return s.Members
	}
	tree, err := s.Relation.PartitionTree()
	if err != nil {
		return s.Members // Reading them all gives the same rows.
	}
	pruned := map[*catalog.Relation]bool{}
	t.prune(tree, pruned)
	if len(pruned) == 0 {
		return s.Members
	}
	return slices.DeleteFunc(slices.Clone(s.Members), func(r *catalog.Relation) bool { return pruned[r] })
}

func (t *table) prune(tree *catalog.PartitionTree, pruned map[*catalog.Relation]bool) {
	mayHold := t.partitionTest(tree)
	for i := 0; i < len(tree.Children) && (mayHold != nil || tree.Divided); i++ {
		if child := tree.Children[i]; mayHold != nil && !mayHold(child.Bound) {
			markAll(child, pruned)
		} else if child.Partitioning != nil {
			t.prune(child, pruned)
		}
	}
}

func markAll(tree *catalog.PartitionTree, marks map[*catalog.Relation]bool) {
	marks[tree.Relation] = true
	for _, child := range tree.Children {
		markAll(child, marks)
	}
}

// partitionKey returns a key of a partitioned table as the conditions may mention it, or nil.
func (t *table) partitionKey(table *catalog.Relation, k catalog.PartitionKey) *searchKey {
	columns, err := table.Columns()
	if err != nil || !catalog.IsBuiltin(k.Class.OID) {
		return nil
	}
	order := (&catalog.IndexKey{Class: k.Class, Collation: k.Collation}).Order()
	key := &searchKey{slot: -1, typ: k.Class.Input, order: order}
	var own *types.Type
	if k.Column == 0 {
		key.value = t.storedKey(table, k)
		if key.value == nil {
			return nil
		}
		own = key.value.Type
	} else if key.slot = t.scan.position(columns[k.Column-1].Name); key.slot < 0 {
		return nil
	} else {
		own = t.scan.Columns[key.slot].Type
	}
	if key.typ.Pseudo {
		key.typ = own
	}
	// Rows were routed under the server's own order, which this host must share.
	if key.compare, err = key.typ.Comparer(order); err != nil || order != nil && !order.Descendable() || key.typ.Kind == types.JSONB {
		return nil
	}
	return key
}

// partitionTest returns a test of whether a child's bound admits a wanted row, or nil if any may.
func (t *table) partitionTest(tree *catalog.PartitionTree) func(*catalog.PartitionBound) bool {
	var keys []*searchKey
	var wanted []keyset.Set
	for _, k := range tree.Partitioning.Keys {
		key := t.partitionKey(tree.Relation, k)
		if key == nil {
			break
		}
		m := t.match(t.conditions, key)
		if len(m.used) == 0 {
			break
		}
		keys, wanted = append(keys, key), append(wanted, m.keys)
	}
	switch {
	case len(keys) == 0:
		return nil
	case tree.Partitioning.Strategy == catalog.ByHash:
		return hashTest(keys, wanted, len(tree.Partitioning.Keys))
	}
	compare := keys[0].compare
	return func(bound *catalog.PartitionBound) bool {
		if !bound.IsDefault {
			return !keyset.Intersect(firstKeyOf(bound, compare), wanted[0], compare).IsEmpty() && admitsRest(bound, keys, wanted)
		}
		// With several keys, one value of the first can lie partly in no partition.
		var taken []keyset.Set
		for _, child := range tree.Children {
			if !child.Bound.IsDefault && len(tree.Partitioning.Keys) == 1 {
				taken = append(taken, firstKeyOf(child.Bound, compare))
			}
		}
		return !keyset.Union(taken, compare).Includes(wanted[0], compare)
	}
}

// firstKeyOf returns the values of the first key that a list or range partition can hold.
func firstKeyOf(bound *catalog.PartitionBound, compare types.Comparer) keyset.Set {
	if bound.Strategy == catalog.ByRange {
		return rangeAt(bound, 0, true, true)
	}
	sets := make([]keyset.Set, len(bound.Values))
	for i, value := range bound.Values {
		sets[i].Null = value.Null
		if !value.Null {
			sets[i] = keyset.Point(value.Datum)
		}
	}
	return keyset.Union(sets, compare)
}

// rangeAt returns the values of one key in a range partition, given which of its ends the earlier keys lie on.
func rangeAt(bound *catalog.PartitionBound, key int, onLower, onUpper bool) keyset.Set {
	edge := func(value catalog.BoundValue, side keyset.Side) keyset.Edge {
		return keyset.Edge{Side: [...]keyset.Side{keyset.Bottom, side, keyset.Top}[value.Infinite+1], Value: value.Datum}
	}
	within := keyset.NotNull().Ranges[0]
	if onLower {
		within.Low = edge(bound.Lower[key], keyset.Below)
	}
	// The upper end is left out, but only the last key has the final say.
	if onUpper && key == len(bound.Upper)-1 {
		within.High = edge(bound.Upper[key], keyset.Below)
	} else if onUpper {
		within.High = edge(bound.Upper[key], keyset.Above)
	}
	return keyset.Set{Ranges: []keyset.Range{within}}
}

// admitsRest tests a range partition's later keys, for as long as each earlier one is pinned to one of its ends.
func admitsRest(bound *catalog.PartitionBound, keys []*searchKey, wanted []keyset.Set) bool {
	onLower, onUpper := true, true
	for i := 1; i < len(keys); i++ {
		pinned, compare := wanted[i-1].Ranges, keys[i-1].compare
		if len(pinned) != 1 || !pinned[0].IsPoint(compare) {
			break
		}
		on := func(end catalog.BoundValue) bool {
			return end.Infinite == 0 && compare(end.Datum, pinned[0].Low.Value) == 0
		}
		onLower, onUpper = onLower && on(bound.Lower[i-1]), onUpper && on(bound.Upper[i-1])
		if keyset.Intersect(rangeAt(bound, i, onLower, onUpper), wanted[i], keys[i].compare).IsEmpty() {
			return false
		}
	}
	return true
}

// The constants of PostgreSQL's hash of a partition key.
const (
	partitionSeed = 0x7A5B22367996DCFD
	combineOffset = 0x49A0F4DD15E5A8E3
)

// hashTest hashes every combination of the wanted values, if all the keys have a few.
func hashTest(keys []*searchKey, wanted []keyset.Set, keyCount int) func(*catalog.PartitionBound) bool {
	const maxCombinations = 1 << 12
	hashes := []uint64{0}
	for i, key := range keys {
		if len(keys) < keyCount || len(hashes)*len(wanted[i].Ranges) > maxCombinations {
			return nil
		}
		var next []uint64
		if wanted[i].Null {
			next = slices.Clone(hashes) // A NULL adds nothing.
		}
		for _, r := range wanted[i].Ranges {
			hash, known := hashOf(key, r.Low.Value)
			if !known || !r.IsPoint(key.compare) {
				return nil
			}
			for _, sum := range hashes {
				next = append(next, sum^(hash+combineOffset+sum<<54+sum>>7))
			}
		}
		hashes = next
	}
	return func(bound *catalog.PartitionBound) bool {
		return bound.Modulus < 1 || slices.ContainsFunc(hashes, func(h uint64) bool { return h%uint64(bound.Modulus) == uint64(bound.Remainder) })
	}
}

func hashOf(key *searchKey, value types.Datum) (hash uint64, known bool) {
	switch key.typ.Kind {
	case types.Int2, types.Int4, types.Int8, types.ObjectID, types.Date, types.Time, types.Timestamp, types.TimestampTZ:
		// The high half is folded in so that equal integers of any width hash alike.
		folded := uint32(value.Word) ^ uint32(value.Word>>32) ^ uint32(value.Word>>63)
		return hashany.SeededSum(binary.LittleEndian.AppendUint32(nil, folded), partitionSeed), true
	case types.Text, types.Name, types.Bytea, types.UUID:
		return hashany.SeededSum(value.Bytes, partitionSeed), key.order == nil || key.order.Deterministic()
	default:
		return 0, false
	}
}
