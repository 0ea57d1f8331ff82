package catalog

import (
	"strings"

	"github.com/pgsift/pgsift/internal/access/brin"
	"github.com/pgsift/pgsift/internal/format/attr"
)

// BRIN returns the descriptor of a BRIN index.
func (i *Index) BRIN() (*brin.Index, error) { return i.brin.Get(i.openBRIN) }

func (i *Index) openBRIN() (*brin.Index, error) {
	stored, err := i.Columns()
	if err != nil {
		return nil, err
	}
	columns := make([]brin.Column, len(i.Keys))
	for n, key := range i.Keys {
		column := &columns[n]
		// Later columns' values cannot be found without stepping over this one's.
		column.Stored = summaryLayout(key.Class, stored[n].Layout)
		if column.Stored == nil {
			break
		}
		if strings.HasSuffix(key.Class.Name, "_minmax_ops") {
			column.Type = key.valueType(stored[n])
			if compare, isIndexOrder := key.comparer(i.db, column.Type); isIndexOrder {
				column.Compare = compare
			}
		}
	}
	pages, err := i.pages()
	if err != nil {
		return nil, err
	}
	index, err := brin.Open(pages, columns)
	return index, i.named(err)
}

// summaryLayout returns the values by which a class summarises a column, or nil if they are unknown.
func summaryLayout(class *OperatorClass, column attr.Layout) []attr.Layout {
	boolean, opaque := attr.Layout{Length: 1, Align: 1}, attr.Layout{Length: attr.Varlena, Align: 4}
	switch name := class.Name; {
	case !IsBuiltin(class.OID):
	case strings.HasSuffix(name, "_minmax_ops"):
		return []attr.Layout{column, column}
	case strings.HasSuffix(name, "_minmax_multi_ops"), strings.HasSuffix(name, "_bloom_ops"):
		return []attr.Layout{opaque}
	case strings.HasSuffix(name, "_inclusion_ops"):
		return []attr.Layout{column, boolean, boolean}
	}
	return nil
}
