package reach

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/control"
	"github.com/pgsift/pgsift/internal/format/walrecord"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/wal"
)

const (
	segmentSize = 1 << 20
	// fork is where timeline 2 leaves timeline 1.
	fork = 5*segmentSize + 0x8000
)

// archiveOf has a letter for each segment of each timeline: x for one that is there, and p for a partial one.
// They are of a release that pgsift does not read, so only their names count.
func archiveOf(timelines []string) source.Files {
	header := make([]byte, 40)
	binary.LittleEndian.PutUint32(header, 0x0002D001)
	binary.LittleEndian.PutUint32(header[32:], segmentSize)
	binary.LittleEndian.PutUint32(header[36:], control.WALPageSize)
	files := map[string][]byte{"00000002.history": fmt.Appendf(nil, "1\t%s\treason\n", walrecord.LSN(fork))}
	for i, segments := range timelines {
		for n, letter := range segments {
			if suffix, isThere := map[rune]string{'x': "", 'p': ".partial"}[letter]; isThere {
				files[wal.SegmentName(uint32(i+1), walrecord.LSN(n*segmentSize), segmentSize)+suffix] = header
			}
		}
	}
	return source.InMemory("/archive", files)
}

func backupIn(label string, segment, length walrecord.LSN) repository.Backup {
	return repository.Backup{Label: label, Timeline: 1, Start: segment*segmentSize + 0x28, Stop: segment*segmentSize + length}
}

func summary(r *Report) string {
	var words []string
	for _, b := range r.Backups {
		if b.Status != OK {
			words = append(words, b.Label+"="+string(b.Status))
		}
	}
	for _, t := range r.Timelines {
		words = append(words, fmt.Sprintf("T%d", t.Timeline))
		for _, span := range t.Spans {
			words = append(words, fmt.Sprintf("%s:%X-%X", span.Backup, uint64(span.FromLSN), uint64(span.ToLSN)))
		}
		for _, gap := range t.Gaps {
			words = append(words, fmt.Sprintf("gap:%s+%d", strings.ReplaceAll(gap.FirstSegment, "0000000", ""), gap.Segments))
		}
	}
	return strings.Join(words, " ")
}

func TestSpans(t *testing.T) {
	type backups = []repository.Backup
	a, b := backupIn("a", 1, 0x100), backupIn("b", 6, 0x100)
	for name, test := range map[string]struct {
		timelines  []string
		backups    backups
		haveOwnWAL bool
		want       string
	}{
		"whole":                  {[]string{"xxxxxxxx"}, backups{b, a}, false, "T1 a:100100-800000"},
		"a gap":                  {[]string{".xxx..xx"}, backups{a, b}, false, "T1 a:100100-400000 b:600100-800000 gap:104+2"},
		"expired between":        {[]string{".x....xx"}, backups{a, b}, false, "T1 a:100100-100100 b:600100-800000 gap:102+4"},
		"WAL that none reaches":  {[]string{".xx.xx"}, backups{a}, false, "T1 a:100100-300000 gap:103+1"},
		"gaps before any backup": {[]string{"x.x...xx"}, backups{b}, false, "T1 b:600100-800000"},
		"no first segment":       {[]string{"..xxxxxx"}, backups{a, b}, false, "a=no_wal T1 b:600100-800000 gap:101+1"},
		"no last segment":        {[]string{".x"}, backups{backupIn("a", 1, 0x180000)}, false, "a=no_wal T1"},
		"Barman's late end":      {[]string{".x"}, backups{backupIn("a", 1, 0x100060)}, false, "T1 a:200060-200060"},
		"its own WAL":            {[]string{"..xx"}, backups{a, b}, true, "T1 a:100100-400000 b:600100-600100"},
		"a gap after its own":    {[]string{"...x"}, backups{a}, true, "T1 a:100100-100100 gap:102+1"},
		"no recorded end":        {[]string{".xx"}, backups{{Label: "a", Timeline: 1, Start: a.Start}, {Label: "b", Timeline: 1, Start: b.Start}}, true, "T1 a:0-300000 b:0-0"},
		"taken offline":          {[]string{""}, backups{backupIn("a", 1, 0x28)}, false, "T1 a:100028-100028"},
		"a failover":             {[]string{".xxxxp", ".....xx"}, backups{a}, false, "T2 a:100100-700000"},
		"a restore":              {[]string{".xxxxxxx", ".....xx"}, backups{a, b}, false, "b=abandoned T2 a:100100-700000 T1 a:100100-800000"},
		"the fork is missing":    {[]string{".xxxxx", "......x"}, backups{a}, false, "T2 a:100100-508000 gap:205+1"},
		"only the old line's":    {[]string{".xxxxxxx", ".....x.x"}, backups{a}, false, "T2 a:100100-600000 gap:206+1 T1 a:100100-800000"},
	} {
		log, err := wal.OpenArchives("repository", 0, []source.Files{archiveOf(test.timelines)})
		if err != nil {
			t.Fatal(err)
		}
		c := Cluster{Backups: test.backups, Log: log, HaveOwnWAL: test.haveOwnWAL, Followed: uint32(len(test.timelines)), Others: []uint32{1}}
		c.Leads = func(b repository.Backup, timeline uint32) bool { return b.Timeline == timeline || b.Stop <= fork }
		report := New("repository", test.backups)
		if err := report.Add(c); err != nil || summary(report) != test.want {
			t.Errorf("%s: got %q, %v; want %q", name, summary(report), err, test.want)
		}
	}
}
