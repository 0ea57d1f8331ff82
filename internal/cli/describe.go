package cli

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/output"
	"github.com/pgsift/pgsift/internal/cli/script"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func (s *session) listDatabases(string) error {
	var rows [][]string
	for _, d := range s.engine.Cluster().Databases() {
		rows = append(rows, []string{d.Name, d.Encoding(), collationName(d)})
	}
	return s.out.List([]output.Heading{{Name: "name"}, {Name: "encoding"}, {Name: "collation"}}, rows)
}

func (s *session) listOnlyTables(pattern string) error {
	return s.listRelations(pattern, func(r *catalog.Relation) bool {
		return r.Kind == catalog.OrdinaryTable || r.Kind == catalog.PartitionedTable
	})
}

// listRelations covers every schema, unlike psql: its user may not know where to look.
func (s *session) listRelations(pattern string, wanted func(*catalog.Relation) bool) error {
	schema, name, err := splitName(pattern)
	if err != nil {
		return err
	}
	v := inventory{cluster: s.engine.Cluster()}
	report := v.database(s.conn.Database(), func(r *catalog.Relation) bool {
		return wanted(r) && matches(schema, r.Schema()) && matches(name, r.Name)
	})
	return cmp.Or(listTables(s.out, report.Tables, false), v.err)
}

func splitName(argument string) (schema, name string, err error) {
	switch names := script.Names(argument, true); len(names) {
	case 1:
		return "", names[0], nil
	case 2:
		return names[0], names[1], nil
	}
	return "", "", sqlstate.Errorf(sqlstate.SyntaxError, "too many dotted names in %s", argument).WithHint("Give NAME or SCHEMA.NAME.")
}

// plainGlob leaves only * and ? special to path.Match, and hides slashes from it.
var plainGlob = strings.NewReplacer("/", "\x00", "[", "\x01", `\`, "\x02")

func matches(pattern, name string) bool {
	matched, _ := path.Match(plainGlob.Replace(cmp.Or(pattern, "*")), plainGlob.Replace(name))
	return matched
}

func (s *session) describe(argument string) error {
	if argument == "" || strings.ContainsAny(argument, "*?") && !strings.Contains(argument, `"`) {
		return s.listRelations(argument, everyRelation)
	}
	schema, name, err := splitName(argument)
	if err != nil {
		return err
	}
	v := inventory{cluster: s.engine.Cluster()}
	var table tableReport
	var columns []*catalog.Column
	err = source.Guard(v.cluster.Source, func() error {
		searchPath, err := s.conn.SearchPath()
		if err != nil {
			return err
		}
		relation, err := s.conn.Database().FindRelation(schema, name, searchPath)
		if err != nil {
			return err
		}
		table = v.table(relation)
		columns, err = relation.Columns()
		return err
	})
	if err != nil {
		return err
	}
	title := fmt.Sprintf(`%s%s "%s.%s"`, strings.ToUpper(table.Kind[:1]), table.Kind[1:], table.Schema, table.Name)
	return cmp.Or(s.out.Say(title), listColumns(s.out, columns), sayIndexes(s.out, table.Indexes), v.err)
}

func listColumns(out *output.Writer, columns []*catalog.Column) error {
	var rows [][]string
	for _, column := range columns {
		if column.Type == nil {
			continue
		}
		nullable := ""
		if column.NotNull {
			nullable = "not null"
		}
		rows = append(rows, []string{column.Name, column.Type.SQLName(column.Modifier), nullable})
	}
	return out.List([]output.Heading{{Name: "column"}, {Name: "type"}, {Name: "nullable"}}, rows)
}

func sayIndexes(out *output.Writer, indexes []indexReport) error {
	if len(indexes) == 0 {
		return nil
	}
	lines := []string{"Indexes:"}
	for _, index := range indexes {
		lines = append(lines, "    "+index.text())
	}
	return out.Say(append(lines, "")...)
}
