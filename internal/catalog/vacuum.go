package catalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/access/xact"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// firstUnpinnedOID follows the catalogs. The tables of information_schema come after it.
const firstUnpinnedOID = 12000

// VacuumFacts is what VACUUM goes by for one heap.
type VacuumFacts struct {
	Pages *source.Relation
	// CheckZeros fails if a page of zeros is shown to have had rows.
	CheckZeros func(block uint32) error
	Scope      xact.Scope
	// Indexes has those that receive new entries, valid or not.
	Indexes []*Index
	// FillFactor is the percentage of each page that inserts fill.
	FillFactor  int
	MayTruncate bool
}

// VacuumFacts describes a table, a materialized view or a TOAST table, which must have no Absence.
func (r *Relation) VacuumFacts() (facts VacuumFacts, err error) {
	switch {
	case r.Kind != OrdinaryTable && r.Kind != MaterializedView && r.Kind != ToastTable:
		return facts, sqlstate.Errorf(sqlstate.WrongObjectType, "cannot vacuum the %s %s", r.Kind, r.QualifiedName()).
			WithHint("Name a table or a materialized view.")
	case r.IsTemporary:
		return facts, r.CheckScannable()
	}
	facts = VacuumFacts{Scope: xact.Scope{Catalog: r.OID < firstUnpinnedOID}, FillFactor: 100, MayTruncate: true}
	if !r.shared {
		facts.Scope.Database = uint32(r.db.OID)
	}
	if err := cmp.Or(r.db.applyVacuumSettings(&facts), r.applyOptions(&facts)); err != nil {
		return facts, err
	}
	if facts.Indexes, err = r.readyIndexes(); err != nil {
		return facts, err
	}
	if facts.Pages, err = r.openHeap(); err != nil {
		return facts, err
	}
	table := &heap.Table{Pages: facts.Pages}
	r.addWitnesses(table)
	facts.CheckZeros = table.CheckZeros
	return facts, nil
}

// applyVacuumSettings needs no version: a server does not start with a setting that it lacks.
func (d *Database) applyVacuumSettings(facts *VacuumFacts) error {
	settings, _, err := d.Settings(0)
	for _, setting := range settings {
		if setting.Unknown != "" {
			continue
		}
		switch setting.Name {
		case "vacuum_truncate":
			facts.MayTruncate = isOn(setting.Value)
		case "vacuum_defer_cleanup_age":
			age, _ := strconv.ParseUint(strings.TrimSpace(setting.Value), 0, 31) // Nor with one that is wrong.
			facts.Scope.Deferred = uint32(age)
		}
	}
	return err
}

func (r *Relation) applyOptions(facts *VacuumFacts) error {
	table, err := r.db.catalog(pgClass)
	if err != nil {
		return err
	}
	return (&row{table: table}).visit(r.entry, func(class *row) error {
		options, err := r.db.textArray(class, "reloptions")
		for _, option := range options {
			switch name, value, _ := strings.Cut(option, "="); name {
			case "fillfactor":
				if percent, err := strconv.ParseFloat(strings.TrimSpace(value), 64); err == nil {
					facts.FillFactor = int(min(max(percent, 10), 100))
				}
			case "vacuum_truncate":
				facts.MayTruncate = isOn(value)
			case "user_catalog_table":
				facts.Scope.Catalog = facts.Scope.Catalog || isOn(value) && class.Char("relpersistence") == 'p'
			}
		}
		return err
	})
}

// isOn reads an option, which is stored as it was typed.
func isOn(text string) bool {
	value, err := (&types.Type{OID: types.BoolOID, Kind: types.Bool}).Parse(text, -1, &types.Style{})
	return err == nil && value.Word != 0
}

func (r *Relation) readyIndexes() ([]*Index, error) {
	indexes, err := r.Indexes()
	if err != nil || len(indexes) == 0 {
		return nil, err
	}
	ready := map[types.OID]bool{}
	err = r.db.eachWith(pgIndex, "indrelid", r.OID, func(row *row) error {
		ready[row.oid("indexrelid")] = row.Bool("indisready") && row.Bool("indislive")
		return nil
	})
	return slices.DeleteFunc(slices.Clone(indexes), func(i *Index) bool { return !ready[i.OID] }), err
}
