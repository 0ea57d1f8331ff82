package gin

import (
	"github.com/pgsift/pgsift/internal/format/attr"
	"github.com/pgsift/pgsift/internal/format/ginpage"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Index describes a GIN index. It is immutable, and shared by all its scans.
type Index struct {
	Pages   *source.Relation
	Columns []Column
}

// Class is the way in which a column's values are broken into keys.
type Class uint8

// The operator classes.
const (
	UnknownClass Class = iota // the column cannot be searched
	Scalars                   // btree_gin
	Arrays                    // array_ops
	JSONBItems                // jsonb_ops
	JSONBPaths                // jsonb_path_ops
	Trigrams                  // gin_trgm_ops
	Lexemes                   // tsvector_ops
)

// Column describes an indexed column. Layout, Type and Compare are those of its keys.
type Column struct {
	Class Class
	attr.Layout
	Type *types.Type
	// Compare is a total order whose equality is the index's.
	Compare types.Comparer
	// Ordered is set if Compare is the index's order too. If not, only equality
	// can be searched for, and each probe reads all of the column's keys.
	Ordered bool
	// Alphabet is set for Trigrams.
	Alphabet *Alphabet
}

// Work counts what a Scan has done.
type Work struct {
	// Searches is the count of descents from the entry tree's root.
	Searches int64
	Pages    int64
}

// Comparer returns the order that the sets given to ForKeys must be built with,
// or nil if the column's keys are not its values.
func (ix *Index) Comparer(column int) types.Comparer {
	if c := &ix.Columns[column]; c.Class == Scalars {
		return c.Compare
	}
	return nil
}

func (ix *Index) node(block uint32, kind ginpage.Kind) (ginpage.Node, error) {
	p, err := ix.Pages.Page(block)
	if err != nil {
		return ginpage.Node{}, err
	}
	n, err := ginpage.Decode(p, kind)
	return n, ix.damage(block, err)
}

func (ix *Index) damage(block uint32, err error) error {
	if err == nil {
		return nil
	}
	return ix.Pages.Damage(block, err)
}
