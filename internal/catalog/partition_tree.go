package catalog

import (
	"cmp"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// PartitionTree is a table and all the partitions beneath it.
type PartitionTree struct {
	Relation *Relation
	// Bound is nil at the top.
	Bound *PartitionBound
	// Partitioning is nil for a table that holds rows itself.
	Partitioning *Partitioning
	Children     []*PartitionTree
	// Divided is set if any of Children is partitioned too.
	Divided bool
}

// maxPartitionDepth bounds the walk of links that damage could make circular.
const maxPartitionDepth = 64

// PartitionTree returns the partitions of a partitioned table.
func (r *Relation) PartitionTree() (*PartitionTree, error) {
	return r.partitions.Get(func() (*PartitionTree, error) { return r.partitionsAt(0) })
}

func (r *Relation) partitionsAt(depth int) (tree *PartitionTree, err error) {
	tree = (&PartitionTree{Relation: r})
	if r.Kind != PartitionedTable {
		return tree, nil
	}
	if depth == maxPartitionDepth {
		return nil, sqlstate.Corrupt("the partitions of %q nest more than %d deep", r.Name, maxPartitionDepth)
	}
	if tree.Partitioning, err = r.Partitioning(); err != nil {
		return nil, err
	}
	partitions, err := r.Partitions()
	if err != nil {
		return nil, err
	}
	for _, partition := range partitions {
		child, err := partition.partitionsAt(depth + 1)
		if err != nil {
			return nil, err
		}
		child.Bound, err = partition.Bound()
		if child.Bound == nil {
			return nil, cmp.Or(err, r.db.lacks(pgClass, partition.OID))
		}
		tree.Children, tree.Divided = append(tree.Children, child), tree.Divided || child.Partitioning != nil
	}
	return tree, err
}
