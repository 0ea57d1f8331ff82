package cli

import (
	"crypto/md5"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/faulty"
)

// keysOf returns a fixture's keys as its tool's variables.
func keysOf(fixture *pgtest.Repository) (variables []string) {
	for name, value := range fixture.Options {
		if strings.HasPrefix(name, "repo1-cipher") {
			name = "PGBACKREST_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		}
		if name == strings.ToUpper(name) {
			variables = append(variables, name+"="+value)
		}
	}
	return variables
}

func runWith(t *testing.T, variables []string, args ...string) outcome {
	t.Helper()
	cmd := command(t, args...)
	cmd.Env = append(cmd.Env, variables...)
	return finish(t, cmd)
}

// checkMoments compares every table at every moment with the tool's own restore.
func checkMoments(t *testing.T, fixture *pgtest.Repository, variables []string, source ...string) {
	for _, moment := range fixture.Moments {
		args := append([]string{"query", "-d", fixture.Database, "--format=copy", "-c", "SET TimeZone = UTC"}, source...)
		switch target := moment.Target; {
		case target.LSN != "":
			args = append(args, "--until-lsn", target.LSN)
		case target.BeforeXID != 0:
			args = append(args, "--before-xid", fmt.Sprint(target.BeforeXID))
		case target.Timeline != 0:
			args = append(args, "--timeline", fmt.Sprint(target.Timeline))
		}
		const separator = "end of the table\n"
		tables := slices.Sorted(maps.Keys(moment.Tables))
		for _, table := range tables {
			args = append(args, "-c", "SELECT * FROM "+table+" ORDER BY id", "-c", "SELECT 'end of the table'")
		}
		got := runWith(t, append(keysOf(fixture), variables...), args...)
		if got.status != statusDone || !strings.Contains(got.stderr, "reading backup "+moment.RestoredFrom+" ") {
			t.Errorf("%s: status %d, want backup %s:\n%s", moment.Moment, got.status, moment.RestoredFrom, got.stderr)
			continue
		}
		for i, rows := range strings.Split(got.stdout, separator)[:len(tables)] {
			if sum := fmt.Sprintf("%x", md5.Sum([]byte(rows))); sum != moment.Tables[tables[i]].MD5 {
				t.Errorf("%s: the %d rows of %s differ", moment.Moment, strings.Count(rows, "\n"), tables[i])
			}
		}
	}
}

func fixtureNames(t *testing.T) (names []string) {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(pgtest.FixtureFolder(t), "*.json"))
	if len(paths) == 0 {
		t.Fatalf("there is no fixture (%v)", err)
	}
	for _, path := range paths {
		names = append(names, strings.TrimSuffix(filepath.Base(path), ".json"))
	}
	return names
}

func TestEveryMomentOfEveryRepository(t *testing.T) {
	t.Parallel()
	for _, name := range fixtureNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := pgtest.Fixture(t, name)
			before := fingerprintOf(t, fixture.Dir)
			t.Run("folder", func(t *testing.T) { checkMoments(t, fixture, nil, "-D", fixture.Dir) })
			t.Run("s3", func(t *testing.T) {
				variables := pgtest.S3Environment(pgtest.ServeS3(t, fixture.Dir))
				checkMoments(t, fixture, variables, "-D", "s3://backups", "--cache-dir", t.TempDir())
			})
			if fingerprintOf(t, fixture.Dir) != before {
				t.Error("the repository was changed")
			}
		})
	}
}

// Whatever a store does, a scan gives all of its rows or fails. Faults that a second try gets past change nothing.
func TestAFaultyStoreGivesTheAnswerOrAnError(t *testing.T) {
	t.Parallel()
	fixture := pgtest.Fixture(t, "pgbackrest-block-gzip-aes-pg14")
	query := []string{"query", "--format=copy", "-c", "SELECT count(*), sum(id) FROM orders", "--cache-dir"}
	want := runWith(t, keysOf(fixture), append(query, t.TempDir(), "-D", fixture.Dir)...).stdout
	proxy := faulty.NewProxy(t, pgtest.ServeS3(t, fixture.Dir), faulty.Link{})
	ask := func(choose func(*http.Request) faulty.Fault, more ...string) outcome {
		proxy.Inject(choose)
		return runWith(t, append(keysOf(fixture), pgtest.S3Environment(proxy.URL)...), slices.Concat(query, []string{t.TempDir(), "-D", "s3://backups/"}, more)...)
	}
	requests := 0
	passing := []faulty.Fault{faulty.Throttle, faulty.ShortBody, faulty.ServerError, faulty.Hangup}
	got := ask(func(*http.Request) faulty.Fault {
		requests++
		if requests%9 != 0 {
			return faulty.None
		}
		return passing[requests/9%len(passing)]
	}, "-c", "EXPLAIN ANALYZE TABLE customers")
	if !strings.HasPrefix(got.stdout, want) || got.status != statusDone || want == "" {
		t.Errorf("got %+v, want %q", got, want)
	}
	wantParts(t, got.stdout+got.stderr, "Requests: ", "Fetched: ", "NOTICE:  fetched ")

	for _, fault := range []faulty.Fault{faulty.Deny, faulty.NotFound, faulty.IgnoreRange} {
		for _, part := range []string{"/archive/shop/14-1/", "/bundle/"} {
			got := ask(func(r *http.Request) faulty.Fault {
				if strings.Contains(r.URL.Path, part) {
					return fault
				}
				return faulty.None
			})
			isRefused := got.status == statusError && got.stdout == "" && strings.Contains(got.stderr, "HINT:")
			if !isRefused && (fault != faulty.IgnoreRange || got.stdout != want) {
				t.Errorf("fault %d in %s gave %+v", fault, part, got)
			}
		}
	}
}

func TestAFolderOfSeveralClustersNeedsAChoice(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for name, options := range map[string]pgtest.Option{"shop": pgtest.Major(18), "crm": pgtest.Major(17)} {
		server := pgtest.Start(t, options)
		server.Script(t, "postgres", "CREATE TABLE t AS SELECT '"+name+"'")
		must(t, server.Command(t, "pg_basebackup", "-D", filepath.Join(folder, name), "-c", "fast", "--no-sync").Run())
	}
	query := []string{"query", "-D", folder, "--format=copy", "-c", "TABLE t"}
	run(t, query...).wantError(t, "more than one cluster", "--backup", "shop", "crm")
	if got := run(t, append(query, "--backup", "crm")...); got.stdout != "crm\n" {
		t.Errorf("got %+v", got)
	}
}

// fingerprintOf does not follow links, which in a repository that has moved lead nowhere.
func fingerprintOf(t *testing.T, dir string) string {
	var entries strings.Builder
	must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&entries, path, info.Size(), info.ModTime())
		}
		return err
	}))
	return entries.String()
}
