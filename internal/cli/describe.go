package cli

import (
	"cmp"
	"path"
	"strings"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

func (s *session) listDatabases(string) error {
	var rows [][]string
	for _, d := range s.engine.Cluster().Databases() {
		rows = append(rows, []string{d.DisplayName(), d.Encoding(), collationName(d)})
	}
	return s.out.List([]output.Heading{{Name: "name"}, {Name: "encoding"}, {Name: "collation"}}, rows)
}

func (s *session) listOnlyTables(pattern string) error {
	return s.listRelations(pattern, func(r *catalog.Relation) bool {
		return r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable
	})
}

func (s *session) listViews(pattern string) error {
	return s.listRelations(pattern, func(r *catalog.Relation) bool { return r.Kind == catalog.View || r.Kind == catalog.MaterializedView })
}

// listRelations covers every schema, unlike psql: its user may not know where to look.
func (s *session) listRelations(pattern string, wanted func(*catalog.Relation) bool) error {
	table, err := s.parseTable(pattern)
	if err != nil {
		return err
	}
	v := inventory{cluster: s.engine.Cluster()}
	report := v.database(s.conn.Database(), func(r *catalog.Relation) bool {
		return wanted(r) && matches(table.schema, display(r, r.Schema())) && matches(table.name, display(r, r.Name))
	})
	return cmp.Or(listTables(s.out, report.Tables, false), v.err)
}

// plainGlob leaves only * and ? special to path.Match, and hides slashes from it.
var plainGlob = strings.NewReplacer("/", "\x00", "[", "\x01", `\`, "\x02")

func matches(pattern, name string) bool {
	matched, _ := path.Match(plainGlob.Replace(cmp.Or(pattern, "*")), plainGlob.Replace(name))
	return matched
}

func (s *session) describe(argument string) error { return s.describeWith(argument, false) }

func (s *session) describeFully(argument string) error { return s.describeWith(argument, true) }

func (s *session) describeWith(argument string, hasDetails bool) error {
	if argument == "" || strings.ContainsAny(argument, "*?") && !strings.Contains(argument, `"`) {
		return s.listRelations(argument, everyRelation)
	}
	table, err := s.parseTable(argument)
	if err != nil {
		return err
	}
	db := s.conn.Database()
	var d description
	var relation types.OID
	err = source.Guard(func() error {
		searchPath, err := s.conn.SearchPath()
		if err != nil {
			return err
		}
		found, err := findTables(s.conn, table)
		if err != nil {
			return err
		}
		relation = found[0].OID
		d, err = describeRelation(found[0], searchPath)
		return err
	})
	if err != nil {
		return db.Codec().Error(err)
	}
	headings := []output.Heading{{Name: "column"}, {Name: "type"}, {Name: "nullable"}, {Name: "default"}}
	if hasDetails {
		headings = append(headings, output.Heading{Name: "storage"}, output.Heading{Name: "description"})
		if err := s.addDetails(&d, relation); err != nil {
			return err
		}
	}
	return cmp.Or(s.out.Say(d.title), s.out.List(headings, d.columns), s.out.Say(d.notes...))
}
