// Package reach works out which moments a repository's backups and WAL can show. It goes by the names
// of the segments and by the history files, and reads only the last few segments of a span, for its last commit.
package reach

import (
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

// Report is all of a repository. What is not known is zero.
type Report struct {
	Repository string `json:"repository"`
	// Backups has the oldest first.
	Backups []Backup `json:"backups"`
	// Timelines has the newest cluster's first, and of each cluster's the one that is followed.
	Timelines []Timeline `json:"timelines"`
}

// Status says whether a backup can be read.
type Status string

// An Abandoned backup can be read only on a timeline other than the one that is followed.
// One that has NoWAL needs WAL that the archive lacks, unless it holds that itself.
const (
	OK        Status = "ok"
	Unusable  Status = "unusable"
	Abandoned Status = "abandoned"
	NoWAL     Status = "no_wal"
)

// Backup is a repository.Backup and its status. A system identifier is a string in JSON, since a float cannot hold it.
type Backup struct {
	Label      string          `json:"label"`
	Name       string          `json:"name,omitzero"`
	Kind       repository.Kind `json:"kind,omitzero"`
	Parent     string          `json:"parent,omitzero"`
	SystemID   uint64          `json:"system_identifier,omitzero,string"`
	Timeline   uint32          `json:"timeline,omitzero"`
	Start      walrecord.LSN   `json:"start_lsn,omitzero"`
	Stop       walrecord.LSN   `json:"stop_lsn,omitzero"`
	Began      time.Time       `json:"began,omitzero"`
	Ended      time.Time       `json:"ended,omitzero"`
	Size       int64           `json:"bytes,omitzero"`
	StoredSize int64           `json:"stored_bytes,omitzero"`
	Status     Status          `json:"status"`
	// Reason explains a Status that is not OK.
	Reason string `json:"reason,omitzero"`
}

// Timeline is what can be reached along one timeline and its ancestors.
type Timeline struct {
	SystemID uint64 `json:"system_identifier,omitzero,string"`
	Timeline uint32 `json:"timeline"`
	// Abandoned says that it is followed only if it is asked for.
	Abandoned bool   `json:"abandoned"`
	Spans     []Span `json:"spans"`
	Gaps      []Gap  `json:"gaps"`
}

// Span is moments that can all be reached.
type Span struct {
	FromLSN walrecord.LSN `json:"from_lsn,omitzero"`
	ToLSN   walrecord.LSN `json:"to_lsn,omitzero"`
	// From is when its first backup ended. To is its last commit or, if that is later, when its last backup ended.
	// To is zero if its last few segments have no commit.
	From time.Time `json:"from,omitzero"`
	To   time.Time `json:"to,omitzero"`
	// Backup is the label of its first.
	Backup string `json:"backup"`
}

// Gap is segments that are missing, after a backup's start and before others that are there.
type Gap struct {
	FromLSN      walrecord.LSN `json:"from_lsn"`
	ToLSN        walrecord.LSN `json:"to_lsn"`
	FirstSegment string        `json:"first_segment"`
	Segments     int64         `json:"segments"`
}
