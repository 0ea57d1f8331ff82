package catalog

import (
	"slices"
	"strings"
)

// A hypertable of TimescaleDB is an empty table whose chunks inherit from it. Compressing a chunk
// empties it too, and packs its rows into a table that is no heir. _timescaledb_catalog.chunk says which
// is which. Its columns have come and gone between releases, so each is read only if it is there.

// The bits of chunk.status.
const (
	chunkStatusCompressed        = 1
	chunkStatusCompressedPartial = 8
)

// chunk is a row of _timescaledb_catalog.chunk.
type chunk struct {
	hypertable         *Relation
	compressed, tiered bool
}

func (d *Database) chunkCatalog() (*Relation, error) {
	return d.extensionTable("timescaledb", "_timescaledb_catalog", "chunk")
}

// asChunk returns nil unless r is a chunk.
func (r *Relation) asChunk() (*chunk, error) {
	table, err := r.db.chunkCatalog()
	if table == nil {
		return nil, err
	}
	parent, err := r.inheritanceParent()
	if parent == nil {
		return nil, err
	}
	columns, err := table.Columns()
	if err != nil {
		return nil, err
	}
	has := func(name string) bool {
		return slices.ContainsFunc(columns, func(c *Column) bool { return c.Name == name })
	}
	var found *chunk
	visit := func(entry *row) error {
		isSet := func(name string) bool { return has(name) && !entry.IsNull(name) }
		if isSet("dropped") && entry.Bool("dropped") || isSet("schema_name") && entry.Name("schema_name") != r.Schema() {
			return nil
		}
		flagged := isSet("status") && entry.Int4("status")&(chunkStatusCompressed|chunkStatusCompressedPartial) != 0
		found = &chunk{hypertable: parent, compressed: flagged || isSet("compressed_chunk_id"), tiered: isSet("osm_chunk") && entry.Bool("osm_chunk")}
		return nil
	}
	if has("relid") {
		err = r.db.eachWith(table.OID, "relid", r.OID, visit)
	} else {
		err = r.db.eachNamed(table.OID, "table_name", r.Name, visit)
	}
	return found, err
}

func (r *Relation) inTimescale() (*Absence, error) {
	c, err := r.asChunk()
	if c == nil || err != nil {
		return nil, err
	}
	subject := "it is a chunk of the hypertable " + c.hypertable.QualifiedName()
	switch {
	case c.tiered:
		hint := "Run untier_chunk on the server, and read a backup from after that."
		return &Absence{relation: r, Reason: subject + " that TimescaleDB has tiered to object storage", hint: hint}, nil
	case c.compressed:
		// Rows that come after the compression go into the chunk's own heap.
		hint := serverHint + " A query whose conditions rule out the compressed chunks works here."
		return &Absence{relation: r, Reason: subject + " that TimescaleDB has compressed", Partial: true, hint: hint}, nil
	}
	return nil, nil
}

// Chunks returns the relations that hold the rows of a hypertable, and none for any other relation.
func (r *Relation) Chunks() (chunks []*Relation, err error) {
	if r.Kind != OrdinaryTable {
		return nil, nil
	}
	children, err := r.children()
	if err != nil {
		return nil, err
	}
	for _, child := range children {
		c, err := child.asChunk()
		if err != nil {
			return nil, err
		}
		if c != nil {
			chunks = append(chunks, child)
		}
	}
	return chunks, nil
}

// IsTimescaleInternal reports whether a relation is one of those that TimescaleDB makes for itself, chunks
// included. The hypertable behind a continuous aggregate is not, since its rows may be nowhere else.
func (r *Relation) IsTimescaleInternal() (bool, error) {
	if !strings.HasPrefix(strings.TrimPrefix(r.Schema(), "_"), "timescaledb_") || strings.HasPrefix(r.Name, "_materialized_hypertable_") {
		return false, nil
	}
	table, err := r.db.chunkCatalog()
	return table != nil, err
}
