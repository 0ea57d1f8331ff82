package catalog

import (
	"encoding/binary"
	"math"

	"github.com/pgsift/pgsift/internal/value/types"
)

// ExtendedStatistics is what ANALYZE found for CREATE STATISTICS on a table. Columns are
// given by their numbers, and those of expressions are negative.
type ExtendedStatistics struct {
	Distinct     []DistinctCount
	Dependencies []Dependency
	Common       []CommonList
}

// DistinctCount is how many combinations of values some columns have.
type DistinctCount struct {
	Columns []int
	Count   float64
}

// Dependency says in which share of the rows some columns' values determine another's.
type Dependency struct {
	From   []int
	To     int
	Degree float64
}

// CommonList has the most common combinations of some columns' values.
type CommonList struct {
	Columns []int
	Items   []CommonItem
}

// CommonItem is one combination. Base is the frequency that it would have if the columns were independent.
type CommonItem struct {
	Values          []types.Element
	Frequency, Base float64
}

// ForeignKey says that some columns of a table have values that some unique columns of another have.
type ForeignKey struct {
	Columns, Referenced []int
	Table               types.OID
}

// ForeignKeys returns the table's foreign keys, for estimates only: they need not hold, and any that are damaged count as absent.
func (r *Relation) ForeignKeys() []ForeignKey {
	keys, _ := r.foreignKeys.Get(func() (keys []ForeignKey, _ error) {
		reader := Reader{DB: r.db}
		for _, row := range reader.With("pg_constraint", "conrelid", r.OID) {
			if row.Char("contype") != 'f' {
				continue
			}
			key := ForeignKey{columnNumbers(row, "conkey"), columnNumbers(row, "confkey"), row.OID("confrelid")}
			if len(key.Columns) > 0 && len(key.Columns) == len(key.Referenced) && reader.Err() == nil {
				keys = append(keys, key)
			}
		}
		return keys, nil
	})
	return keys
}

func columnNumbers(row *Row, column string) (numbers []int) {
	for _, word := range row.Words(column, types.Int2OID) {
		numbers = append(numbers, int(word))
	}
	return numbers
}

// ExtendedStatistics returns those of all the table's statistics objects together. Any that are damaged count as absent.
func (r *Relation) ExtendedStatistics() *ExtendedStatistics {
	found, _ := r.extended.Get(func() (*ExtendedStatistics, error) {
		found, reader := &ExtendedStatistics{}, Reader{DB: r.db}
		columns, _ := r.Columns() // Without them there are no common lists.
		for _, object := range reader.With("pg_statistic_ext", "stxrelid", r.OID) {
			if object.Has("stxndistinct") {
				found.Distinct = append(found.Distinct, decodeDistinctCounts([]byte(object.Text("stxndistinct")))...)
				found.Dependencies = append(found.Dependencies, decodeDependencies([]byte(object.Text("stxdependencies")))...)
				continue
			}
			// A parent has a second row, for its heirs' rows too. Either serves.
			data := reader.Find("pg_statistic_ext_data", "stxoid", object.OID("oid"))
			if data == nil {
				continue
			}
			found.Distinct = append(found.Distinct, decodeDistinctCounts([]byte(data.Text("stxdndistinct")))...)
			found.Dependencies = append(found.Dependencies, decodeDependencies([]byte(data.Text("stxddependencies")))...)
			var keys []*Column
			for _, number := range object.Vector("stxkeys", 2) {
				if number >= 1 && int(number) <= len(columns) {
					keys = append(keys, columns[number-1])
				}
			}
			if list, isSound := decodeCommonList([]byte(data.Text("stxdmcv")), keys); isSound {
				found.Common = append(found.Common, list)
			}
		}
		return found, nil
	})
	return found
}

// The magic numbers of the three kinds, each of which is followed by its version and its count of items.
const (
	statsNDistinctMagic = 0xA352BFA4
	statsDepsMagic      = 0xB4549A2C
	statsMCVMagic       = 0xE1A651C2
	statsTypeBasic      = 1
	// statsMaxDimensions is the most columns and expressions in one object.
	statsMaxDimensions = 8
)

// statsReader reads unaligned fields. Past the end, or once bad is set, it gives zeros.
type statsReader struct {
	rest []byte
	bad  bool
}

func (r *statsReader) take(size int) []byte {
	r.bad = r.bad || size < 0 || size > len(r.rest)
	if r.bad {
		return nil
	}
	taken := r.rest[:size:size]
	r.rest = r.rest[size:]
	return taken
}

// signed reads an integer of up to 8 bytes.
func (r *statsReader) signed(size int) int64 {
	var word [8]byte
	copy(word[8-size:], r.take(size))
	return int64(binary.LittleEndian.Uint64(word[:])) >> (64 - 8*size)
}

func (r *statsReader) number(size int) int { return int(r.signed(size)) }

// figure reads a float that must lie between 0 and most.
func (r *statsReader) figure(most float64) float64 {
	f := math.Float64frombits(uint64(r.signed(8)))
	r.bad = r.bad || !(f >= 0 && f <= most)
	return f
}

func (r *statsReader) columns(count int) (numbers []int) {
	r.bad = r.bad || count < 2 || count > statsMaxDimensions
	for i := 0; i < count && !r.bad; i++ {
		numbers = append(numbers, r.number(2))
	}
	return numbers
}

func openStats(stored []byte, magic uint32) (r *statsReader, items int) {
	r = &statsReader{rest: stored}
	if uint32(r.signed(4)) != magic || r.signed(4) != statsTypeBasic {
		r.bad = true
	}
	return r, r.number(4)
}

func decodeDistinctCounts(stored []byte) (counts []DistinctCount) {
	r, items := openStats(stored, statsNDistinctMagic)
	for range items {
		count := DistinctCount{Count: r.figure(math.MaxFloat64)}
		count.Columns = r.columns(r.number(4))
		if r.bad {
			return nil
		}
		counts = append(counts, count)
	}
	return counts
}

func decodeDependencies(stored []byte) (dependencies []Dependency) {
	r, items := openStats(stored, statsDepsMagic)
	for range items {
		degree := r.figure(1)
		columns := r.columns(r.number(2))
		if r.bad {
			return nil
		}
		last := len(columns) - 1
		dependencies = append(dependencies, Dependency{columns[:last], columns[last], degree})
	}
	return dependencies
}

// decodeCommonList reads a list that has only columns, of types whose values it knows. After the header come each
// column's type, then a DimensionInfo for each, then each one's distinct values, and then the items, which point into those.
func decodeCommonList(stored []byte, columns []*Column) (list CommonList, isSound bool) {
	const dimensionInfoBytes = 20
	r, items := openStats(stored, statsMCVMagic)
	r.bad = r.bad || r.number(2) != len(columns) || len(columns) == 0
	for _, column := range columns {
		if types.OID(r.signed(4)) == 0 || column.Type == nil {
			return list, false
		}
		list.Columns = append(list.Columns, column.Number)
	}
	counts, values := make([]int, len(columns)), make([][]types.Datum, len(columns))
	for i := range counts {
		counts[i] = r.number(4)
		r.take(dimensionInfoBytes - 4)
	}
	for i, column := range columns {
		for len(values[i]) < counts[i] && !r.bad {
			values[i] = append(values[i], r.value(column.Type))
		}
	}
	for len(list.Items) < items && !r.bad {
		nulls := r.take(len(columns))
		item := CommonItem{Values: make([]types.Element, len(columns)), Frequency: r.figure(1), Base: r.figure(1)}
		for i, isNull := range nulls {
			at := int(uint16(r.signed(2)))
			item.Values[i].Null = isNull != 0 || at >= len(values[i])
			if !item.Values[i].Null {
				item.Values[i].Datum = values[i][at]
			}
		}
		list.Items = append(list.Items, item)
	}
	return list, !r.bad
}

func (r *statsReader) value(t *types.Type) (value types.Datum) {
	switch {
	case t.Kind.OrderedByWord() && t.Length > 0 && t.Length <= 8:
		value.Word = r.signed(t.Length)
	case t.Kind == types.Text || t.Kind == types.Bpchar:
		value.Bytes = r.take(r.number(4))
	case t.Kind == types.UUID:
		value.Bytes = r.take(t.Length)
	default:
		r.bad = true
	}
	return value
}
