package verify_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/job/verify"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/sql/conn"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type settings struct {
	isQuick     bool
	workers     int
	memoryLimit int64
	archives    []string
}

func check(t testing.TB, dir string, s settings) *verify.Report {
	t.Helper()
	place, err := image.OpenPlace(dir, image.Options{Uncached: true, Archives: s.archives})
	if report := verify.Unopened(err, s.isQuick); err != nil && report != nil {
		return report
	}
	must(t, err)
	report, err := verify.Run(context.Background(), place, verify.Options{
		Quick: s.isQuick, Workers: max(s.workers, 2), Progress: func(string, int64, int64) {},
		NewEngine: func(src source.Source) (*conn.Engine, error) {
			engine, err := conn.NewEngine(src)
			if err == nil {
				engine.LimitMemory(s.memoryLimit)
			}
			return engine, err
		},
	})
	must(t, err)
	must(t, place.Close())
	return report
}

func describe(r *verify.Report) string {
	var lines []string
	for _, f := range r.Findings {
		lines = append(lines, fmt.Sprintf("%s %s: %s", f.Backup, f.Object, f.Cause))
	}
	for _, u := range r.Unchecked {
		lines = append(lines, fmt.Sprintf("unchecked %s: %s: %s", u.Object, u.What, u.Reason))
	}
	return strings.Join(lines, "\n")
}

// wantSound also fails if anything but the given objects is left unchecked.
func wantSound(t testing.TB, r *verify.Report, unchecked ...string) {
	t.Helper()
	isUnexpected := func(u verify.Unchecked) bool {
		return !slices.ContainsFunc(unchecked, func(object string) bool { return strings.HasSuffix(u.Object, object) })
	}
	if r.Verdict != verify.Sound || r.Checked.Rows == 0 || slices.ContainsFunc(r.Unchecked, isUnexpected) {
		t.Errorf("the verdict is %s:\n%.3000s", r.Verdict, describe(r))
	}
}

func wantFinding(t testing.TB, r *verify.Report, object, cause string) {
	t.Helper()
	if r.Verdict != verify.Damaged || !slices.ContainsFunc(r.Findings, func(f verify.Finding) bool {
		return strings.HasSuffix(f.Object, object) && strings.Contains(f.Cause, cause) && f.Readable != ""
	}) {
		t.Errorf("there is no finding on %s with %q, but:\n%.3000s", object, cause, describe(r))
	}
}

const busyScript = `
	CREATE TYPE mood AS ENUM ('sad', 'ok');
	CREATE TYPE pair AS (a int, b text);
	CREATE TABLE owners (id int PRIMARY KEY, name name UNIQUE, m mood, p pair, r int4range, addr inet, spot point);
	CREATE TABLE things (id bigserial PRIMARY KEY, owner int REFERENCES owners, n numeric, f float8, c char(6), s text, gone int,
	  tags numeric[], doc jsonb, words tsvector, at timestamptz, body text) WITH (fillfactor = 80);
	CREATE INDEX ON things (owner DESC NULLS FIRST, s);
	CREATE INDEX ON things (lower(s), (n * 2), c) WHERE id % 3 = 0;
	CREATE INDEX ON things (s text_pattern_ops);
	CREATE INDEX ON things (f);
	CREATE INDEX ON things (at);
	CREATE INDEX ON things (tags);
	CREATE INDEX ON things (substr(body, 1, 2000));
	CREATE INDEX ON things USING gin (tags);
	CREATE INDEX ON things USING gin (doc, words) WITH (fastupdate = off);
	CREATE INDEX ON things USING gin (doc jsonb_path_ops);
	CREATE INDEX ON things USING gin (to_tsvector('simple', s));
	CREATE INDEX ON owners (m, p, r, addr);
	CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
	INSERT INTO scratch SELECT generate_series(1, 500);
	INSERT INTO owners SELECT g, 'o' || g, 'ok', (g, 'x')::pair, int4range(g, g + 3), '10.0.0.0'::inet + g, point(g, g) FROM generate_series(1, 50) g;
	CREATE FUNCTION more(int) RETURNS void LANGUAGE sql AS $$
	  INSERT INTO things (owner, n, f, c, s, tags, doc, words, at, body)
	  SELECT nullif(g % 51, 0), g / 8.0, (ARRAY[0, '-0', 'NaN', g]::float8[])[1 + g % 4], g % 7, 'Word ' || md5((g % 900)::text),
	    CASE g % 9 WHEN 0 THEN NULL WHEN 1 THEN '{}' ELSE ARRAY[1.0, 1.00, g % 40, nullif(g % 3, 0)] END,
	    CASE g % 7 WHEN 0 THEN '{}' WHEN 1 THEN '"s"' ELSE jsonb_build_object('k', g % 30, 'a', jsonb_build_array(1.50, 'x', NULL, repeat('long', g % 50))) END,
	    to_tsvector('simple', 'a b' || g % 20), now() - g * interval '1 min',
	    CASE g % 200 WHEN 0 THEN (SELECT string_agg(md5(g || ':' || i), '') FROM generate_series(1, 150) i) WHEN 1 THEN repeat('ab', 3000) END
	  FROM generate_series(1, $1) g $$;
	SELECT more(6000);
	ALTER TABLE things ADD late int DEFAULT 7;
	CREATE INDEX ON things (late, id);
	CREATE MATERIALIZED VIEW unfilled AS SELECT 1 AS a WITH NO DATA;
	DELETE FROM things WHERE id BETWEEN 500 AND 4000;
	VACUUM FREEZE;
	CHECKPOINT;`

// busyChanges leaves HOT chains, dead and rolled-back rows, multixacts, emptied index pages and a prepared transaction.
const busyChanges = `
	SELECT more(2500);
	UPDATE things SET gone = 1 WHERE id % 5 = 0;
	UPDATE things SET gone = 2 WHERE id % 10 = 0;
	ALTER TABLE things DROP gone;
	UPDATE things SET s = s || '!' WHERE id % 11 = 0;
	BEGIN; SELECT FROM things WHERE id < 200 FOR KEY SHARE; SAVEPOINT a; UPDATE things SET f = 1 WHERE id < 100; RELEASE a; COMMIT;
	BEGIN; SELECT more(300); UPDATE owners SET spot = NULL; ROLLBACK;
	DELETE FROM things WHERE id BETWEEN 4500 AND 7000;
	VACUUM things;
	UPDATE owners SET spot = point(0, 0) WHERE id % 2 = 0;
	SELECT count(*) FROM things WHERE owner = 3;
	DELETE FROM things WHERE id % 13 = 0;
	SELECT count(*) FROM things WHERE id < 400;
	BEGIN; SELECT more(20); UPDATE things SET f = 2 WHERE id < 20; PREPARE TRANSACTION 'p';`

func TestSoundClustersOfEveryVersion(t *testing.T) {
	t.Parallel()
	pgtest.AllMajors(t, func(t *testing.T, major int) {
		server := pgtest.Start(t, pgtest.Major(major))
		server.Script(t, "postgres", busyScript+busyChanges)
		wantSound(t, check(t, pgtest.Copy(t, server.Crash(t)), settings{}))
		server.Restart(t)
		stopped := server.Stop(t)
		wantSound(t, check(t, stopped, settings{}))
		wantSound(t, check(t, stopped, settings{isQuick: true}))
	})
}

// startInEnglish returns a server whose order of text this process has too.
func startInEnglish(t *testing.T) *pgtest.Server {
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	return pgtest.Start(t, pgtest.Locale("en_US.UTF-8"))
}

func TestWhatCannotBeCheckedIsListed(t *testing.T) {
	server := startInEnglish(t)
	server.Script(t, "postgres", busyScript+busyChanges+`
		COMMIT PREPARED 'p';
		CREATE EXTENSION pg_trgm; CREATE EXTENSION btree_gin; CREATE EXTENSION citext;
		CREATE INDEX trigrams ON things USING gin (s gin_trgm_ops, owner) WHERE id % 2 = 0;
		CREATE INDEX ranges ON things USING brin (id);
		CREATE INDEX hashed ON things USING hash (id);
		CREATE INDEX spots ON owners USING gist (spot);
		CREATE UNIQUE INDEX ON things (id) INCLUDE (s, doc) NULLS NOT DISTINCT;
		CREATE INDEX ON things ((s::citext), (s COLLATE "POSIX"));
		CREATE TABLE parts (id int PRIMARY KEY, owner int REFERENCES owners MATCH FULL) PARTITION BY HASH (id);
		CREATE TABLE part0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE part1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);
		INSERT INTO parts SELECT g, 1 + g % 50 FROM generate_series(1, 100) g;
		CREATE TABLE loose (part bigint REFERENCES parts, owner int);
		INSERT INTO loose VALUES (1, -1), (NULL, NULL);
		ALTER TABLE loose ADD CONSTRAINT unproven FOREIGN KEY (owner) REFERENCES owners NOT VALID;`)
	listed := []string{".trigrams", ".ranges", ".hashed", ".spots", "unproven of public.loose"}
	report := check(t, server.Stop(t), settings{})
	wantSound(t, report, listed...)
	if len(report.Unchecked) != len(listed) || report.Checked.ForeignKeys != 3 {
		t.Errorf("%d foreign keys were checked, and:\n%s", report.Checked.ForeignKeys, describe(report))
	}
}

// lies change the catalogs or switch checks off, so that sound pages hold what they should not.
const lies = `
	CREATE EXTENSION pg_trgm;
	CREATE TABLE parents (id int PRIMARY KEY);
	CREATE TABLE children (parent int CONSTRAINT orphans REFERENCES parents);
	SET session_replication_role = replica;
	INSERT INTO children VALUES (NULL), (5);
	CREATE TABLE t (id int, s text, tags int[], pad char(200) DEFAULT '');
	INSERT INTO t SELECT g, md5(g::text), ARRAY[g % 10, 77] FROM generate_series(1, 40000) g;
	CREATE INDEX twice ON t (id);
	CREATE INDEX behind ON t (s);
	CREATE INDEX behind_gin ON t USING gin (tags);
	CREATE INDEX behind_trigrams ON t USING gin (s gin_trgm_ops) WHERE id > 39000;
	CREATE INDEX recollated ON t ((CASE id % 2 WHEN 0 THEN upper(s) ELSE s END) COLLATE "C");
	CREATE FUNCTION fickle(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1';
	CREATE INDEX redefined ON t (fickle(id));
	CREATE OR REPLACE FUNCTION fickle(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT CASE $1 WHEN 30000 THEN 0 ELSE $1 END';
	UPDATE pg_index SET indisready = false WHERE indexrelid::regclass::text LIKE 'behind%';
	INSERT INTO t VALUES (39999, 'late', '{1}');
	UPDATE pg_index SET indisready = true WHERE indexrelid::regclass::text LIKE 'behind%';
	UPDATE pg_index SET indisunique = true WHERE indexrelid = 'twice'::regclass;
	UPDATE pg_index SET indcollation = '100' WHERE indexrelid = 'recollated'::regclass;`

func TestBrokenPromisesUnderAnyMemoryAndWorkers(t *testing.T) {
	server := startInEnglish(t)
	server.Script(t, "postgres", lies)
	dir := server.Stop(t)
	for _, s := range []settings{{}, {workers: 3}, {workers: 64, memoryLimit: 16 << 20}} {
		report := check(t, dir, s)
		wantFinding(t, report, "orphans of public.children", "(0,2)")
		wantFinding(t, report, ".twice", "have the same key")
		wantFinding(t, report, ".behind", "lacks an entry for row")
		wantFinding(t, report, ".behind_gin", "lacks an entry for row")
		wantFinding(t, report, ".behind_trigrams", "lacks an entry for row")
		wantFinding(t, report, ".recollated", "out of order")
		wantFinding(t, report, ".redefined", "whose values do not give it")
		if slices.ContainsFunc(report.Findings, func(f verify.Finding) bool { return strings.HasPrefix(f.Object, "table") }) {
			t.Errorf("a table is blamed:\n%s", describe(report))
		}
	}
}

func TestTheWALMustBeUnbroken(t *testing.T) {
	t.Parallel()
	archive := pgtest.TempDir(t)
	server := pgtest.Start(t, pgtest.Config("archive_mode=on", "archive_command=cp %p "+archive+"/%f"))
	backup := filepath.Join(t.TempDir(), "backup")
	must(t, server.Command(t, "pg_basebackup", "-D", backup, "-c", "fast", "--no-sync").Run())
	server.Script(t, "postgres", "CREATE TABLE t (a int);"+strings.Repeat("INSERT INTO t SELECT generate_series(1, 3000); SELECT pg_switch_wal();", 4))
	stopped := server.Stop(t)
	segments, err := filepath.Glob(archive + "/????????????????????????")
	must(t, err)
	full, quick := settings{archives: []string{archive}}, settings{archives: []string{archive}, isQuick: true}
	wantSound(t, check(t, backup, full))
	wantSound(t, check(t, backup, quick))

	victim := segments[len(segments)-3]
	whole, err := os.ReadFile(victim)
	must(t, err)
	whole[50000]++
	must(t, os.WriteFile(victim, whole, 0o600))
	wantFinding(t, check(t, backup, full), "the WAL", filepath.Base(victim))
	must(t, os.Remove(victim))
	wantFinding(t, check(t, backup, full), "the WAL", filepath.Base(victim))
	wantFinding(t, check(t, backup, quick), "the WAL", filepath.Base(victim))

	for _, dir := range []string{backup, stopped} {
		must(t, os.RemoveAll(dir+"/pg_wal"))
		must(t, os.Mkdir(dir+"/pg_wal", 0o700))
		wantFinding(t, check(t, dir, settings{}), "the WAL", "")
		wantFinding(t, check(t, dir, settings{isQuick: true}), "the WAL", "lacks the checkpoint")
	}
}

func TestBackupsTakenUnderLoad(t *testing.T) {
	t.Parallel()
	server := pgtest.Start(t, pgtest.Config("summarize_wal=on"))
	server.Script(t, "postgres", busyScript)
	folder := t.TempDir()
	backUp := func(name string, args ...string) {
		load := server.Command(t, "psql", "-c", "SELECT more(4000)", "-c", "DELETE FROM things WHERE id % 3 > 0", "-c", "VACUUM things", "-c", "UPDATE things SET gone = 3")
		must(t, load.Start())
		must(t, server.Command(t, "pg_basebackup", append(args, "-D", filepath.Join(folder, name), "-c", "fast", "--no-sync")...).Run())
		must(t, load.Wait())
	}
	backUp("full")
	backUp("next", "-i", folder+"/full/backup_manifest")
	backUp("tar", "-Ft", "-z", "--manifest-checksums=sha256")
	for _, s := range []settings{{}, {isQuick: true}} {
		report := check(t, folder, s)
		wantSound(t, report)
		if report.Checked.Backups != 3 || report.Checked.Files < 2000 {
			t.Errorf("only this was checked: %+v", report.Checked)
		}
	}
	wantSound(t, check(t, folder+"/next", settings{}))
	wantSound(t, check(t, folder+"/tar", settings{}))
	must(t, os.Remove(folder+"/full/base/1/1259_vm"))
	wantFinding(t, check(t, folder+"/next", settings{isQuick: true}), "files", "1259_vm")
	must(t, os.RemoveAll(folder+"/full"))
	wantFinding(t, check(t, folder, settings{}), "the backup", "it builds on")
}
