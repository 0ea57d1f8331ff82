package catalog

import (
	"fmt"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/version"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/value/types"
)

// A table whose rows are kept elsewhere mostly has a sound, empty heap, so nothing but
// the catalogs, an extension's among them, can tell it from a table that has no rows.

const (
	pgExtension = 3079

	serverHint = "Start a server that has the extension on a copy, and read the table there."
)

// Absence says why a relation's own heap is not all of its rows.
type Absence struct {
	// Reason is a clause whose subject is the relation, such as "its rows are on another server".
	Reason string
	// Partial says that the heap has the rest of the rows. Otherwise nothing in it counts.
	Partial bool

	relation *Relation
	hint     string
}

// Refusal returns the error for a statement that needs the rows.
func (a *Absence) Refusal() *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "cannot read %s: %s", a.relation.describe(), a.Reason).WithHint("%s", a.hint)
}

// Loss returns what is counted when the rows are done without.
func (a *Absence) Loss() *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.FeatureNotSupported, "skipped rows of %s: %s", a.relation.describe(), a.Reason)
}

// Absence returns nil if all of the relation's own rows, not counting its heirs', are in its heap.
func (r *Relation) Absence() (*Absence, error) {
	return r.absence.Get(func() (*Absence, error) {
		if IsBuiltin(r.OID) {
			return nil, nil
		}
		for _, find := range []func() (*Absence, error){r.inTimescale, r.inCitus, r.inOtherMethod, r.onOtherServer} {
			if absence, err := find(); absence != nil || err != nil {
				return absence, err
			}
		}
		return nil, nil
	})
}

// IsReset reports whether replay has made the relation as it was when it was created, as any recovery does to an unlogged one.
func (r *Relation) IsReset() bool {
	return r.IsUnlogged && r.HasStorage() && r.db.cluster.Source.Replayed()
}

// ResetWarning names a relation that IsReset.
func (r *Relation) ResetWarning() *sqlstate.Error {
	state := "is empty"
	if r.Kind == Sequence {
		state = "is back at its start"
	}
	return sqlstate.Errorf(sqlstate.Warning, "unlogged %s %s, as after any recovery", r.describe(), state).
		WithHint("Only the directory of a server that was shut down cleanly has its contents.")
}

// inCitus finds the shell tables of distributed, reference and managed local tables. What a shell's
// heap holds is left from before the table was distributed.
func (r *Relation) inCitus() (*Absence, error) {
	table, err := r.db.extensionTable("citus", "pg_catalog", "pg_dist_partition")
	if table == nil {
		return nil, err
	}
	var absence *Absence
	err = r.db.eachWith(table.OID, "logicalrelid", r.OID, func(*row) error {
		absence = &Absence{relation: r, Reason: "Citus keeps its rows in shards"}
		absence.hint = fmt.Sprintf("Query the shards, which are tables named %s_SHARDID, in the files of the nodes that pg_dist_placement names.", r.Name)
		return nil
	})
	return absence, err
}

// inOtherMethod finds columnar and encrypted tables. A partitioned table's method is only a default for new partitions.
func (r *Relation) inOtherMethod() (*Absence, error) {
	if r.method == heapMethod || r.method == 0 || r.Kind != OrdinaryTable && r.Kind != MaterializedView && r.Kind != ToastTable {
		return nil, nil
	}
	return lookup(r.db, pgAm, r.method, func(method *row) (*Absence, error) {
		reason := fmt.Sprintf("its rows are stored by the table access method %q", method.Name("amname"))
		return &Absence{relation: r, Reason: reason, hint: serverHint}, nil
	})
}

func (r *Relation) onOtherServer() (*Absence, error) {
	switch {
	case r.Kind == ForeignTable:
		return &Absence{relation: r, Reason: "its rows are not in this cluster", hint: "Read them where its foreign server keeps them."}, nil
	case r.IsReset() && r.db.cluster.isStandby():
		hint := "Read it from the primary, or from its directory after a clean shutdown."
		return &Absence{relation: r, Reason: "it is unlogged, and these are a standby's files", hint: hint}, nil
	}
	return nil, nil
}

// isStandby reports whether the files are those of a standby that would come up as one again.
func (c *Cluster) isStandby() bool {
	name := "standby.signal"
	if !c.Source.Control().Release.Has(version.RecoverySignals) {
		name = source.RecoveryConfig
	}
	_, err := c.Source.Size(name)
	return err == nil && c.Source.Control().State.FollowsWAL()
}

// extensionTable returns one of an extension's own catalogs, or nil if the extension is not installed.
// The name is looked up first, so that other databases depend on no further catalog.
func (d *Database) extensionTable(extension, schema, name string) (*Relation, error) {
	schemas, err := d.schemaSet()
	if err != nil {
		return nil, err
	}
	table, err := d.VisibleRelation(Path{schemas.oids[schema]}, name)
	if table == nil {
		return nil, err
	}
	var installed *Relation
	err = d.eachNamed(pgExtension, "extname", extension, func(*row) error {
		installed = table
		return nil
	})
	return installed, err
}

// inheritanceParent returns the first table that r inherits from, or nil.
func (r *Relation) inheritanceParent() (*Relation, error) {
	var parent types.OID
	err := r.db.eachWith(pgInherits, "inhrelid", r.OID, func(link *row) error {
		if link.Int4("inhseqno") == 1 {
			parent = link.oid("inhparent")
		}
		return nil
	})
	if parent == 0 || err != nil {
		return nil, err
	}
	return r.db.existingRelation(parent)
}
