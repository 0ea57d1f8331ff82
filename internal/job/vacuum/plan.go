package vacuum

import (
	"slices"

	"github.com/pgsift/pgsift/internal/access/gin"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// target is a heap with all its files open.
type target struct {
	catalog.VacuumFacts
	relation *catalog.Relation
	indexes  []indexTarget
	toast    *target
}

// indexTarget has no pages if its kind is not read, and no gin if it is a B-tree.
type indexTarget struct {
	report Index
	pages  *source.Relation
	gin    *gin.Index
}

// indexPages returns the pages that one index pass reads.
func (t *target) indexPages() (pages int64) {
	for _, index := range t.indexes {
		if index.pages != nil {
			pages += int64(index.pages.Blocks())
		}
	}
	return pages
}

// plan opens everything first, so that a mistake shows at once and progress has a total.
func (r *run) plan(db *catalog.Database) (targets []*target, err error) {
	relations, err := r.relations(db)
	if err != nil {
		return nil, err
	}
	seen := map[*catalog.Relation]bool{}
	for _, relation := range relations {
		if seen[relation] {
			continue
		}
		seen[relation] = true
		t, err := r.open(relation)
		switch named := slices.Contains(r.Tables, relation); {
		case err == nil:
			targets = append(targets, t)
		case !named && sqlstate.Is(err, sqlstate.WrongObjectType):
		case len(r.Tables) == 0 && sqlstate.Is(err, sqlstate.FeatureNotSupported):
			r.skipped++
			r.Warn(sqlstate.From(r.codec.Error(sqlstate.Errorf(sqlstate.Warning, "skipping %s: %v", relation.QualifiedName(), err))))
		default:
			return nil, err
		}
	}
	return targets, nil
}

func (r *run) relations(db *catalog.Database) (relations []*catalog.Relation, err error) {
	if len(r.Tables) == 0 {
		return db.UserRelations()
	}
	for _, table := range r.Tables {
		if table.Kind != catalog.OrdinaryTable && table.Kind != catalog.PartitionedTable {
			relations = append(relations, table)
			continue
		}
		family, err := table.Family()
		if err != nil {
			return nil, err
		}
		relations = append(relations, family...)
	}
	return relations, nil
}

func (r *run) open(relation *catalog.Relation) (*target, error) {
	absence, err := relation.Absence()
	if err != nil {
		return nil, err
	}
	// VACUUM itself passes over a foreign table.
	if absence != nil && relation.HasStorage() {
		return nil, absence.Refusal()
	}
	facts, err := relation.VacuumFacts()
	if err != nil {
		return nil, err
	}
	if relation.IsReset() && relation.Kind != catalog.ToastTable {
		r.Warn(sqlstate.From(r.codec.Error(relation.ResetWarning())))
	}
	t := &target{VacuumFacts: facts, relation: relation}
	for _, index := range facts.Indexes {
		opened, err := openIndex(index)
		if err != nil {
			return nil, err
		}
		t.indexes = append(t.indexes, opened)
	}
	toast, err := relation.Toast()
	if toast != nil && relation.Kind != catalog.ToastTable {
		t.toast, err = r.open(toast)
	}
	if err != nil {
		return nil, err
	}
	r.Progress.total.Add(int64(t.Pages.Blocks()) + t.indexPages())
	return t, nil
}

func openIndex(index *catalog.Index) (t indexTarget, err error) {
	t.report.Name = index.Database().Codec().Display(index.Name)
	if t.report.Method, err = index.MethodName(); err != nil {
		return t, err
	}
	if t.report.Bytes, err = index.Size(); err != nil {
		return t, err
	}
	switch index.Method {
	case catalog.BTreeMethod:
		tree, err := index.BTree()
		if err != nil {
			return t, err
		}
		t.pages = tree.Pages
	case catalog.GINMethod:
		if t.gin, err = index.GIN(); err != nil {
			return t, err
		}
		t.pages = t.gin.Pages
	default:
		return t, nil
	}
	t.report.Entries, t.report.DeadEntries = new(int64), new(int64)
	return t, nil
}
