package sysfunc

import (
	"cmp"
	"slices"

	"github.com/pgsift/pgsift/internal/catalog"
)

func (r *registry) addPartitions() {
	r.sets["pg_partition_ancestors(regclass)"] = func(c *call) (rows [][]value) {
		for _, ancestor := range c.ancestors() {
			rows = append(rows, []value{number(ancestor.OID)})
		}
		return rows
	}
	r.add(func(c *call) value {
		if line := c.ancestors(); line != nil {
			return number(line[len(line)-1].OID)
		}
		return null
	}, "pg_partition_root(regclass)")
	r.sets["pg_partition_tree(regclass)"] = partitionTree
}

func isPartitioned(r *catalog.Relation) bool {
	return r.Kind == catalog.PartitionedTable || r.Kind == catalog.PartitionedIndex
}

// ancestors returns the argument and the relations above it, or nil if it has no part in partitioning.
func (c *call) ancestors() (line []*catalog.Relation) {
	r := c.relation(c.oid(0))
	if r == nil || !r.IsPartition && !isPartitioned(r) {
		return nil
	}
	for r != nil && !slices.Contains(line, r) {
		parent, err := r.Parent()
		c.Fail(err)
		line, r = append(line, r), parent
	}
	return line
}

// partitionTree lists a relation and those below it, level by level.
func partitionTree(c *call) (rows [][]value) {
	line := c.ancestors()
	if line == nil {
		return nil
	}
	members, levels := line[:1:1], map[*catalog.Relation]int{line[0]: 0}
	for i := 0; i < len(members); i++ {
		member, parentOID := members[i], null
		parent, err := member.Parent()
		c.Fail(err)
		if parent != nil {
			parentOID = number(parent.OID)
		}
		rows = append(rows, []value{number(member.OID), parentOID, boolean(!isPartitioned(member)), number(levels[member])})
		links := c.ChildLinks(member.OID)
		slices.SortFunc(links, func(a, b *catalog.InheritsForm) int { return cmp.Compare(a.Inhrelid, b.Inhrelid) })
		for _, link := range links {
			child := c.relation(link.Inhrelid)
			if _, seen := levels[child]; child != nil && !seen && !link.Inhdetachpending {
				members, levels[child] = append(members, child), levels[member]+1
			}
		}
	}
	return rows
}
