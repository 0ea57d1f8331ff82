package verify

import (
	"cmp"
	"slices"
	"sync"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Verdict is the outcome of a whole run.
type Verdict string

// Damage counts before anything that kept a part from being checked.
const (
	Sound      Verdict = "sound"
	Damaged    Verdict = "damaged"
	Incomplete Verdict = "incomplete"
)

// Report is what a run found. All its text is UTF-8.
type Report struct {
	Verdict   Verdict     `json:"verdict"`
	Quick     bool        `json:"quick"`
	Checked   Counts      `json:"checked"`
	Findings  []Finding   `json:"findings"`
	Unchecked []Unchecked `json:"unchecked"`
}

// Counts says how much was checked.
type Counts struct {
	Backups     int64 `json:"backups"`
	Files       int64 `json:"files"`
	Tables      int64 `json:"tables"`
	Indexes     int64 `json:"indexes"`
	ForeignKeys int64 `json:"foreign_keys"`
	Pages       int64 `json:"pages"`
	Rows        int64 `json:"rows"`
}

// Subject is what a finding is about. Backup is "" for a lone copy, and Database for what lies outside any.
type Subject struct {
	Backup   string `json:"backup,omitzero"`
	Database string `json:"database,omitzero"`
	Object   string `json:"object"`
}

func (s Subject) compare(other Subject) int {
	return cmp.Or(cmp.Compare(s.Backup, other.Backup), cmp.Compare(s.Database, other.Database), cmp.Compare(s.Object, other.Object))
}

// Finding is one piece of damage.
type Finding struct {
	Subject
	// Block is nil unless the damage lies in one page.
	Block *uint32 `json:"block,omitzero"`
	Cause string  `json:"cause"`
	// Readable says what can still be had, and how.
	Readable string `json:"readable"`
	// More counts the object's further findings, in the last that is listed.
	More int64 `json:"more,omitzero"`
}

func (f *Finding) compare(other *Finding) int {
	block := func(f *Finding) int64 {
		if f.Block == nil {
			return -1
		}
		return int64(*f.Block)
	}
	return cmp.Or(cmp.Compare(block(f), block(other)), cmp.Compare(f.Cause, other.Cause))
}

// Unchecked is something that the run says nothing of.
type Unchecked struct {
	Subject
	What   string `json:"what"`
	Reason string `json:"reason"`
	// Failed says that it could have been checked, and so makes the run Incomplete.
	Failed bool `json:"failed,omitzero"`
}

// listedFindings is the most that one object gets. They are its first, whichever worker comes on them.
const listedFindings = 10

// tally collects a Report from many goroutines.
type tally struct {
	mu        sync.Mutex
	counts    Counts
	findings  map[Subject][]*Finding
	unlisted  map[Subject]int64
	unchecked []Unchecked
	// causes has what was said of whole files and of the WAL, which several checks may come on.
	causes map[string]bool
}

func newTally() *tally {
	return &tally{findings: map[Subject][]*Finding{}, unlisted: map[Subject]int64{}, causes: map[string]bool{}}
}

func (t *tally) count(add func(*Counts)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	add(&t.counts)
}

func (t *tally) find(f *Finding) {
	t.mu.Lock()
	defer t.mu.Unlock()
	listed := t.findings[f.Subject]
	at, isRepeat := slices.BinarySearchFunc(listed, f, (*Finding).compare)
	if isRepeat || t.causes[f.Backup+f.Cause] {
		return
	}
	if f.Database == "" && len(listed) < listedFindings {
		t.causes[f.Backup+f.Cause] = true
	}
	listed = slices.Insert(listed, at, f)
	if len(listed) > listedFindings {
		listed = listed[:listedFindings]
		t.unlisted[f.Subject]++
	}
	t.findings[f.Subject] = listed
}

func (t *tally) skip(u Unchecked) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unchecked = append(t.unchecked, u)
}

func (t *tally) report(isQuick bool) *Report {
	r := &Report{Verdict: Sound, Quick: isQuick, Checked: t.counts, Findings: []Finding{}, Unchecked: append([]Unchecked{}, t.unchecked...)}
	for subject, listed := range t.findings {
		listed[len(listed)-1].More = t.unlisted[subject]
		for _, f := range listed {
			r.Findings = append(r.Findings, *f)
		}
	}
	slices.SortStableFunc(r.Findings, func(a, b Finding) int { return a.Subject.compare(b.Subject) })
	slices.SortFunc(r.Unchecked, func(a, b Unchecked) int { return cmp.Or(a.compare(b.Subject), cmp.Compare(a.What, b.What)) })
	r.Unchecked = slices.Compact(r.Unchecked)
	switch {
	case len(r.Findings) > 0:
		r.Verdict = Damaged
	case t.counts.Backups == 0 || slices.ContainsFunc(r.Unchecked, func(u Unchecked) bool { return u.Failed }):
		r.Verdict = Incomplete
	}
	return r
}

// What is still readable after each kind of damage.
const (
	readableBySalvage = "--salvage reads what is left."
	readableOtherwise = "Whatever does not need this file can be read. --salvage reads what is left of the rest."
	readableBeforeGap = "Moments before it can be read, and so can those after the end of a later backup."
	readableOthers    = "The other backups are not affected, unless they build on this one."
	readableOtherRows = "The table's other rows can be read, and --salvage gives what still decodes of these."
	readableAllRows   = "All rows can be read. After a restore, REINDEX the index."
	readableDuplicate = "All rows can be read, with index scans off."
	readableNoMap     = "All rows can be read. After a restore, remove the file and VACUUM the table."
	readableOrphan    = "No row is affected."
	readableBothSides = "Both tables can be read."
)

// messageOf returns an error as one line.
func messageOf(err error) string {
	e := sqlstate.From(err)
	if e.Code == sqlstate.ObjectNotInPrerequisiteState && e.Detail != "" {
		return e.Message + ". " + e.Detail
	}
	return e.Message
}
