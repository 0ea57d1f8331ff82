package verify

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/sql/bind"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/keyhash"
	"github.com/pgsift/pgsift/internal/value/types"
)

// cluster is one backup at one moment.
type cluster struct {
	*run
	backup string
	engine *conn.Engine
	src    source.Source
	seed   keyhash.Seed
	// swept has the source.Locator of each fork that a relation accounts for.
	swept       sync.Map
	done, total atomic.Int64
}

// database is one of its databases.
type database struct {
	*cluster
	db        *catalog.Database
	relations []*relation
	// conn and env are nil and zero if the database takes no connection. refusal then says why.
	conn    *conn.Conn
	env     bind.Env
	refusal error
	// damaged has the types.OID of each table with a finding.
	damaged sync.Map
}

// relation is a heap, with the limits that pg_class sets on its transactions.
type relation struct {
	*catalog.Relation
	frozenXID, minMulti uint32
}

func (r *run) checkCluster(backup string, engine *conn.Engine) {
	c := &cluster{run: r, backup: backup, engine: engine, src: engine.Cluster().Source, seed: keyhash.RandomSeed()}
	defer c.Progress(c.task(), 0, 0)
	chosen := engine.Cluster().DatabasesWhere(func(*catalog.Database) bool { return true })
	if r.Database != "" {
		db, err := engine.Cluster().Database(r.Database)
		if r.note(Subject{Backup: backup, Object: wholeCluster}, readableBySalvage, err) {
			return
		}
		chosen = []*catalog.Database{db}
	}
	var databases []*database
	for _, db := range chosen {
		d := &database{cluster: c, db: db}
		if !d.note(d.subject("the catalogs"), readableBySalvage, source.Guard(func() error { return d.list(len(databases) == 0) })) {
			databases = append(databases, d)
		}
	}
	for _, d := range databases {
		d.check()
	}
	if !c.src.Control().Checksums && !r.Quick {
		r.skip(Unchecked{Subject: Subject{Backup: backup, Object: wholeCluster}, What: "page checksums", Reason: "the cluster has none"})
	}
	// Recovery leaves the other forks as they are, torn or not.
	if !r.Quick && r.Database == "" && !c.src.Replayed() && len(databases) == len(chosen) {
		c.sweepOtherFiles()
	}
}

func (c *cluster) task() string { return task("checking the tables", c.backup) }

func (c *cluster) advance(pages uint32) {
	done := c.done.Add(int64(pages) * page.Size)
	c.Progress(c.task(), done, max(c.total.Load(), done+1))
	c.count(func(c *Counts) { c.Pages += int64(pages) })
}

func (d *database) subject(object string) Subject {
	return Subject{Backup: d.backup, Database: d.db.DisplayName(), Object: d.db.Codec().Display(object)}
}

func (d *database) subjectOf(r *catalog.Relation) Subject {
	if r.Kind == catalog.ToastTable {
		if owner, _ := r.ToastOwner(); owner != nil { // Without it, it goes by its own name.
			return d.subject("the TOAST table of " + owner.QualifiedName())
		}
	}
	return d.subject(r.Kind.String() + " " + r.QualifiedName())
}

// note is the run's, for an error in the database's encoding.
func (d *database) note(s Subject, readable string, err error) bool {
	return err != nil && d.run.note(s, readable, d.db.Codec().Error(err))
}

// noteAt is note for an error about one block.
func (d *database) noteAt(s Subject, block uint32, readable string, err error) {
	if !d.place.IsDamage(err) {
		d.note(s, readable, err)
		return
	}
	d.find(&Finding{Subject: s, Block: &block, Cause: messageOf(d.db.Codec().Error(err)), Readable: readable})
}

// omit lists what pgsift has no means to check.
func (d *database) omit(s Subject, what, reason string) {
	d.skip(Unchecked{Subject: s, What: what, Reason: d.db.Codec().Display(reason)})
}

// list finds the database's heaps, and with withShared those that all databases have.
func (d *database) list(withShared bool) error {
	reader := catalog.Reader{DB: d.db}
	for _, row := range reader.ClassForms() {
		r, err := d.db.Relation(row.Oid)
		reader.Fail(err)
		if r == nil || !r.HasStorage() || row.Relisshared && !withShared {
			continue
		}
		size, _ := r.Size() // To open it says what is wrong.
		d.total.Add(size)
		if r.Kind != catalog.OrdinaryIndex {
			d.relations = append(d.relations, &relation{r, row.Relfrozenxid, row.Relminmxid})
		}
	}
	return reader.Err()
}

func (d *database) check() {
	d.conn, d.refusal = d.engine.Connect(d.db.Name)
	if d.refusal == nil {
		defer d.conn.Close()
		d.refusal = source.Guard(func() (err error) {
			d.env, err = d.conn.BindEnv()
			return err
		})
	}
	var group errgroup.Group
	group.SetLimit(d.Workers)
	for _, r := range d.relations {
		group.Go(func() error {
			t := &table{database: d, relation: r}
			err := source.Guard(t.check)
			if d.ctx.Err() == nil && d.note(t.subject, readableBySalvage, err) || t.hasDamage.Load() {
				d.damaged.Store(r.OID, true)
			}
			return nil
		})
	}
	_ = group.Wait() // Each table notes its own.
	if !d.Quick && context.Cause(d.ctx) == nil {
		d.note(d.subject("the foreign keys"), readableBothSides, source.Guard(d.checkForeignKeys))
	}
}

func (d *database) isDamaged(table types.OID) bool {
	_, found := d.damaged.Load(table)
	return found
}
