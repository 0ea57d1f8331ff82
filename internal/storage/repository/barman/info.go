package barman

import (
	"cmp"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const unfinished = "it is unfinished"

// info is a backup.info.
type info struct {
	repository.Backup
	// label is the text of the backup_label.
	label        string
	isCompressed bool
	// locations has where the server kept each tablespace, by its entry in pg_tblspc.
	locations map[string]string
}

const pythonString = `u?(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")`

// tablespaceTuple has groups for the OID and the location.
var tablespaceTuple = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(` + pythonString + `, (\d+)L?, (` + pythonString + `)\)`)
})

// unquote returns the value of a string in Python's notation, or "" if it is none.
func unquote(literal string) string {
	literal = strings.TrimPrefix(literal, "u")
	if len(literal) < 2 || literal[0] != literal[len(literal)-1] {
		return ""
	}
	var value strings.Builder
	for rest := literal[1 : len(literal)-1]; rest != ""; {
		c, _, tail, err := strconv.UnquoteChar(rest, literal[0])
		if err != nil {
			return ""
		}
		value.WriteRune(c)
		rest = tail
	}
	return value.String()
}

// parseTime gives zero for a time without a zone, as Barman 1 wrote them.
func parseTime(text string) time.Time {
	moment, _ := time.Parse("2006-01-02 15:04:05Z07:00", text)
	return moment
}

// decodeInfo never fails, so that one damaged file does not hide the other backups.
func decodeInfo(id, text string) *info {
	fields := map[string]string{}
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		name, value, _ := strings.Cut(line, "=")
		value = strings.TrimSpace(value)
		if value != "None" {
			fields[strings.TrimSpace(name)] = value
		}
	}
	i := &info{label: unquote(fields["backup_label"]), isCompressed: fields["compression"] != "", locations: map[string]string{}}
	i.Backup = repository.Backup{
		Label: id, Name: fields["backup_name"], Kind: repository.Full, Parent: fields["parent_backup_id"],
		Began: parseTime(fields["begin_time"]), Ended: parseTime(fields["end_time"]),
	}
	if i.Parent != "" {
		i.Kind = repository.Incremental
	}
	// What is absent stays zero.
	i.SystemID, _ = strconv.ParseUint(fields["systemid"], 10, 64)
	i.Size, _ = strconv.ParseInt(cmp.Or(fields["cluster_size"], fields["size"]), 10, 64)
	i.StoredSize, _ = strconv.ParseInt(cmp.Or(fields["deduplicated_size"], fields["size"]), 10, 64)
	i.Start, _ = walrecord.ParseLSN(fields["begin_xlog"])
	i.Stop, _ = walrecord.ParseLSN(fields["end_xlog"])
	timeline, _ := strconv.ParseUint(fields["timeline"], 10, 32)
	i.Timeline = uint32(timeline)
	for _, tuple := range tablespaceTuple().FindAllStringSubmatch(fields["tablespaces"], -1) {
		// One that was made in place has a relative location, and lies in the data directory.
		if location := unquote(tuple[2]); !strings.HasPrefix(location, source.TablespacesFolder) {
			i.locations[path.Join(source.TablespacesFolder, tuple[1])] = location
		}
	}
	switch status := fields["status"]; {
	case status == "FAILED":
		i.Unusable, i.MayBeSound = "it failed", true
	case status != "" && status != "DONE" && status != "WAITING_FOR_WALS":
		i.Unusable, i.MayBeSound = unfinished, true
	case status == "" || i.Start == 0 || i.Timeline == 0:
		i.Unusable = "its backup.info is damaged"
	case fields["snapshots_info"] != "":
		i.MayBeSound = true
		i.Unusable = "it is a snapshot of a cloud's disks, which must be mounted and given as a data directory"
	case fields["encryption"] != "":
		i.MayBeSound = true
		i.Unusable = "it is encrypted with " + fields["encryption"] + ", so it must first be restored with Barman"
	}
	return i
}
