package catalog

import (
	"slices"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// ReadAs gives a cluster the configuration and the way with damage of another moment. Call it before any database is read.
func (c *Cluster) ReadAs(other *Cluster) { c.Config, c.reading = other.Config, other.reading }

// In returns the database of d's name at another moment of the cluster.
func (d *Database) In(other *Cluster) (*Database, error) {
	found, err := other.Database(d.Name)
	if err != nil {
		return nil, err
	}
	if found.encoding != d.encoding {
		return nil, sqlstate.Unsupported("one connection to database %q in the encodings %s and %s", d.Name, d.Encoding(), found.Encoding()).
			WithHint("Start pgsift at that moment, with " + optionname.Until + ".")
	}
	return found, nil
}

// Beside returns d for queries that also read peer, which is the database at another moment. Where a type or
// a collation is the same in both, it gives peer's very own, so that values of the two moments mix freely.
func (d *Database) Beside(peer *Database) *Database {
	return &Database{
		OID: d.OID, Name: d.Name, IsTemplate: d.IsTemplate, Locale: d.Locale,
		cluster: d.cluster, encoding: d.encoding, tablespace: d.tablespace, peer: peer,
	}
}

// TypeIfAny is Type for an OID from another moment. It returns nil if there is no such type.
func (d *Database) TypeIfAny(oid types.OID) (*types.Type, error) {
	exists, err := d.hasRow(pgType, oid)
	if !exists {
		return nil, err
	}
	return d.Type(oid)
}

func (d *Database) hasRow(catalog, oid types.OID) (exists bool, _ error) {
	err := d.eachWith(catalog, "oid", oid, func(*row) error {
		exists = true
		return nil
	})
	return exists && err == nil, err
}

// sharedType returns the peer's type in place of one that is the same. What t is made of has been shared already.
func (d *Database) sharedType(t *types.Type) (*types.Type, error) {
	if d.peer == nil {
		return t, nil
	}
	other, err := d.peer.TypeIfAny(t.OID)
	if other == nil {
		return t, err
	}
	isSame := t.Kind == other.Kind && t.Length == other.Length && t.Underlying == other.Underlying && t.Element == other.Element &&
		t.Labels.Equal(other.Labels) && slices.EqualFunc(t.Fields, other.Fields, isSameField) &&
		(t.Bounds == nil || t.Bounds.Subtype == other.Bounds.Subtype)
	if isSame {
		return other, nil
	}
	return t, nil
}

func isSameField(a, b types.Field) bool {
	return a.Name == b.Name && a.Type == b.Type && a.Modifier == b.Modifier && a.Order == b.Order && (a.Missing == nil) == (b.Missing == nil)
}

// sharedCollation is sharedType for a collation. No command changes what an OID of one means.
func (d *Database) sharedCollation(oid types.OID) (*collation.Collation, error) {
	if d.peer == nil || d.peer.OID != d.OID {
		return nil, nil
	}
	exists, err := d.peer.hasRow(pgCollation, oid)
	if !exists {
		return nil, err
	}
	return d.peer.Collation(oid)
}
