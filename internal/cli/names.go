package cli

import (
	"fmt"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/cli/script"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/value/types"
)

// tableName is a table as the user named it, in UTF-8. The parts that were left out are "".
type tableName struct{ database, schema, name string }

func parseTableName(argument string) (tableName, error) {
	switch parts := script.Names(strings.TrimSpace(argument), true); len(parts) {
	case 1:
		return tableName{name: parts[0]}, nil
	case 2:
		return tableName{schema: parts[0], name: parts[1]}, nil
	case 3:
		return tableName{parts[0], parts[1], parts[2]}, nil
	}
	return tableName{}, sqlstate.Errorf(sqlstate.SyntaxError, "too many dotted names in %s", argument).
		WithHint("Give NAME, SCHEMA.NAME or DB.SCHEMA.NAME.")
}

// parseTables reads a command's tables. One that names its database, as "pgsift history" prints it, stands for -d too.
func (f *clusterFlags) parseTables(arguments []string) ([]tableName, error) {
	tables := make([]tableName, len(arguments))
	for i, argument := range arguments {
		table, err := parseTableName(argument)
		switch {
		case err != nil:
			return nil, err
		case f.database == "":
			f.database = table.database
		case table.database != "" && table.database != f.database:
			return nil, fmt.Errorf("%s is not in the database %q: give one database at a time", argument, f.database)
		}
		tables[i] = table
	}
	return tables, nil
}

// parseTable reads the argument of a backslash command.
func (s *session) parseTable(argument string) (tableName, error) {
	table, err := parseTableName(argument)
	if table.database != "" && table.database != s.conn.Database().DisplayName() {
		return table, sqlstate.Errorf(sqlstate.FeatureNotSupported, "cross-database references are not implemented: %s", argument).
			WithHint(`\c connects to another database.`)
	}
	return table, err
}

// findTables looks in the connection's database. Call it under source.Guard.
func findTables(c *conn.Conn, names ...tableName) (tables []*catalog.Relation, _ error) {
	for _, typed := range names {
		table, err := findTableIn(c, c.Database(), typed)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// findTableIn looks in the connection's database at any moment.
func findTableIn(c *conn.Conn, db *catalog.Database, typed tableName) (*catalog.Relation, error) {
	searchPath, err := c.SearchPathIn(db)
	if err != nil {
		return nil, err
	}
	schema, err := db.Codec().FromUTF8(nil, []byte(typed.schema))
	if err != nil {
		return nil, err
	}
	name, err := db.Codec().FromUTF8(nil, []byte(typed.name))
	if err != nil {
		return nil, err
	}
	return db.FindRelation(string(schema), string(name), searchPath)
}

// findSchemas reads each name as SQL would, or else as it is written.
func findSchemas(db *catalog.Database, names []string) (schemas []types.OID, err error) {
	for _, argument := range names {
		stored, err := db.Codec().FromUTF8(nil, []byte(argument))
		if err != nil {
			return nil, err
		}
		found, err := db.Within(strings.Join(script.Names(string(stored), true), "."), nil)
		if err != nil {
			found, _ = db.Within(string(stored), nil)
		}
		if len(found) == 0 {
			return nil, sqlstate.Errorf(sqlstate.InvalidSchemaName, "schema %q does not exist", stored).WithHint(`"pgsift ls" lists the tables with their schemas.`)
		}
		schemas = append(schemas, found...)
	}
	return schemas, nil
}
