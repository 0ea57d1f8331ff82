package conn

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/sql/bind"
)

// command runs a statement that has no rows, and returns its tag.
func (s statement) command(p *Portal) (tag string, err error) {
	switch n := p.Statement.node.GetNode().(type) {
	case *pg.Node_TransactionStmt:
		return s.controlTransaction(n.TransactionStmt)
	case *pg.Node_VariableSetStmt:
		return s.set(n.VariableSetStmt)
	case *pg.Node_PrepareStmt:
		return "PREPARE", s.prepareAs(n.PrepareStmt)
	case *pg.Node_ExecuteStmt:
		// It would have rows, had its statement been there at the time.
		return "", sqlstate.Errorf(sqlstate.InvalidSQLStatementName, "prepared statement %q does not exist", n.ExecuteStmt.GetName())
	case *pg.Node_DeallocateStmt:
		return s.deallocate(n.DeallocateStmt)
	case *pg.Node_DeclareCursorStmt:
		return "DECLARE CURSOR", s.declare(p, n.DeclareCursorStmt)
	case *pg.Node_FetchStmt:
		if !n.FetchStmt.GetIsmove() {
			return "", sqlstate.Errorf(sqlstate.InvalidCursorName, "cursor %q does not exist", n.FetchStmt.GetPortalname())
		}
		return s.move(n.FetchStmt)
	case *pg.Node_ClosePortalStmt:
		return s.closeCursor(p, n.ClosePortalStmt.GetPortalname())
	case *pg.Node_CopyStmt:
		return s.copyOut(n.CopyStmt)
	case *pg.Node_LockStmt:
		return "LOCK TABLE", s.lock(n.LockStmt)
	case *pg.Node_DiscardStmt:
		return s.discard(p, n.DiscardStmt.GetTarget())
	case *pg.Node_UnlistenStmt:
		return "UNLISTEN", nil // Connection pools send it to clean up.
	}
	return "", refuse(p.Statement.node)
}

// refuse tells a statement that would write from one that is not built.
func refuse(node *pg.Node) error {
	name := bind.NodeName(node)
	switch verb, _, _ := strings.Cut(name, " "); verb {
	case "INSERT", "UPDATE", "DELETE", "MERGE", "TRUNCATE", "CREATE", "CREATEDB", "ALTER", "DROP", "DROPDB", "GRANT", "REASSIGN",
		"REINDEX", "REFRESH", "RENAME", "COMMENT", "CLUSTER", "IMPORT", "NOTIFY":
		return bind.ReadOnly(name)
	case "INDEX", "VIEW", "RULE":
		return bind.ReadOnly("CREATE " + name)
	case "DEFINE", "COMPOSITE":
		return bind.ReadOnly("CREATE")
	case "SEC":
		return bind.ReadOnly("SECURITY LABEL")
	case "VACUUM":
		return bind.ReadOnly("VACUUM or ANALYZE")
	}
	return sqlstate.Unsupported("the statement %s", name)
}

func (c *Conn) findRelation(name *pg.RangeVar) (*catalog.Relation, error) {
	if database := name.GetCatalogname(); database != "" && database != c.db.Name {
		return nil, sqlstate.Unsupported("a reference to another database")
	}
	env, err := c.environment()
	if err != nil {
		return nil, err
	}
	return c.db.FindRelation(name.GetSchemaname(), name.GetRelname(), env.Bind.Path)
}

// lock checks that the tables exist. Nothing can change them, so that is all that a reader's lock means.
func (c *Conn) lock(n *pg.LockStmt) error {
	const accessShare = 1
	switch {
	case !c.transaction.actsAsBlock():
		return outsideBlock("LOCK TABLE")
	case n.GetMode() != accessShare:
		return bind.ReadOnly("LOCK TABLE in any mode but ACCESS SHARE")
	}
	for _, name := range n.GetRelations() {
		r, err := c.findRelation(name.GetRangeVar())
		if err != nil {
			return err
		}
		if r.Kind != catalog.OrdinaryTable && r.Kind != catalog.PartitionedTable && r.Kind != catalog.View {
			return sqlstate.Errorf(sqlstate.WrongObjectType, "cannot lock relation %q", r.Name).WithDetail("It is a %s.", r.Kind)
		}
	}
	return nil
}

func (c *Conn) discard(own *Portal, target pg.DiscardMode) (tag string, err error) {
	tag = strings.ReplaceAll(target.String(), "_", " ")
	if target != pg.DiscardMode_DISCARD_ALL {
		return tag, nil
	}
	if c.transaction.actsAsBlock() {
		return "", sqlstate.Errorf(sqlstate.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	c.dropPortals(func(p *Portal) bool { return p != own })
	c.deallocateAll()
	c.resetAll()
	return tag, nil
}
