package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// checkStrays fails if a relation's file is empty, and its folder has one that neither the WAL nor pg_class knows of.
// The WAL that made that one may be lost, and with it the commit that emptied this. A relation that still has
// its pages is not refused, since a transaction that was open at a crash leaves such a stray too.
func (r *Relation) checkStrays() error {
	at, err := r.locator()
	if err != nil || r.shared {
		return err
	}
	src := r.db.cluster.Source
	if size, _ := src.Size(at.SegmentName(src.Control().Release, 0)); size > 0 { // Opening the file reports any error.
		return nil
	}
	at.File = 0
	at.File, err = r.db.cluster.strays.get(at, func() (uint32, error) {
		strays, err := src.Strays(at)
		if len(strays) == 0 || err != nil {
			return 0, err
		}
		// An older file that nothing owns may be left from an earlier crash.
		known, err := r.db.newestFile()
		stray := at
		stray.File = slices.Max(strays)
		if stray.File > known && !isFromBefore(src, stray) {
			return stray.File, err
		}
		return 0, err
	})
	if at.File == 0 || err != nil {
		return err
	}
	return sqlstate.Corrupt("the end of the WAL is lost: no record and no catalog accounts for the file %q", src.Path(at.SegmentName(src.Control().Release, 0))).
		WithDetail("The WAL stops where a segment is missing. The file of %s is empty, as after a DROP or a TRUNCATE in that segment.", r.describe()).
		WithHint("Give " + optionname.WALArchive + " the folders that hold more of the WAL. " + source.SalvageHint)
}

// isFromBefore reports whether a file was written by WAL from before the end that is at hand. A later page cannot be read.
func isFromBefore(src source.Source, at source.Locator) bool {
	pages, err := src.Relation(at)
	if err != nil {
		return false
	}
	first, err := pages.Page(0)
	return err == nil && first.LSN() != 0
}

// newestFile returns the highest file number in any version of any row of pg_class, committed or not, or in the relation map.
func (d *Database) newestFile() (uint32, error) {
	class, err := d.catalog(pgClass)
	if err != nil {
		return 0, err
	}
	mapped, err := d.cluster.readRelationMap(source.Locator{Tablespace: d.tablespace, Database: uint32(d.OID)})
	if err != nil {
		return 0, err
	}
	newest := slices.Max(append(slices.Collect(maps.Values(mapped)), 0))
	r := &row{table: class}
	for block := range class.pages.Blocks() {
		p, err := class.pages.Page(block)
		if err != nil {
			return 0, err
		}
		for n := 1; n <= p.Lines(); n++ {
			if tuple := p.Item(p.Line(n), heappage.MinTupleSize); p.Line(n).State() == page.Normal && tuple != nil {
				r.Open(class.layout, tuple)
				newest = max(newest, cmp.Or(r.Uint32("relfilenode"), r.Uint32("oid")))
			}
		}
	}
	return newest, nil
}
