package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

const (
	// Each of the other tables takes about 5 MB.
	otherTables = `SELECT format('CREATE TABLE other%%s AS SELECT i, md5(i::text) FROM generate_series(1, 70000) i', n) FROM generate_series(%d, %d) n \gexec`
	// The cluster's WAL starts in this folder of 256 segments, so that a million fit before it.
	firstFolder, millionFolders = 0x1000, 3907
)

// BenchmarkRepositoryGrowth reads one row from a distant pgBackRest repository as the rest of it grows.
func BenchmarkRepositoryGrowth(b *testing.B) {
	tool := newBlockRepository(b)
	dir := pgtest.Start(b, pgtest.InitDB("--wal-segsize=16")).Stop(b)
	reset := exec.Command(pgtest.Program(b, pgtest.DefaultMajor, "pg_resetwal"), "--next-wal-file", fmt.Sprintf("00000001%08X00000000", firstFolder), dir)
	reset.SysProcAttr = &syscall.SysProcAttr{Credential: pgtest.Unprivileged(b)}
	must(b, reset.Run())
	server := pgtest.StartCopy(b, dir, tool.Archiving())
	server.Script(b, "postgres", "CREATE TABLE t (id int PRIMARY KEY, v int); INSERT INTO t SELECT i, -i FROM generate_series(1, 1000000) i;\n"+
		fmt.Sprintf(otherTables, 1, 20)+"\nVACUUM (FREEZE, ANALYZE)")
	backUp(b, tool, server)
	measure := func(name string, args ...string) {
		b.Run(name, func(b *testing.B) {
			serveBucket(b, tool.Dir).measure(b, "-4242\n", append(args, "-c", "SELECT v FROM t WHERE id = 4242")...)
		})
	}
	measure("small")

	server.Script(b, "postgres", fmt.Sprintf(otherTables, 21, 200)+"\nVACUUM (FREEZE, ANALYZE)")
	tool.Run(b, "backup", "--type=full")
	tool.Run(b, "check")
	soon, err := server.Connect(b, "postgres").Query("SELECT pg_current_wal_lsn()")
	must(b, err)
	measure("ten-times-the-rest")

	addSegmentNames(b, tool.Dir, firstFolder-millionFolders)
	measure("a-million-earlier-segments")
	// The moment is then an old one, as it is where so much WAL has followed.
	tool.Run(b, "backup", "--type=incr")
	addSegmentNames(b, tool.Dir, firstFolder+16)
	measure("a-million-later-segments", "--until", *soon.Rows[0][0])
}

// addSegmentNames puts a million empty files into the archive, from a folder on.
func addSegmentNames(b *testing.B, repository string, from int) {
	clusters, err := filepath.Glob(filepath.Join(repository, "archive", "*", "*-1"))
	must(b, err)
	for number := range millionFolders {
		name := fmt.Sprintf("00000001%08X", from+number)
		folder := filepath.Join(clusters[0], name)
		must(b, os.Mkdir(folder, 0o755))
		var first string
		for segment := range 256 {
			file := filepath.Join(folder, fmt.Sprintf("%s%08X-%s.zst", name, segment, strings.Repeat("0", 40)))
			// Links spare the disk a million inodes.
			if first == "" {
				first = file
				must(b, os.WriteFile(file, nil, 0o644))
			} else {
				must(b, os.Link(first, file))
			}
		}
	}
}
