package conn

import (
	"cmp"
	"context"
	"errors"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/expr"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/parse"
	"github.com/pgsift/pgsift/internal/sql/plan"
	"github.com/pgsift/pgsift/internal/sql/query"
	"github.com/pgsift/pgsift/internal/sql/routine"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/transfer"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

// maxNamed is the most prepared statements, portals or savepoints that a connection may have of each.
const maxNamed = 10_000

// maxKeptText bounds what an idle connection keeps of its latest statement.
const maxKeptText = 1 << 10

func tooMany(what, advice string) error {
	return sqlstate.Errorf(sqlstate.ProgramLimitExceeded, "a connection may have at most %d %s", maxNamed, what).WithHint("%s", advice)
}

// chargeNamed counts what a client has named, and so may keep, against the memory limit. The charge
// for several small ones goes to the last of them.
func (c *Conn) chargeNamed(bytes int) (memctx.Charge, error) {
	owed := c.uncharged + bytes
	charge, err := c.engine.pool.Charge(owed)
	if err != nil {
		return charge, sqlstate.From(err).WithHint("Close the prepared statements and cursors that are done with.")
	}
	c.uncharged = owed
	if owed > memctx.SmallBytes {
		c.uncharged = 0
	}
	return charge, nil
}

// Conn is a connection to one database. It belongs to one goroutine at a time.
// SQL comes in, and errors go out, as UTF-8.
type Conn struct {
	engine *Engine
	// db is that of the settings.
	db        *catalog.Database
	user      string
	processID int32
	// choosesEncoding is set if the client may have another encoding than UTF-8.
	choosesEncoding bool

	// initial is what RESET restores, and reported what the client last heard of.
	settings, initial, reported *guc.Settings
	env                         query.Env
	inbox                       inbox
	routines                    *routine.Runtime

	transaction transaction
	prepared    map[string]*Prepared
	// latest is the statement that Exec last ran, which keeps its plan in case the same text comes again.
	latest  *Prepared
	portals map[string]*Portal
	// uncharged is what the latest named statements and portals take, while that is too little to charge.
	uncharged int
	// portalsMade orders portals among savepoints.
	portalsMade uint64
	// reading is the portal whose rows are going to a Sink, or nil.
	reading *Portal
}

// Connect returns a connection to a database, whose client reads UTF-8. For ""
// that is the only user database, or else postgres.
func (e *Engine) Connect(database string) (*Conn, error) { return e.connect(database, "", false, nil) }

// Accept is Connect for a client of the wire protocol, which has a user and settings of
// its own from the start, and reads the server's encoding unless it chooses another.
func (e *Engine) Accept(database, user string, options []guc.Assignment) (*Conn, error) {
	return e.connect(database, user, true, options)
}

// CheckNoReplication takes the value that a client has given the start-up parameter "replication".
func CheckNoReplication(value string) error {
	wanted, valid := conffile.ParseBool(value)
	switch {
	case wanted || value == "database":
		return sqlstate.Unsupported("a replication connection")
	case !valid:
		return sqlstate.Errorf(sqlstate.InvalidParameterValue, `invalid value for parameter "replication": %q`, value).
			WithHint(`Valid values are: "false", 0, "true", 1, "database".`)
	}
	return nil
}

func (e *Engine) connect(database, user string, choosesEncoding bool, options []guc.Assignment) (*Conn, error) {
	c := &Conn{
		engine: e, processID: e.connections.Add(1), choosesEncoding: choosesEncoding,
		prepared: map[string]*Prepared{}, portals: map[string]*Portal{},
	}
	c.routines = routine.NewRuntime(host{c})
	err := source.Guard(func() (err error) {
		if c.db, err = e.findDatabase(database, options); err != nil {
			return err
		}
		return c.db.Codec().Error(c.startSettings(c.chooseRole(user), options))
	})
	if err != nil {
		// Files that have changed explain any damage.
		return nil, cmp.Or(e.cluster.Source.CheckUnchanged(), err)
	}
	c.use(c.initial)
	return c, nil
}

// Close ends the connection's cursors, and its claim on the pool's retained memory.
func (c *Conn) Close() {
	c.dropPortals(func(*Portal) bool { return true })
	c.engine.release(c)
}

// Database returns the connection's database. Use it under source.Guard.
func (c *Conn) Database() *catalog.Database { return c.db }

// User returns the name of the role as which the connection acts. No privilege depends on it.
func (c *Conn) User() string { return c.user }

// chooseRole returns the role of a name, or else 0 for the cluster's first superuser. A lost pg_authid must not stop queries.
func (c *Conn) chooseRole(name string) types.OID {
	if name != "" {
		roles, _ := c.db.Roles()
		for oid, role := range roles {
			if role == name {
				c.user = name
				return oid
			}
		}
	}
	c.user, _ = c.db.Superuser()
	return 0
}

// ProcessID returns the number that stands in for a server process's.
func (c *Conn) ProcessID() int32 { return c.processID }

// Link returns how text converts between the database and the client.
func (c *Conn) Link() transfer.Link { return transfer.NewLink(c.db.Codec(), c.settings.Style.Client) }

// SearchPath returns the schemas in which the connection looks for names. Call it under source.Guard.
func (c *Conn) SearchPath() (catalog.Path, error) { return c.settings.PathIn(c.db) }

// SearchPathIn is SearchPath for the database at another moment.
func (c *Conn) SearchPathIn(db *catalog.Database) (catalog.Path, error) {
	return c.settings.PathIn(db)
}

// Yield lets other queries have the running one's cores. A Sink calls it before it may block.
func (c *Conn) Yield() {
	if c.reading != nil && c.reading.rows != nil {
		c.reading.rows.Suspend()
	}
}

// Exec runs the statements of a text in turn, until one fails. Unless they say
// otherwise they are one transaction. An error's position is a byte offset in that text.
func (c *Conn) Exec(ctx context.Context, sql string, sink Sink) error {
	defer c.Sync()
	delete(c.prepared, "")
	if c.stillMeans(c.latest, sql) {
		_, err := c.execOne(ctx, c.latest, nil, sink)
		return err
	}
	c.latest = nil
	nodes, err := c.parse(sql)
	if err != nil {
		c.Fail()
		return err
	}
	for _, node := range nodes {
		c.begin()
		c.transaction.several = c.transaction.several || len(nodes) > 1
		generation := c.settings.Generation
		p, err := c.execOne(ctx, nil, node, sink)
		if err != nil {
			return err
		}
		if len(nodes) == 1 && len(sql) <= maxKeptText {
			c.latest, p.SQL, p.generation = p, sql, generation
		}
	}
	return nil
}

// execOne runs a statement, which it first makes from node if p is nil, and returns it.
func (c *Conn) execOne(ctx context.Context, p *Prepared, node *pg.Node, sink Sink) (*Prepared, error) {
	portal := Portal{Statement: p}
	defer portal.release()
	c.begin()
	_, err := c.execute(ctx, sink, func(s statement) (_ string, err error) {
		if p == nil {
			if portal.Statement, err = c.describe(node, nil); err != nil {
				return "", err
			}
		}
		// In PostgreSQL the statement now takes the unnamed portal's place.
		c.ClosePortal("")
		portal.Columns = c.resultOf(portal.Statement)
		return s.run(&portal, 0)
	})
	return portal.Statement, err
}

// statement is one statement while it runs.
type statement struct {
	*Conn
	ctx  context.Context
	sink Sink
}

// execute gives work its time limit, and ends its result with the tag that it returns, unless that is "".
func (c *Conn) execute(ctx context.Context, sink Sink, work func(statement) (tag string, err error)) (ended bool, err error) {
	if timeout := c.settings.StatementTimeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, time.Duration(timeout)*time.Millisecond)
		defer cancel()
	}
	if src, mayWait := c.engine.cluster.Source.(source.Interruptible); mayWait {
		defer src.Attend(ctx)()
	}
	var tag string
	c.deliverWarnings(sink)
	err = c.guard(func() (err error) {
		tag, err = work(statement{c, ctx, sink})
		// A fetch that was stopped does not know whether the user or the time limit stopped it.
		if errors.Is(err, context.Canceled) {
			return cmp.Or(ctx.Err(), err)
		} else if err != nil {
			return err
		}
		if err := c.engine.cluster.Source.CheckUnchanged(); err != nil {
			return err
		}
		return c.applyRequests()
	})
	c.deliverWarnings(sink)
	if err != nil || tag == "" {
		return false, err
	}
	return true, c.guard(func() error { return sink.End(tag) })
}

// guard runs work, which may touch pages. An error fails the transaction, and is returned ready to show.
func (c *Conn) guard(work func() error) error {
	src := c.engine.cluster.Source
	err := source.Guard(work)
	if err == nil {
		return nil
	}
	c.Fail()
	// A server that has started explains any damage.
	switch changed := src.CheckUnchanged(); {
	case changed != nil:
		return changed
	case errors.Is(err, context.Canceled):
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to user request")
	case errors.Is(err, context.DeadlineExceeded):
		return sqlstate.Errorf(sqlstate.QueryCanceled, "canceling statement due to statement timeout")
	case errors.Is(err, memctx.ErrLimit):
		return sqlstate.From(err).WithHint("Lower work_mem, so that more spills to disk, or raise pgsift.memory_limit.")
	}
	return c.db.Codec().Error(err)
}

// environment returns what a query needs of the connection, as it is now.
func (c *Conn) environment() (*query.Env, error) {
	if c.env.Generation != c.settings.Generation {
		env, err := c.newEnvironment(c.settings, c.transaction.now)
		if err != nil {
			return nil, err
		}
		c.env = env
	}
	if c.env.Bind.Style.Datetime.Now != c.transaction.now {
		// A cursor may still be using the old one.
		style := *c.env.Bind.Style
		style.Datetime.Now, c.env.Bind.Style = c.transaction.now, &style
	}
	c.env.Losses = c.lossesUnder(c.settings)
	return &c.env, nil
}

// BindEnv returns what the connection binds expressions with.
func (c *Conn) BindEnv() (bind.Env, error) {
	env, err := c.environment()
	if err != nil {
		return bind.Env{}, err
	}
	return env.Bind, nil
}

// newEnvironment returns what a query needs under some settings, but for its Losses.
func (c *Conn) newEnvironment(under *guc.Settings, now int64) (query.Env, error) {
	db := under.DB
	path, err := under.PathIn(db)
	style, e := under.Style, c.engine
	style.Names, style.Datetime.Now = bind.ObjectNames{DB: db, Path: path}, now
	style.Pool = e.pool
	if db.RanOnMusl() {
		style.Monetary, style.Numeric = "C", "C"
	}
	at := func(moment string) (*catalog.Database, catalog.Path, error) {
		return c.beside(under, moment, style.Datetime.Now)
	}
	planning := under.Planning
	planning.WorkMem = workMemWithin(e.pool.Stats().Limit(), planning)
	return query.Env{
		Bind:     bind.Env{DB: db, At: at, Path: path, Style: &style, Session: session{c, under}, Tables: e.tables, Routines: c.routines},
		Settings: planning, Generation: under.Generation, BatchRows: int(under.BatchRows),
		Cluster: db.Cluster(), Cores: &e.cores, Pool: e.pool, Temp: e.temp, Warn: c.warnOnce,
	}, err
}

// workMemWithin lowers work_mem so that a step spills before it meets the memory limit. Each
// participant may use twice its budget, and the step that reads from it as much again.
func workMemWithin(limit int64, s plan.Settings) int64 {
	const budgetsEach, least = 4, 1 << 20
	return min(s.WorkMem, max(limit/(budgetsEach*(s.MaxWorkers+1)), least))
}

// lossesUnder returns where a statement counts what it skips, or nil if it skips nothing.
func (c *Conn) lossesUnder(under *guc.Settings) *heap.Losses {
	if !under.Planning.Salvage && under.Planning.Rows == heap.Live {
		return nil
	}
	return c.engine.losses.ForStatement(c.warnOfLoss)
}

// parse returns the statements of a text, as the cluster's own server would read them.
func (c *Conn) parse(sql string) ([]*pg.Node, error) { return c.parseUnder(c.settings, sql) }

func (c *Conn) parseUnder(under *guc.Settings, sql string) ([]*pg.Node, error) {
	footprint, err := parse.Footprint(sql)
	if err != nil {
		return nil, err
	}
	budget := expr.Budget{Pool: c.engine.pool}
	defer budget.Release()
	if err := budget.Add(footprint); err != nil {
		return nil, err
	}
	if err := under.CheckSpelling(sql); err != nil {
		return nil, err
	}
	sql, err = parse.ForRelease(sql, c.engine.cluster.Source.Control().Release)
	if err != nil {
		return nil, err
	}
	return parse.ParseIn(sql, c.db.Codec())
}
