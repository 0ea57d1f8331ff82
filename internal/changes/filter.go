package changes

import (
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
)

// matches reports whether a name that was asked for stands for a relation's own.
func (n Name) matches(own Name) bool {
	return n.Table == own.Table && (n.Schema == "" || n.Schema == own.Schema)
}

// Names reports whether one of Tables is the relation's own name.
func (f *Filter) Names(relation *catalog.Relation) bool {
	own := nameOf(relation)
	return slices.ContainsFunc(f.Tables, func(asked Name) bool { return asked.matches(own) })
}
