package verify_test

import (
	"encoding/binary"
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/job/verify"
	"github.com/pgsift/pgsift/internal/pgtest"
)

var rounds = flag.Int("rounds", 2, "how many copies are damaged, each in 40 tables or in 40 ways")

const victims = 40

const victimScript = `
	CREATE TABLE tNN (id int PRIMARY KEY, k text, n numeric, hot int, body text) WITH (fillfactor = 70);
	CREATE INDEX tNN_k ON tNN (k, n);
	CREATE INDEX tNN_few ON tNN ((id % 5));
	INSERT INTO tNN SELECT g, repeat(md5(g::text), 1 + g % 3), nullif(g % 17, 0) / 4.0, 0,
	  CASE WHEN g % 150 = 0 THEN (SELECT string_agg(md5(g || ':' || i), '') FROM generate_series(1, 150) i) END FROM generate_series(1, 900) g;
	UPDATE tNN SET hot = 1 WHERE id % 6 = 0;
	DELETE FROM tNN WHERE id % 23 = 0;
	VACUUM tNN;
	UPDATE tNN SET hot = 2 WHERE id % 12 = 0;
	BEGIN; SELECT FROM tNN WHERE id < 60 FOR KEY SHARE; SAVEPOINT a; UPDATE tNN SET hot = 3 WHERE id < 30; RELEASE a; COMMIT;
	BEGIN; UPDATE tNN SET hot = 4 WHERE id % 50 = 1; ROLLBACK;
	UPDATE tNN SET k = 'moved' WHERE id % 70 = 0;`

// mutatePage changes what a page means, as a fault in memory would before the checksum is taken.
func mutatePage(random *rand.Rand, file []byte) (how string) {
	block := random.IntN(len(file) / page.Size)
	p := (*page.Page)(file[block*page.Size:])
	line := 1 + random.IntN(max(p.Lines(), 1))
	at := 10 + random.IntN(14)
	item := p.Line(line).Offset()
	switch kind := random.IntN(10); {
	case kind == 0:
	case kind == 1 && len(p.Special()) > 0:
		at = page.Size - 1 - random.IntN(len(p.Special()))
	case kind == 2 && p.Lines() > 1:
		other := page.LineOffset(1 + random.IntN(p.Lines()))
		copy(p[page.LineOffset(line):][:4], p[other:])
		at = 8
	case kind == 3 && block > 0:
		copy(p[:], file[random.IntN(len(file)/page.Size)*page.Size:])
		at = 8
	case kind < 5:
		at = page.LineOffset(line) + random.IntN(4)
	case kind < 8:
		at = min(item+random.IntN(24), page.Size-1)
	default:
		at = min(item+random.IntN(120), page.Size-1)
	}
	bit := byte(1) << random.IntN(8)
	p[at] ^= bit
	binary.LittleEndian.PutUint16(p[8:], p.Checksum(uint32(block)))
	return fmt.Sprintf("block %d, line %d at %d, byte %d, bit %#x", block, line, item, at, bit)
}

func edit(t *testing.T, path string, change func([]byte) []byte) (restore func()) {
	whole, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(slices.Clone(whole)), 0o600))
	return func() { must(t, os.WriteFile(path, whole, 0o600)) }
}

func TestFindsAllThatAmcheckFinds(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	script := "CREATE EXTENSION amcheck;"
	for i := range victims {
		script += strings.ReplaceAll(victimScript, "NN", fmt.Sprintf("%02d", i))
	}
	server.Script(t, "postgres", script)
	files := make([][]string, victims)
	c := server.Connect(t, "postgres")
	for i := range files {
		files[i] = strings.Fields(c.Value(t, fmt.Sprintf(`
			WITH heaps AS (SELECT unnest(ARRAY[oid, oid, oid, reltoastrelid]) o FROM pg_class WHERE relname = 't%02d')
			SELECT string_agg(pg_relation_filepath(o), ' ' ORDER BY o) FROM (TABLE heaps UNION ALL SELECT indexrelid FROM pg_index WHERE indrelid IN (TABLE heaps)) r`, i)))
	}
	sound := server.Stop(t)
	wantSound(t, check(t, sound, settings{}))
	theirs, ours := 0, 0
	for round := range *rounds {
		t.Run(fmt.Sprint(round), func(t *testing.T) {
			random, dir, hows := rand.New(rand.NewPCG(19, uint64(round))), pgtest.Copy(t, sound), make([]string, victims)
			for i, choices := range files {
				name := choices[random.IntN(len(choices))]
				edit(t, filepath.Join(dir, name), func(file []byte) []byte {
					hows[i] = name + ", " + mutatePage(random, file)
					return file
				})
			}
			report := check(t, dir, settings{})
			if slices.ContainsFunc(report.Unchecked, func(u verify.Unchecked) bool { return u.Failed }) {
				t.Errorf("it could not check:\n%.2000s", describe(&verify.Report{Unchecked: report.Unchecked}))
			}
			var passed []string
			for i := range victims {
				name := fmt.Sprintf("t%02d", i)
				isFound := slices.ContainsFunc(report.Findings, func(f verify.Finding) bool {
					return strings.Contains(f.Object, name) || slices.ContainsFunc(files[i], func(file string) bool { return strings.Contains(f.Cause, file+`"`) }) ||
						strings.Contains(f.Object, "pg_toast_"+filepath.Base(files[i][0]))
				})
				if isFound {
					ours++
				} else {
					passed = append(passed, name)
				}
			}
			// Only what pgsift passes is shown to the server, which other damage may crash.
			oracle := pgtest.StartCopy(t, dir, pgtest.Config("statement_timeout=10s"))
			for _, name := range passed {
				if out, err := oracle.Command(t, "pg_amcheck", "--heapallindexed", "-t", name, "postgres").CombinedOutput(); err != nil {
					theirs++
					t.Errorf("only pg_amcheck finds the damage to %s (%s):\n%.500s", name, hows[(name[1]-'0')*10+name[2]-'0'], out)
				}
			}
		})
	}
	t.Logf("of %d mutations pgsift found %d, and pg_amcheck %d more", *rounds*victims, ours, theirs)
	if ours < *rounds*victims/2 {
		t.Errorf("only %d mutations were found", ours)
	}
}

// mutateFile damages any file of a folder as a disk or a careless copy would.
func mutateFile(t *testing.T, random *rand.Rand, dir string, names []string) (how string, restore func()) {
	name := names[random.IntN(len(names))]
	path := filepath.Join(dir, name)
	switch kind := random.IntN(8); {
	case kind == 0:
		must(t, os.Rename(path, dir+".aside"))
		return name + " removed", func() { must(t, os.Rename(dir+".aside", path)) }
	case kind == 1 && filepath.Base(dir) == "backup":
		must(t, os.WriteFile(path+"9", []byte("stray"), 0o600))
		return name + "9 added", func() { must(t, os.Remove(path+"9")) }
	case kind == 2:
		return name + " cut", edit(t, path, func(b []byte) []byte { return b[:random.IntN(len(b))] })
	}
	return name + " changed", edit(t, path, func(b []byte) []byte {
		b[random.IntN(len(b))] ^= 1 << random.IntN(8)
		return b
	})
}

func TestFindsAllThatTheFileToolsFind(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t)
	server.Script(t, "postgres", strings.ReplaceAll(victimScript, "NN", ""))
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "-c", "fast", "--no-sync").Run())
	for tool, dir := range map[string]string{"pg_verifybackup": backup, "pg_checksums": pgtest.Copy(t, server.Stop(t))} {
		t.Run(tool, func(t *testing.T) {
			t.Parallel()
			var names []string
			must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
				if info, _ := entry.Info(); info.Mode().IsRegular() && info.Size() > 0 && !slices.Contains(names, strings.TrimSuffix(name, "9")) {
					names = append(names, name)
				}
				// The few files that are not a relation's would seldom be drawn.
				if info, _ := entry.Info(); info.Mode().IsRegular() && info.Size() > 0 && !strings.HasPrefix(name, "base/") {
					names = append(names, name, name, name)
				}
				return err
			}))
			names = slices.DeleteFunc(names, func(name string) bool {
				_, err := os.Stat(filepath.Join(dir, name+"9"))
				return err == nil
			})
			found, random := 0, rand.New(rand.NewPCG(19, 0))
			for range *rounds * victims / 2 {
				how, restore := mutateFile(t, random, dir, names)
				if out, err := exec.Command(pgtest.Program(t, pgtest.DefaultMajor, tool), dir).CombinedOutput(); err != nil {
					found++
					if report := check(t, dir, settings{}); report.Verdict != verify.Damaged {
						t.Errorf("%s: the verdict is %s, but %s says:\n%.300s\n%s", how, report.Verdict, tool, out, describe(report))
					}
				}
				restore()
			}
			wantSound(t, check(t, dir, settings{}))
			if found < *rounds {
				t.Errorf("%s found only %d mutations", tool, found)
			}
		})
	}
}
