package cli

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/sql/deparse"
	"github.com/pgsift/pgsift/internal/value/batch"
	"github.com/pgsift/pgsift/internal/value/types"
)

// matching returns the condition for a pattern's schema and name. Without a schema, it covers all but the system's own.
func matching(pattern tableName, schemaColumn, nameColumn string) string {
	like := func(column, glob string) string {
		expression := strings.NewReplacer(`\*`, ".*", `\?`, ".").Replace(regexp.QuoteMeta(glob))
		return column + "::pg_catalog.text OPERATOR(pg_catalog.~) " + deparse.Literal("^"+expression+"$")
	}
	condition := like(nameColumn, cmp.Or(pattern.name, "*"))
	if pattern.schema != "" {
		return condition + " AND " + like(schemaColumn, pattern.schema)
	}
	return condition + " AND NOT " + like(schemaColumn, "pg_*") + " AND NOT " + like(schemaColumn, "information_schema")
}

// listing returns a command that prints a query's rows, for the objects that match its argument.
func listing(query, nameColumn string) func(*session, string) error {
	return func(s *session, argument string) error {
		pattern, err := s.parseTable(argument)
		if err != nil {
			return err
		}
		return s.exec(strings.Replace(query, "$matching", matching(pattern, "n.nspname", nameColumn), 1), s.out)
	}
}

const (
	functionsQuery = `SELECT n.nspname AS schema, p.proname AS name, pg_catalog.pg_get_function_result(p.oid) AS result,
		pg_catalog.pg_get_function_arguments(p.oid) AS arguments, l.lanname AS language
		FROM pg_catalog.pg_proc p JOIN pg_catalog.pg_namespace n ON n.oid = p.pronamespace JOIN pg_catalog.pg_language l ON l.oid = p.prolang
		WHERE $matching ORDER BY 1, 2, p.oid`
	indexesQuery = `SELECT n.nspname AS schema, c.relname AS name, i.indrelid::pg_catalog.regclass AS table, m.amname AS method,
		pg_catalog.pg_size_pretty(pg_catalog.pg_relation_size(c.oid)) AS size
		FROM pg_catalog.pg_index i JOIN pg_catalog.pg_class c ON c.oid = i.indexrelid JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_catalog.pg_am m ON m.oid = c.relam WHERE $matching ORDER BY 1, 2`
	schemasQuery = `SELECT n.nspname AS name, pg_catalog.pg_get_userbyid(n.nspowner) AS owner, pg_catalog.obj_description(n.oid, 'pg_namespace') AS description
		FROM pg_catalog.pg_namespace n WHERE $matching ORDER BY 1`
)

// texts is the conn.Sink of a query whose columns are all text. It keeps them in UTF-8, with "" for NULL.
type texts struct {
	rows  [][]string
	style *types.Style
}

func (t *texts) Begin(_ []conn.Column, style *types.Style) error {
	t.style = style
	return nil
}

func (t *texts) Rows(b *batch.Batch) error {
	for _, row := range b.Rows {
		var values []string
		for _, column := range b.Columns {
			values = append(values, t.style.Encoding.Display(string(column.Element(row).Bytes)))
		}
		t.rows = append(t.rows, values)
	}
	return nil
}

func (*texts) End(string) error { return nil }

func (*texts) Warn(warning *sqlstate.Error) { warn(warning) }

func (s *session) exec(sql string, sink conn.Sink) error {
	return s.interrupts.cancelling(func(ctx context.Context) error { return s.conn.Exec(ctx, sql, sink) })
}

func (s *session) texts(sql string) ([][]string, error) {
	var result texts
	err := s.exec(sql, &result)
	return result.rows, err
}

// showFunction takes a name, with the arguments' types if it has several functions.
func (s *session) showFunction(name string) error {
	if name == "" {
		return sqlstate.Errorf(sqlstate.SyntaxError, `\sf needs a function's name`).WithHint(`\df lists the functions.`)
	}
	kind := "regproc"
	if strings.Contains(name, "(") {
		kind = "regprocedure"
	}
	rows, err := s.texts("SELECT pg_catalog.pg_get_functiondef(" + deparse.Literal(name) + "::pg_catalog." + kind + ")")
	if err != nil {
		return err
	}
	return s.out.Print(strings.Split(strings.TrimSuffix(rows[0][0], "\n"), "\n")...)
}

// addDetails gives a description what \d+ shows: each column's storage and comment, and the relation's query and comment.
func (s *session) addDetails(d *description, relation types.OID) error {
	columns, err := s.texts(strings.ReplaceAll(`SELECT CASE attstorage WHEN 'p' THEN 'plain' WHEN 'e' THEN 'external' WHEN 'm' THEN 'main' ELSE 'extended' END,
		coalesce(pg_catalog.col_description($oid, attnum), '') FROM pg_catalog.pg_attribute WHERE attrelid = $oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum`,
		"$oid", fmt.Sprint(relation, "::pg_catalog.oid")))
	if err != nil {
		return err
	}
	for i := range min(len(columns), len(d.columns)) {
		d.columns[i] = append(d.columns[i], columns[i]...)
	}
	whole, err := s.texts(fmt.Sprintf(`SELECT coalesce(CASE WHEN relkind IN ('v', 'm') THEN pg_catalog.pg_get_viewdef(oid, true) END, ''),
		coalesce(pg_catalog.obj_description(oid, 'pg_class'), '') FROM pg_catalog.pg_class WHERE oid = %d::pg_catalog.oid`, relation))
	if err != nil {
		return err
	}
	for i, title := range []string{"View definition:", "Description:"} {
		if text := whole[0][i]; text != "" {
			d.notes = append(append(d.notes, title), strings.Split(text, "\n")...)
		}
	}
	return nil
}
