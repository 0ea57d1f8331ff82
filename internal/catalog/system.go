package catalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/conffile"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

// errEnough ends a scan early.
var errEnough = errors.New("the rest of the rows are not needed")

// newCollation makes a collation, once it has learned whose libc it is, if that matters.
func (d *Database) newCollation(spec collation.Spec) *collation.Collation {
	if spec.Provider != collation.Libc || collation.IsCLocale(spec.Collate) && collation.IsCLocale(spec.Ctype) {
		return collation.New(spec)
	}
	var own collation.Evidence
	own.Add(spec.Collate, spec.Version, false)
	spec.System = own.System()
	if !own.Settled() {
		spec.System = d.librarySystem()
	}
	return collation.New(spec)
}

// RanOnMusl reports whether the database's locale is musl's, which formats numbers and money as C does under any name.
func (d *Database) RanOnMusl() bool {
	return !collation.IsCLocale(d.Locale.Ctype) && d.librarySystem().Library == collation.Musl
}

func (d *Database) librarySystem() collation.System {
	system, _ := d.system.Get(func() (collation.System, error) { return d.findSystem(), nil })
	return system
}

func (d *Database) findSystem() collation.System {
	var evidence collation.Evidence
	if d.Locale.Provider == collation.Libc {
		evidence.Add(d.Locale.Collate, d.Locale.Version, false)
	}
	evidence.Add(d.Locale.Ctype, "", false)
	if evidence.Settled() {
		return evidence.System()
	}
	table, err := d.catalog(pgCollation)
	if err == nil {
		err = table.scan(func(r *row) error {
			if evidence.Settled() {
				return errEnough
			}
			// That a user's collation has no version says nothing.
			version, imported := r.text("collversion"), IsBuiltin(r.oid("oid"))
			if r.Char("collprovider") == collation.Libc && (imported || version != "") {
				evidence.Add(r.text("collcollate"), version, imported)
			}
			return nil
		})
	}
	system := evidence.System()
	switch {
	case system.Library != collation.Musl:
	case err != nil || d.cluster.ranOnWindows():
		// A damaged catalog proves no absence. It costs only what needs the locale.
		system.Library = collation.OtherLibrary
	case d.hasSortedUnlikeBytes():
		// It is a glibc on which initdb could not run the command "locale".
		system.Library = collation.Glibc
	}
	return system
}

// ranOnWindows goes by a line that initdb writes, and by the server's command line. Either file may be missing.
func (c *Cluster) ranOnWindows() bool {
	configuration, _ := c.Source.ReadFile("postgresql.conf")
	commandLine, _ := c.Source.ReadFile("postmaster.opts")
	return bytes.Contains(commandLine, []byte("postgres.exe")) ||
		slices.ContainsFunc(conffile.Parse(string(configuration)), func(s conffile.Setting) bool {
			return strings.EqualFold(s.Name, "dynamic_shared_memory_type") && strings.EqualFold(s.Value, "windows")
		})
}

// hasSortedUnlikeBytes reports whether ANALYZE has left text in another order than that of its bytes, under the
// database's own libc locale. It looks at the first columns only, and takes damaged statistics for absent.
func (d *Database) hasSortedUnlikeBytes() (found bool) {
	const slots, histogramKind, mostColumns = 5, 2, 2000
	table, err := d.catalog(pgStatistic)
	if err != nil || d.Locale.Provider != collation.Libc {
		return false
	}
	columns := 0
	_ = table.scan(func(r *row) error {
		for i := 1; i <= slots; i++ {
			slot := strconv.Itoa(i)
			if r.oid("stacoll"+slot) == DefaultCollation && r.Int2("stakind"+slot) == histogramKind {
				found = found || d.isTextOutOfByteOrder(r, "stavalues"+slot)
			}
		}
		columns++
		if found || columns == mostColumns {
			return errEnough
		}
		return nil
	})
	return found
}

func (d *Database) isTextOutOfByteOrder(r *row, column string) bool {
	// The element type follows ndim and dataoffset.
	const elemtype = 8
	array, err := r.detoasted(column)
	if err != nil || len(array) < elemtype+4 {
		return false
	}
	element := types.OID(binary.LittleEndian.Uint32(array[elemtype:]))
	if element != types.TextOID && element != types.VarcharOID {
		return false
	}
	values, err := d.elements(r, column, element)
	return err == nil && !slices.IsSortedFunc(values, func(a, b types.Element) int { return bytes.Compare(a.Bytes, b.Bytes) })
}
