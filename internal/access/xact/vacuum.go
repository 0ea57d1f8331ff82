package xact

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/format/heappage"
	"github.com/pgsift/pgsift/internal/format/slot"
	"github.com/pgsift/pgsift/internal/format/transam"
	"github.com/pgsift/pgsift/internal/format/twophase"
	"github.com/pgsift/pgsift/internal/storage/source"
)

// Holds is all that the files show to be holding VACUUM back.
type Holds struct {
	log      *Log
	prepared []twophase.Transaction
	slots    []slot.State
	open     map[uint32]bool
}

// Holds reads the prepared transactions and, if asked, the replication slots.
func (l *Log) Holds(withSlots bool) (*Holds, error) {
	h := &Holds{log: l, open: map[uint32]bool{}}
	var err error
	decode := func(data []byte) (twophase.Transaction, error) { return twophase.Decode(data, l.src.Control().Release) }
	h.prepared, err = decodeEach(l.src, twophase.Folder, "", decode, func(name string) bool {
		_, err := strconv.ParseUint(name, 16, 64)
		return err == nil
	})
	for _, t := range h.prepared {
		h.open[t.XID] = true
		for _, xid := range t.Subtransactions {
			h.open[xid] = true
		}
	}
	if err == nil && withSlots {
		// A slot's name has no dot. One that was being made or dropped ends in ".tmp".
		h.slots, err = decodeEach(l.src, slot.Folder, slot.FileName, slot.Decode, func(name string) bool {
			return !strings.Contains(name, ".")
		})
	}
	return h, err
}

// decodeEach decodes the wanted entries of a folder or, if file is set, that file in each.
func decodeEach[T twophase.Transaction | slot.State](
	src source.Source, folder, file string, decode func([]byte) (T, error), wanted func(name string) bool,
) (decoded []T, err error) {
	names, err := src.ReadDir(folder)
	if err != nil && !source.IsMissing(err) {
		return nil, err
	}
	for _, name := range slices.Sorted(slices.Values(names)) {
		if !wanted(name) {
			continue
		}
		name = path.Join(folder, name, file)
		data, err := src.ReadFile(name)
		if err != nil {
			return nil, err
		}
		one, err := decode(data)
		if err != nil {
			return nil, source.InFile(src, name, err)
		}
		decoded = append(decoded, one)
	}
	return decoded, nil
}

// Scope is what decides who can hold back a table's horizon.
type Scope struct {
	// Database is 0 for a table that all databases share.
	Database uint32
	// Catalog is set for a table that logical decoding may read.
	Catalog bool
	// Deferred is vacuum_defer_cleanup_age.
	Deferred uint32
}

// Horizon is the oldest transaction whose deletions VACUUM must keep.
type Horizon struct {
	XID uint32
	// HeldBy describes each thing that keeps it from being any newer.
	HeldBy []string
}

func (h *Horizon) lowerTo(xid uint32, kind, name string) {
	if !transam.IsNormal(xid) {
		return
	}
	if transam.Precedes(xid, h.XID) {
		*h = Horizon{XID: xid}
	}
	if holder := fmt.Sprintf("%s %q", kind, name); xid == h.XID && !slices.Contains(h.HeldBy, holder) {
		h.HeldBy = append(h.HeldBy, holder)
	}
}

// Horizon returns the horizon of a server that has just started on these files.
func (h *Holds) Horizon(scope Scope) Horizon {
	next := h.log.src.Control().NextXID
	horizon := Horizon{XID: next}
	for _, t := range h.prepared {
		if scope.Database == 0 || scope.Database == t.Database {
			horizon.lowerTo(t.XID, "prepared transaction", t.Name)
		}
	}
	if deferred := horizon.XID - scope.Deferred; scope.Deferred > 0 {
		holders := horizon.HeldBy
		horizon.lowerTo(max(deferred, transam.FirstNormalTransactionID), "the setting", "vacuum_defer_cleanup_age")
		horizon.HeldBy = append(holders, horizon.HeldBy...)
	}
	for _, s := range h.slots {
		if s.Holds {
			horizon.lowerTo(s.Xmin, "replication slot", s.Name)
		}
		if s.Holds && scope.Catalog {
			horizon.lowerTo(s.CatalogXmin, "replication slot", s.Name)
		}
	}
	if horizon.XID == next {
		horizon.HeldBy = nil
	}
	return horizon
}

// Locks reports whether a prepared transaction has a lock on a relation.
func (h *Holds) Locks(scope Scope, relation uint32) bool {
	return slices.ContainsFunc(h.prepared, func(t twophase.Transaction) bool {
		return (scope.Database == 0 || scope.Database == t.Database) && slices.Contains(t.Locked, relation)
	})
}

// NewJudge returns a Judge, for one goroutine, whose fates are those that VACUUM
// finds under a horizon. A horizon that the cluster has not reached holds nothing back.
func (h *Holds) NewJudge(horizon uint32) Judge {
	j := h.log.NewJudge()
	j.horizon, j.open = j.nextXID, h.open
	if transam.Precedes(horizon, j.nextXID) {
		j.horizon = horizon
	}
	return j
}

// mayCommit tells a transaction that has no outcome yet from one that crashed.
func (j *Judge) mayCommit(xid uint32) bool {
	if j.open != nil {
		return j.open[xid]
	}
	return !j.BeforeHorizon(xid)
}

// UnfrozenAge returns how many transactions ago the oldest one that a tuple still
// depends on began, or 0 if there is none. Multixacts age apart, and are left out.
func (j *Judge) UnfrozenAge(t heappage.Tuple) (age int32) {
	mask := t.Infomask()
	if xmin := t.Xmin(); mask&heappage.XminInvalid == 0 && transam.IsNormal(xmin) {
		age = transam.Age(xmin, j.nextXID)
	}
	if mask&(heappage.XmaxInvalid|heappage.XmaxIsMulti) == 0 && transam.IsNormal(t.Xmax()) {
		age = max(age, transam.Age(t.Xmax(), j.nextXID))
	}
	return age
}
