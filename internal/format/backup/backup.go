// Package backup decodes the files that say what a backup holds, where its replay starts and which way that leads.
package backup

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

// Layout: access/xlogbackup.h.

// The files' names within a data directory.
const (
	LabelFile     = "backup_label"   // BACKUP_LABEL_FILE
	TablespaceMap = "tablespace_map" // TABLESPACE_MAP
	ManifestFile  = "backup_manifest"
)

// Label is a backup_label.
type Label struct {
	// Start is where replay starts, on Timeline, and Checkpoint is the record that names that place.
	Start, Checkpoint uint64
	Timeline          uint32
	FromStandby       bool
	// Incremental backups hold only the pages that changed since the one with ParentStart on ParentTimeline.
	Incremental    bool
	ParentStart    uint64
	ParentTimeline uint32
	// Began is in the server's log_timezone, as in "2026-03-02 14:05:00 CET".
	Began string
	// Exclusive backups, up to PostgreSQL 14, keep their label in the server's own directory while they run.
	Exclusive bool
}

func parseLSN(text string) (uint64, bool) {
	var high, low uint32
	_, err := fmt.Sscanf(text, "%X/%X", &high, &low)
	return uint64(high)<<32 | uint64(low), err == nil
}

// DecodeLabel decodes a backup_label.
func DecodeLabel(text string) (Label, error) {
	fields := map[string]string{}
	for line := range strings.Lines(text) {
		// The user's own name for the backup may have further lines, which come after those that matter.
		if name, value, _ := strings.Cut(line, ":"); fields[name] == "" {
			fields[name] = strings.TrimSpace(value)
		}
	}
	label := Label{FromStandby: fields["BACKUP FROM"] == "standby", Incremental: fields["INCREMENTAL FROM LSN"] != ""}
	label.Exclusive = fields["BACKUP METHOD"] == "pg_start_backup"
	var hasStart, hasCheckpoint bool
	label.Start, hasStart = parseLSN(fields["START WAL LOCATION"])
	label.Checkpoint, hasCheckpoint = parseLSN(fields["CHECKPOINT LOCATION"])
	_, file, _ := strings.Cut(fields["START WAL LOCATION"], "(file ")
	_, err := fmt.Sscanf(file, "%8X", &label.Timeline)
	if !hasStart || !hasCheckpoint || err != nil || label.Timeline == 0 || label.Checkpoint < label.Start {
		return Label{}, sqlstate.Corrupt("it does not say where the backup's WAL starts")
	}
	label.Began = fields["START TIME"]
	if !label.Incremental {
		return label, nil
	}
	label.ParentStart, hasStart = parseLSN(fields["INCREMENTAL FROM LSN"])
	_, err = fmt.Sscanf(fields["INCREMENTAL FROM TLI"], "%d", &label.ParentTimeline)
	if !hasStart || err != nil || label.ParentStart >= label.Start {
		return Label{}, sqlstate.Corrupt("it does not name an earlier backup to build on")
	}
	return label, nil
}

// CombinedLabel returns an incremental backup's label as it is once the earlier backups are combined with it.
func CombinedLabel(text string) string {
	var combined strings.Builder
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, "INCREMENTAL FROM ") {
			combined.WriteString(line)
		}
	}
	return combined.String()
}

// Tablespaces decodes a tablespace_map into each tablespace's path, by its OID in decimal.
func Tablespaces(text string) map[string]string {
	paths := map[string]string{}
	var line []byte
	escaped := false
	for _, c := range []byte(text + "\n") {
		switch {
		case escaped:
			line, escaped = append(line, c), false
		case c == '\\':
			escaped = true
		case c != '\n' && c != '\r':
			line = append(line, c)
		default:
			oid, path, _ := strings.Cut(string(line), " ")
			if _, err := strconv.ParseUint(oid, 10, 32); err == nil && path != "" {
				paths[oid] = path
			}
			line = line[:0]
		}
	}
	return paths
}

// Ancestor is a timeline that another descends from, up to the place where they part.
type Ancestor struct {
	Timeline uint32
	End      uint64
}

// DecodeHistory decodes the history file of a timeline into its ancestors, oldest first.
func DecodeHistory(text string, timeline uint32) ([]Ancestor, error) {
	var ancestors []Ancestor
	var previous Ancestor
	for line := range strings.Lines(text) {
		fields := strings.Fields(line)
		if len(fields) == 0 || strings.HasPrefix(fields[0], "#") {
			continue
		}
		number, err := strconv.ParseUint(fields[0], 10, 32)
		end, valid := parseLSN(fields[min(1, len(fields)-1)])
		if err != nil || !valid || uint32(number) <= previous.Timeline || uint32(number) >= timeline {
			return nil, sqlstate.Corrupt("the line %.60q is not an earlier timeline and a WAL location", strings.TrimSpace(line))
		}
		previous = Ancestor{uint32(number), end}
		ancestors = append(ancestors, previous)
	}
	if len(ancestors) == 0 {
		return nil, sqlstate.Corrupt("it names no earlier timeline")
	}
	return ancestors, nil
}
