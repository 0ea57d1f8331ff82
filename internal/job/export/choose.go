package export

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/value/types"
)

// plan decides what goes into which file.
func (j *job) plan() error {
	relations, err := j.choose()
	if err != nil {
		return err
	}
	if relations, err = j.foldChunks(relations); err != nil {
		return err
	}
	if j.Format == SQL {
		return j.planScript(relations)
	}
	if err := j.planTables(relations); err != nil {
		return err
	}
	if len(j.targets) == 0 {
		return sqlstate.Errorf(sqlstate.UndefinedTable, "there is no table to export from database %q", j.db.Name).
			WithHint(`"pgsift ls" lists the tables of every database.`)
	}
	return nil
}

func (j *job) wantsEverything() bool { return len(j.Tables) == 0 && len(j.Schemas) == 0 }

// choose returns, once each, the relations that were asked for, with the partitions and heirs of the named ones.
func (j *job) choose() (chosen []*catalog.Relation, err error) {
	if len(j.Tables) == 0 || len(j.Schemas) > 0 {
		if chosen, err = j.db.UserRelations(); err != nil {
			return nil, err
		}
		chosen = slices.DeleteFunc(chosen, func(r *catalog.Relation) bool {
			return !j.wantsEverything() && !slices.Contains(j.Schemas, r.SchemaOID)
		})
	}
	// A partition may lie in another schema than its table.
	roots := slices.DeleteFunc(slices.Clone(chosen), func(r *catalog.Relation) bool { return r.Kind != catalog.PartitionedTable })
	reader, seen := catalog.Reader{DB: j.db}, map[types.OID]bool{}
	for queue := slices.Concat(roots, j.Tables); len(queue) > 0; queue = queue[1:] {
		if r := queue[0]; !seen[r.OID] {
			seen[r.OID], chosen = true, append(chosen, r)
			for _, link := range reader.ChildLinks(r.OID) {
				child, err := j.db.Relation(link.Inhrelid)
				reader.Fail(err)
				if child != nil && !child.IsTemporary && !link.Inhdetachpending {
					queue = append(queue, child)
				}
			}
		}
	}
	clear(seen)
	return slices.DeleteFunc(chosen, func(r *catalog.Relation) bool {
		again := seen[r.OID]
		seen[r.OID] = true
		return again
	}), reader.Err()
}

// foldChunks makes each hypertable one table, and takes out what TimescaleDB keeps for itself.
func (j *job) foldChunks(relations []*catalog.Relation) (kept []*catalog.Relation, err error) {
	j.chunks = map[*catalog.Relation][]*catalog.Relation{}
	folded, anyInternal := map[*catalog.Relation]bool{}, false
	for _, r := range relations {
		internal, err := r.IsTimescaleInternal()
		if err != nil {
			return nil, err
		}
		if internal && j.wantsEverything() {
			anyInternal = true
			continue
		}
		if j.chunks[r], err = r.Chunks(); err != nil {
			return nil, err
		}
		for _, chunk := range j.chunks[r] {
			// A script that had a named chunk as well would have its rows twice.
			folded[chunk] = j.Format == SQL || !slices.Contains(j.Tables, chunk)
		}
		kept = append(kept, r)
	}
	if anyInternal {
		j.leftOut = append(j.leftOut, "TimescaleDB's own tables and views")
	}
	return slices.DeleteFunc(kept, func(r *catalog.Relation) bool { return folded[r] }), nil
}

// planTables gives each table a file, which has the rows of all its partitions or chunks too.
func (j *job) planTables(relations []*catalog.Relation) error {
	families, covered := map[*catalog.Relation][]*catalog.Relation{}, map[*catalog.Relation]bool{}
	for _, r := range relations {
		if r.Kind != catalog.PartitionedTable {
			continue
		}
		tree, err := r.PartitionTree()
		if err != nil {
			return err
		}
		families[r] = descendants(tree)
		for _, partition := range families[r] {
			covered[partition] = true
		}
	}
	var tables []*catalog.Relation
	for _, r := range relations {
		if covered[r] && !slices.Contains(j.Tables, r) {
			continue
		}
		t, err := j.planTable(r, families[r])
		if err != nil {
			return err
		}
		if t != nil {
			j.targets, tables = append(j.targets, t), append(tables, r)
		}
	}
	for i, name := range fileNames(tables) {
		j.targets[i].path = name
	}
	return nil
}

func descendants(tree *catalog.PartitionTree) (all []*catalog.Relation) {
	for _, child := range tree.Children {
		all = append(append(all, child.Relation), descendants(child)...)
	}
	return all
}

// planTable returns nil for a relation that was not named, and has no rows that a file can hold.
func (j *job) planTable(r *catalog.Relation, partitions []*catalog.Relation) (*target, error) {
	columns, err := r.Columns()
	if err != nil {
		return nil, err
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(c *catalog.Column) bool { return c.Type == nil })
	if !slices.Contains(j.Tables, r) {
		switch {
		case r.Kind == catalog.Sequence:
			return nil, nil
		case r.Kind == catalog.View || r.Kind == catalog.ForeignTable:
			j.leaveOut(r, "")
			return nil, nil
		case sqlstate.Is(r.CheckScannable(), sqlstate.ObjectNotInPrerequisiteState):
			j.leaveOut(r, ", which has not been populated")
			return nil, nil
		case len(columns) == 0 && j.Format.IsTyped():
			j.leaveOut(r, ", which has no columns")
			return nil, nil
		}
	}
	holders := slices.DeleteFunc(partitions, func(p *catalog.Relation) bool { return p.Kind == catalog.PartitionedTable })
	scans, err := j.newScans(r, append(holders, j.chunks[r]...), columns)
	return &target{scans: scans}, err
}

func (j *job) leaveOut(r *catalog.Relation, reason string) {
	j.leftOut = append(j.leftOut, r.Kind.String()+" "+r.QualifiedName()+reason)
}
