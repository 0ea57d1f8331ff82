// Package conn is the engine's front door: it holds a connection's settings,
// and takes each statement from text to batches.
package conn

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pgsift/pgsift/internal/access/heap"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/sql/exec"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/sql/logical"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/datetime"
	"github.com/pgsift/pgsift/internal/value/spill"
	"github.com/pgsift/pgsift/internal/value/types"
	"github.com/pgsift/pgsift/memctx"
)

const (
	defaultIdleTimeout = 5 * time.Second
	// retainByWorkMem is the pool_retain that follows work_mem.
	retainByWorkMem = -1
)

// TuneCollector sets Go's collector for a process that runs an Engine, unless
// GOGC does. The Go heap holds little but plans, and at the default target the
// runtime keeps giving a few megabytes back and faulting them in again.
func TuneCollector() {
	const defaultPercent, percent = 100, 200
	if chosen := debug.SetGCPercent(percent); chosen != defaultPercent {
		debug.SetGCPercent(chosen)
	}
}

// Engine is an open cluster, with the memory and cores that its connections share.
type Engine struct {
	cluster *catalog.Cluster
	pool    *memctx.Pool
	cores   exec.Cores
	temp    *spill.Folder
	// zoneinfo is the folder of the server's own time zone files, if this host has it.
	zoneinfo     string
	defaultLimit int64
	tables       map[string]*logical.TableFunction
	presets      []guc.Assignment
	environment  []guc.Assignment
	losses       heap.Losses
	connections  atomic.Int32
	moments      moments

	mu         sync.Mutex
	configured map[login]configuration
	claims     map[*Conn]claim
	// limit is the operator's cap, and applied the one in force, which a client may have lowered.
	limit, applied int64
	retain         int64
	idleTimeout    time.Duration
}

// claim is what a connection's settings ask of the pool.
type claim struct {
	workMem int64
	// memoryLimit is 0 unless a client of the wire protocol has set one.
	memoryLimit int64
}

// NewEngine opens a cluster's catalogs. The Engine owns src if it succeeds.
func NewEngine(src source.Source) (*Engine, error) {
	e := &Engine{
		pool:        memctx.NewPool(memctx.WithIdleTimeout(defaultIdleTimeout)),
		temp:        spill.NewFolder(""),
		claims:      map[*Conn]claim{},
		configured:  map[login]configuration{},
		retain:      retainByWorkMem,
		idleTimeout: defaultIdleTimeout,
	}
	e.defaultLimit, e.tables = e.pool.Stats().Limit(), e.tableFunctions()
	commandLine, _ := source.ServerCommandLine(src) // Connect reports a failure.
	e.zoneinfo = datetime.ServerZoneinfo(commandLine.Executable)
	err := source.Guard(func() (err error) {
		e.cluster, err = catalog.Open(src, e.pool)
		return err
	})
	if err != nil {
		return nil, err
	}
	e.LimitMemory(e.defaultLimit)
	return e, nil
}

// LimitMemory sets the cap that RESET restores and that no client of the wire
// protocol can pass. 0 keeps the default. Call it before Connect.
func (e *Engine) LimitMemory(bytes int64) {
	e.defaultLimit = cmp.Or(bytes, e.defaultLimit)
	e.configure(func() { e.limit = e.defaultLimit })
}

// SpillTo sets where sorts and aggregates put their temporary files. Call it before Connect.
func (e *Engine) SpillTo(folder *spill.Folder) { e.temp = folder }

// Preset gives every connection a setting to start with. Call it before Connect, which checks it.
func (e *Engine) Preset(name, value string) {
	e.presets = append(e.presets, guc.Assignment{Name: name, Value: value})
}

// PresetOwn is Preset for the connections of Connect alone. A client of the wire protocol sends its own.
func (e *Engine) PresetOwn(name, value string) {
	e.environment = append(e.environment, guc.Assignment{Name: name, Value: value})
}

// Losses returns what all connections' queries have skipped as damaged.
func (e *Engine) Losses() *heap.Losses { return &e.losses }

// Cluster returns the cluster's catalogs. Use them under source.Guard.
func (e *Engine) Cluster() *catalog.Cluster { return e.cluster }

// Pool returns the memory that all queries share.
func (e *Engine) Pool() *memctx.Pool { return e.pool }

// Close releases the source and the pool's memory. No statement may be running.
func (e *Engine) Close() error {
	e.pool.SetRetain(0)
	return errors.Join(e.moments.closeAll(), e.cluster.Source.Close())
}

// login is a role in a database.
type login struct {
	db   *catalog.Database
	role types.OID
}

// configuration is the settings that a cluster gives a login.
type configuration struct {
	settings []conffile.Setting
	warnings []*sqlstate.Error
}

// clusterSettings reads a login's configuration for its first connection, and keeps it for the rest.
func (e *Engine) clusterSettings(l login) (found configuration, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	found, known := e.configured[l]
	if !known {
		if found.settings, found.warnings, err = l.db.Settings(l.role); err == nil {
			e.configured[l] = found
		}
	}
	return found, err
}

// release ends a connection's claim on the pool.
func (e *Engine) release(c *Conn) { e.configure(func() { delete(e.claims, c) }) }

// configure makes a change to what the pool's cap and retention depend on, and applies it.
func (e *Engine) configure(change func()) {
	e.mu.Lock()
	defer e.mu.Unlock()
	change()
	limit := e.limit
	for _, claim := range e.claims {
		limit = min(limit, cmp.Or(claim.memoryLimit, limit))
	}
	if limit != e.applied {
		e.applied = limit
		e.pool.SetLimit(limit - e.cluster.Source.ShareMemory(limit))
	}
	e.pool.SetRetain(e.retention())
}

// retention returns how much freed memory the pool keeps. The caller holds mu.
func (e *Engine) retention() int64 {
	bytes := e.retain
	if bytes == retainByWorkMem {
		for _, claim := range e.claims {
			bytes = max(bytes, claim.workMem*int64(runtime.GOMAXPROCS(0)))
		}
	}
	return min(max(bytes, 0), e.pool.Stats().Limit())
}
