package changes

import (
	"errors"
	"fmt"

	"github.com/pgsift/pgsift/internal/base/optionname"
	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/catalog"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/value/types"
)

// Report is what a reading found besides the rows.
type Report struct {
	// Losses has a warning for each reason why the changes are not all that the Filter asks for.
	Losses []Loss
	// LostRows counts the changes that the WAL is known to have, and that were left out.
	LostRows int64
	// Emptied and Catalogs are in the order of the commits. Catalogs is only for the transactions of Filter.XIDs.
	Emptied  []Emptied
	Catalogs []WrittenCatalog
}

// Loss is one reason why changes are missing.
type Loss struct {
	Warning *sqlstate.Error
	// Relation is the one table that it concerns, or 0.
	Relation types.OID
}

// Emptied is a table that lost its rows as a whole, with no Change for each.
type Emptied struct {
	Commit
	Database string
	Name
	// Dropped tells DROP TABLE from TRUNCATE.
	Dropped bool
}

// WrittenCatalog is a system catalog that a transaction wrote to.
type WrittenCatalog struct {
	Commit
	// Database is "" for a shared catalog.
	Database, Catalog string
}

// cause is why a change is left out.
type cause uint8

const (
	lostPage cause = iota
	lostValue
	unknownTable
)

var causes = [...]string{
	lostPage:     "the server had reclaimed the row's space before any image or copy of its page that is at hand",
	lostValue:    "a value that was stored out of line is gone",
	unknownTable: "no catalog at hand says which table that was",
}

const earlierHint = "Give " + optionname.Source + " a backup from before it, and " + optionname.WALArchive + " the WAL since."

type lossKey struct {
	file  walrecord.File
	cause cause
}

// loss is the changes to one file that were left out for one cause.
type loss struct {
	lossKey
	subject  string
	relation types.OID
	rows     int64
	firstXID uint32
	// problem is the first's, and may be nil.
	problem error
}

// tally is a Report in the making.
type tally struct {
	Report
	byKey map[lossKey]*loss
	rows  []*loss
}

func (t *tally) lose(o *owner, why cause, xid uint32, problem error) {
	key := lossKey{o.file, why}
	l := t.byKey[key]
	if l == nil {
		l = &loss{lossKey: key, subject: "file " + o.file.String(), firstXID: xid, problem: problem}
		if o.table != nil {
			l.subject, l.relation = o.table.String(), o.table.Relation.OID
		}
		if t.byKey == nil {
			t.byKey = map[lossKey]*loss{}
		}
		t.byKey[key], t.rows = l, append(t.rows, l)
	}
	l.rows++
	t.LostRows++
}

func warningf(format string, args ...any) *sqlstate.Error {
	return sqlstate.Errorf(sqlstate.Warning, format, args...)
}

func (t *tally) add(warning *sqlstate.Error) { t.Losses = append(t.Losses, Loss{Warning: warning}) }

func (t *tally) loseDefinitions(xid uint32, problem error) {
	warning := warningf("what transaction %d did to the catalogs is beyond reach", xid).WithHint(earlierHint)
	if problem != nil {
		warning = warning.WithDetail("%v", problem)
	}
	t.add(warning)
}

func (t *tally) noteIfUnlogged(table *catalog.Relation) {
	if table.IsUnlogged {
		name := nameOf(table)
		t.add(warningf("the WAL lacks what was done to the rows of %s.%s, which is unlogged", name.Schema, name.Table))
	}
}

func (t *tally) finish() *Report {
	for _, l := range t.rows {
		count := fmt.Sprintf("%d row changes in %s are", l.rows, l.subject)
		if l.rows == 1 {
			count = "1 row change in " + l.subject + " is"
		}
		detail := fmt.Sprintf("The first is of transaction %d.", l.firstXID)
		if l.problem != nil && !errors.Is(l.problem, errValueGone) {
			detail = fmt.Sprintf("The first is of transaction %d: %v", l.firstXID, l.problem)
		}
		warning := warningf("%s beyond reach: %s", count, causes[l.cause]).WithDetail("%s", detail).WithHint(earlierHint)
		t.Losses = append(t.Losses, Loss{warning, l.relation})
	}
	return &t.Report
}

// String says what happened, as a sentence for the user.
func (e *Emptied) String() string {
	verb := "truncated"
	if e.Dropped {
		verb = "dropped"
	}
	return fmt.Sprintf("transaction %d %s %s.%s.%s, whose rows are not listed", e.XID, verb, e.Database, e.Schema, e.Table)
}
