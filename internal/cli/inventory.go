package cli

import (
	"cmp"
	"math"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// clusterReport is what "pgsift ls" shows. Its JSON names are public.
type clusterReport struct {
	Version   int              `json:"version"`
	State     string           `json:"state"`
	Checksums bool             `json:"checksums"`
	Databases []databaseReport `json:"databases"`
}

type databaseReport struct {
	Name      string        `json:"name"`
	Encoding  string        `json:"encoding"`
	Collation string        `json:"collation"`
	Tables    []tableReport `json:"tables"`
	Error     string        `json:"error,omitempty"`
}

// tableReport has null for a number that is unknown, or that its kind of relation lacks.
type tableReport struct {
	Schema        string        `json:"schema"`
	Name          string        `json:"name"`
	Kind          string        `json:"kind"`
	Bytes         *int64        `json:"bytes"`
	ToastBytes    *int64        `json:"toast_bytes"`
	EstimatedRows *int64        `json:"estimated_rows"`
	Indexes       []indexReport `json:"indexes"`
	// RowsElsewhere says why a query of the table is refused, if it needs rows that are not in these files.
	RowsElsewhere string `json:"rows_elsewhere,omitempty"`
	Error         string `json:"error,omitempty"`
}

type indexReport struct {
	Name   string `json:"name"`
	Method string `json:"method"`
	// Columns has "" for an expression.
	Columns []string `json:"columns"`
	Primary bool     `json:"primary"`
	Unique  bool     `json:"unique"`
	Partial bool     `json:"partial"`
	Valid   bool     `json:"valid"`
	Bytes   *int64   `json:"bytes"`
	Error   string   `json:"error,omitempty"`
}

// inventory reads the catalog into reports. It shows each failure and goes on,
// so that one unreadable part hides no other.
type inventory struct {
	cluster *catalog.Cluster
	// err is errReported once something could not be read.
	err error
}

// try runs a step that reads the catalog, and keeps its failure in problem unless that has one.
func (v *inventory) try(problem *string, step func() error) {
	if err := source.Guard(step); err != nil {
		*problem, v.err = cmp.Or(*problem, err.Error()), reported(err)
	}
}

func (v *inventory) database(d *catalog.Database, wanted func(*catalog.Relation) bool) databaseReport {
	report := databaseReport{Name: d.DisplayName(), Encoding: d.Encoding(), Collation: collationName(d), Tables: []tableReport{}}
	v.try(&report.Error, func() error {
		relations, err := d.UserRelations()
		for _, r := range relations {
			if wanted(r) {
				report.Tables = append(report.Tables, v.table(r))
			}
		}
		return err
	})
	return report
}

// display converts a name from the encoding of a relation's database.
func display(r *catalog.Relation, name string) string { return r.Database().Codec().Display(name) }

func everyRelation(*catalog.Relation) bool { return true }

func collationName(d *catalog.Database) string { return cmp.Or(d.Locale.Locale, d.Locale.Collate) }

func (v *inventory) table(r *catalog.Relation) tableReport {
	report := tableReport{Schema: display(r, r.Schema()), Name: display(r, r.Name), Kind: r.Kind.String(), Indexes: []indexReport{}}
	if r.EstimatedRows >= 0 {
		report.EstimatedRows = new(int64(math.Round(r.EstimatedRows)))
	}
	report.Bytes = v.size(&report.Error, r)
	v.try(&report.Error, func() error {
		toast, err := r.Toast()
		if toast != nil {
			report.ToastBytes = v.size(&report.Error, toast)
		}
		return err
	})
	v.try(&report.Error, func() error {
		reason, err := whyElsewhere(r)
		report.RowsElsewhere = display(r, reason)
		return err
	})
	v.try(&report.Error, func() error {
		indexes, err := r.Indexes()
		for _, index := range indexes {
			report.Indexes = append(report.Indexes, v.index(r, index))
		}
		return err
	})
	return report
}

// whyElsewhere returns "" if all that a query of a table reads is here. A foreign table's kind says enough.
func whyElsewhere(r *catalog.Relation) (string, error) {
	if r.Kind == catalog.ForeignTable {
		return "", nil
	}
	family, err := r.Family()
	if err != nil {
		return "", err
	}
	for _, member := range append([]*catalog.Relation{r}, family...) {
		absence, err := member.Absence()
		switch {
		case err != nil:
			return "", err
		case absence != nil && member == r:
			return absence.Reason, nil
		case absence != nil:
			return "it includes " + member.QualifiedName() + " (" + absence.Reason + ")", nil
		}
	}
	return "", nil
}

func (v *inventory) index(table *catalog.Relation, i *catalog.Index) indexReport {
	report := indexReport{Name: display(table, i.Name), Columns: []string{}, Primary: i.Primary, Unique: i.Unique, Partial: i.Partial, Valid: i.Valid}
	report.Bytes = v.size(&report.Error, i.Relation)
	v.try(&report.Error, func() error {
		columns, err := table.Columns()
		if err != nil {
			return err
		}
		for _, key := range i.Keys {
			var name string
			if key.Column > 0 {
				name = display(table, columns[key.Column-1].Name)
			}
			report.Columns = append(report.Columns, name)
		}
		report.Method, err = i.MethodName()
		return err
	})
	return report
}

func (v *inventory) size(problem *string, r *catalog.Relation) (known *int64) {
	v.try(problem, func() error {
		bytes, err := r.Size()
		if err == nil && r.HasStorage() {
			known = &bytes
		}
		return err
	})
	return known
}
