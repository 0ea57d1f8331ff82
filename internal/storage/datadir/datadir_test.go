package datadir

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code sqlstate.Code, hint string) {
	t.Helper()
	if !sqlstate.Is(err, code) || !strings.Contains(sqlstate.From(err).Hint, hint) {
		t.Errorf("got %#v, want SQLSTATE %s and a hint with %q", err, code, hint)
	}
}

func wantRefusal(t *testing.T, dir string, code sqlstate.Code, hint string) {
	t.Helper()
	_, err := Open(dir, Options{})
	wantError(t, err, code, hint)
}

func TestOnlyAStoppedClusterOpens(t *testing.T) {
	server := pgtest.Start(t)
	dir := server.Dir()
	wantRefusal(t, dir, sqlstate.ObjectInUse, "snapshot")
	livePID, err := os.ReadFile(filepath.Join(dir, "postmaster.pid"))
	must(t, err)
	running, err := os.ReadFile(filepath.Join(dir, "global/pg_control"))
	must(t, err)
	server.Stop(t)

	wantRefusal(t, filepath.Dir(dir), sqlstate.UndefinedFile, dir)
	wantRefusal(t, filepath.Join(dir, "base"), sqlstate.UndefinedFile, dir)
	wantRefusal(t, filepath.Join(dir, "PG_VERSION"), sqlstate.UndefinedFile, "folder")
	wantRefusal(t, filepath.Join(dir, "absent"), sqlstate.UndefinedFile, "Check the path")
	wantRefusal(t, t.TempDir(), sqlstate.UndefinedFile, "PG_VERSION")

	must(t, os.WriteFile(filepath.Join(dir, "backup_label"), nil, 0o600))
	wantRefusal(t, dir, sqlstate.ObjectNotInPrerequisiteState, "start PostgreSQL")
	must(t, os.Remove(filepath.Join(dir, "backup_label")))

	// A snapshot carries a stale postmaster.pid.
	must(t, os.WriteFile(filepath.Join(dir, "postmaster.pid"), livePID, 0o600))
	src, err := Open(dir, Options{})
	must(t, err)
	defer func() { must(t, src.Close()) }()
	must(t, src.CheckUnchanged())

	must(t, os.WriteFile(filepath.Join(dir, "global/pg_control"), running, 0o600))
	wantError(t, src.CheckUnchanged(), sqlstate.ObjectInUse, "snapshot")
	wantRefusal(t, dir, sqlstate.ObjectNotInPrerequisiteState, "start PostgreSQL")
}

func TestLinkToTheTablespaceOfALiveCluster(t *testing.T) {
	far := pgtest.TempDir(t)
	live := pgtest.Start(t)
	live.Script(t, "postgres", "CREATE TABLESPACE far LOCATION '"+far+"'")
	links, err := os.ReadDir(filepath.Join(live.Dir(), source.TablespacesFolder))
	must(t, err)
	link := source.TablespacesFolder + "/" + links[0].Name()
	dir := pgtest.Start(t).Stop(t)
	must(t, os.Symlink(far, filepath.Join(dir, link)))

	mapping := map[string]string{}
	list := func() error {
		src, err := Open(dir, Options{TablespaceMapping: mapping})
		must(t, err)
		defer func() { must(t, src.Close()) }()
		_, err = src.ReadDir(link)
		return err
	}
	wantError(t, list(), sqlstate.ObjectInUse, "--tablespace-mapping "+far)
	live.Stop(t)
	must(t, list())
	_, err = Open(dir, Options{TablespaceMapping: map[string]string{far + "x": far}})
	wantError(t, err, sqlstate.InvalidParameterValue, `OLD is "`+far+`"`)
	mapping[far] = t.TempDir()
	wantError(t, list(), sqlstate.IOError, "--tablespace-mapping "+far)
}
