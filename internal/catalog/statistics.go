package catalog

import (
	"strconv"

	"github.com/pgsift/pgsift/internal/value/types"
)

// Statistics is what ANALYZE found in a column.
type Statistics struct {
	NullShare float64
	// Distinct is a count of values or, if negative, a share of the rows. It is 0 if unknown.
	Distinct float64
	// Common has the most common values, and Frequencies the share of the rows that has each.
	Common      []types.Element
	Frequencies []float64
	// Histogram has values that divide the remaining ones into equal parts.
	Histogram []types.Element
	// Correlation is 1 or -1 if the rows lie in the order of this column, and 0 if at random.
	Correlation float64
}

// Statistics returns what is known of a column, or nil. Statistics change only
// the speed of a query, so any that are damaged count as absent.
func (r *Relation) Statistics(column *Column) *Statistics {
	found, _ := r.statistics.get(column.Number, func() (found *Statistics, _ error) {
		err := r.db.eachWith(pgStatistic, "starelid", r.OID, func(s *row) (err error) {
			if s.Int2("staattnum") == column.Number && !s.Bool("stainherit") {
				found, err = r.db.decodeStatistics(s, column.Type)
			}
			return err
		})
		if err != nil {
			found = nil
		}
		return found, nil
	})
	return found
}

func (d *Database) decodeStatistics(r *row, t *types.Type) (*Statistics, error) {
	const slots, commonKind, histogramKind, correlationKind = 5, 1, 2, 3
	s := &Statistics{NullShare: r.Float4("stanullfrac"), Distinct: r.Float4("stadistinct")}
	for i := 1; i <= slots; i++ {
		slot := strconv.Itoa(i)
		kind := r.Int2("stakind" + slot)
		if kind < commonKind || kind > correlationKind {
			continue
		}
		numbers, err := d.elements(r, "stanumbers"+slot, types.Float4OID)
		if err != nil {
			return nil, err
		}
		values, err := d.elements(r, "stavalues"+slot, t.OID)
		switch {
		case err != nil:
			return nil, err
		case kind == commonKind && len(values) == len(numbers):
			s.Common = values
			for _, n := range numbers {
				s.Frequencies = append(s.Frequencies, n.Float())
			}
		case kind == histogramKind:
			s.Histogram = values
		case kind == correlationKind && len(numbers) == 1:
			s.Correlation = numbers[0].Float()
		}
	}
	return s, nil
}
