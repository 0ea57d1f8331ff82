package conn

import (
	"slices"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/sysfunc"
	"github.com/pgsift/pgsift/internal/value/datetime"
)

// transaction is the state of a connection's transaction. The data never changes,
// so all that it governs is now(), and how long settings, cursors and large objects' descriptors last.
type transaction struct {
	// Every statement runs in an open transaction. It is a block if BEGIN made it
	// one, and acts much like one if a client sent several statements together.
	open, block, several bool
	failed, queried      bool
	now                  int64
	// onRollback and onCommit are the settings that hold afterwards.
	onRollback, onCommit *guc.Settings
	savepoints           []savepoint
	descriptors          sysfunc.Descriptors
}

type savepoint struct {
	name               string
	settings, onCommit *guc.Settings
	portalsMade        uint64
}

var errFailedTransaction = sqlstate.Errorf(sqlstate.InFailedSQLTransaction,
	"current transaction is aborted, commands ignored until end of transaction block").WithHint("Run ROLLBACK.")

func outsideBlock(command string) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

func (t *transaction) actsAsBlock() bool { return t.block || t.several }

// Status returns the protocol's letter for being outside a transaction block, in one, or in a failed one.
func (c *Conn) Status() byte {
	switch {
	case c.transaction.failed:
		return 'E'
	case c.transaction.block:
		return 'T'
	}
	return 'I'
}

// Sync commits the open transaction, unless it is a block.
func (c *Conn) Sync() {
	if c.transaction.open && !c.transaction.block {
		c.finish(true)
	}
}

// Fail does to the transaction what an error does. Conn's own methods have called it for theirs.
func (c *Conn) Fail() {
	c.inbox.takeRequests()
	c.reading = nil
	t := &c.transaction
	if !t.block {
		if t.open {
			c.finish(false)
		}
		return
	}
	t.failed = true
	latest := savepoint{settings: t.onRollback}
	if len(t.savepoints) > 0 {
		latest = t.savepoints[len(t.savepoints)-1]
	}
	c.use(latest.settings)
	for _, p := range c.portals {
		if p.serial > latest.portalsMade && !p.committed {
			p.abandon()
		}
	}
}

func (c *Conn) begin() {
	if !c.transaction.open {
		c.transaction = transaction{open: true, now: datetime.FromTime(time.Now()), onRollback: c.settings, onCommit: c.settings}
	}
}

func (c *Conn) finish(commit bool) {
	after := c.transaction.onRollback
	if commit {
		after = c.transaction.onCommit
	}
	if after.Isolation != "" {
		after = after.Copy()
		after.Isolation = ""
	}
	c.dropPortals(func(p *Portal) bool {
		if commit && p.withHold && !p.committed {
			p.committed, p.pin.held = true, c.settings
		}
		return !p.committed
	})
	c.use(after)
	c.transaction = transaction{}
}

// checkNotFailed lets only the statements through that can end a failure.
func (c *Conn) checkNotFailed(node *pg.Node) error {
	if !c.transaction.failed || node == nil {
		return nil
	}
	switch node.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return nil
	default:
		return errFailedTransaction
	}
}

func (s statement) controlTransaction(n *pg.TransactionStmt) (tag string, err error) {
	switch n.GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.beginBlock(n.GetOptions())
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.beginBlock(n.GetOptions())
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		if !s.transaction.failed {
			return "COMMIT", s.endBlock("COMMIT", n.GetChain())
		}
		fallthrough
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return "ROLLBACK", s.endBlock("ROLLBACK", n.GetChain())
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		return "SAVEPOINT", s.addSavepoint(n.GetSavepointName())
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		at, err := s.findSavepoint("RELEASE SAVEPOINT", n.GetSavepointName())
		if err == nil {
			s.transaction.savepoints = s.transaction.savepoints[:at]
		}
		return "RELEASE", err
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return "ROLLBACK", s.rollBackTo(n.GetSavepointName())
	default:
		return "", sqlstate.Unsupported("a prepared transaction")
	}
}

func (s statement) beginBlock(modes []*pg.Node) error {
	if s.transaction.block {
		s.warn(s.sink, sqlstate.Errorf(sqlstate.ActiveSQLTransaction, "there is already a transaction in progress"))
	}
	if err := s.setModes("", modes, true); err != nil {
		return err
	}
	s.transaction.block = true
	return nil
}

// setModes applies the modes of BEGIN and its kin. READ WRITE is taken, and writes still fail.
func (c *Conn) setModes(prefix string, modes []*pg.Node, local bool) error {
	for _, node := range modes {
		mode := node.GetDefElem()
		if mode.GetDefname() == "transaction_read_only" {
			continue
		}
		p, err := c.settings.FindWritable(prefix + mode.GetDefname())
		if err == nil {
			err = c.setFromLiterals(p, []*pg.Node{mode.GetArg()}, local)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s statement) endBlock(command string, chain bool) error {
	switch {
	case !s.transaction.block && chain:
		return outsideBlock(command + " AND CHAIN")
	case !s.transaction.block:
		s.warn(s.sink, sqlstate.Errorf(sqlstate.NoActiveSQLTransaction, "there is no transaction in progress"))
	}
	isolation := s.settings.IsolationLevel()
	s.finish(command == "COMMIT")
	if !chain {
		return nil
	}
	s.begin()
	s.transaction.block = true
	return s.setParameter(guc.Parameters()["transaction_isolation"], isolation, true)
}

func (c *Conn) addSavepoint(name string) error {
	t := &c.transaction
	switch {
	case !t.block:
		return outsideBlock("SAVEPOINT")
	case len(t.savepoints) == maxNamed:
		return tooMany("savepoints", "RELEASE those that are done with.")
	}
	t.savepoints = append(t.savepoints, savepoint{name, c.settings, t.onCommit, c.portalsMade})
	return nil
}

func (c *Conn) findSavepoint(command, name string) (int, error) {
	if !c.transaction.block {
		return 0, outsideBlock(command)
	}
	for i, s := range slices.Backward(c.transaction.savepoints) {
		if s.name == name {
			return i, nil
		}
	}
	return 0, sqlstate.Errorf(sqlstate.InvalidSavepointSpecification, "savepoint %q does not exist", name)
}

func (c *Conn) rollBackTo(name string) error {
	at, err := c.findSavepoint("ROLLBACK TO SAVEPOINT", name)
	if err != nil {
		return err
	}
	t, to := &c.transaction, c.transaction.savepoints[at]
	t.savepoints, t.onCommit, t.failed = t.savepoints[:at+1], to.onCommit, false
	c.use(to.settings)
	c.dropPortals(func(p *Portal) bool { return p.serial > to.portalsMade })
	return nil
}
