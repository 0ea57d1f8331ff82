package conn

import (
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// transaction is an open transaction block. The data never changes, so all that
// it governs is now(), and how long settings last.
type transaction struct {
	started time.Time
	// onRollback and onCommit are the settings that hold afterwards.
	onRollback, onCommit settings
	failed               bool
}

var errFailedTransaction = sqlstate.Errorf(sqlstate.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block").WithHint("Run ROLLBACK.")

func (s *statement) controlTransaction(n *pg.TransactionStmt) (tag string, err error) {
	open := s.transaction
	switch kind := n.GetKind(); {
	case kind == pg.TransactionStmtKind_TRANS_STMT_BEGIN, kind == pg.TransactionStmtKind_TRANS_STMT_START:
		switch {
		case open == nil:
			s.transaction = &transaction{started: s.started, onRollback: s.settings, onCommit: s.settings}
		case open.failed:
			return "", errFailedTransaction
		default:
			s.sink.Warn(sqlstate.Errorf(sqlstate.Warning, "there is already a transaction in progress"))
		}
		if kind == pg.TransactionStmtKind_TRANS_STMT_START {
			return "START TRANSACTION", nil
		}
		return "BEGIN", nil
	case n.GetChain() || kind != pg.TransactionStmtKind_TRANS_STMT_COMMIT && kind != pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return "", sqlstate.Unsupported("a savepoint, or a chained or prepared transaction,")
	case open == nil:
		s.sink.Warn(sqlstate.Errorf(sqlstate.Warning, "there is no transaction in progress"))
		open = &transaction{onRollback: s.settings, onCommit: s.settings}
	}
	if s.transaction = nil; open.failed || n.GetKind() == pg.TransactionStmtKind_TRANS_STMT_ROLLBACK {
		s.use(open.onRollback)
		return "ROLLBACK", nil
	}
	s.use(open.onCommit)
	return "COMMIT", nil
}
