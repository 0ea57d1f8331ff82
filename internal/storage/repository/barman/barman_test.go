package barman

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
)

const (
	first, second = "20260302T140500", "20260303T140500"
	infoText      = `backup_label='START WAL LOCATION: 0/2000028 (file 000000010000000000000002)\nLABEL: it\'s\n'
backup_name=before the release
begin_time=2026-03-02 14:05:00.25+01:00
begin_xlog=0/2000028
compression=None
encryption=None
end_time=2026-03-02 14:06:00+01:00
end_xlog=0/2000100
parent_backup_id=None
size=100
status=DONE
systemid=17725968576219054565
tablespaces=[("o'ne, 1", 16385, '/srv/caf\xe9'), ('inside', 16386, 'pg_tblspc/16386')]
timeline=1
`
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// makeHome writes files, and then runs a script among them.
func makeHome(t *testing.T, files map[string]string, script string) string {
	home := t.TempDir()
	for name, text := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(home, name)), 0o700))
		must(0, os.WriteFile(filepath.Join(home, name), []byte(text), 0o600))
	}
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = home
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return home
}

func recognise(t *testing.T, location, stanza string, variables map[string]string) (repository.Repository, string, error) {
	place := repository.Place{
		Store: blob.Local, Stanza: stanza, Variable: func(name string) string { return variables[name] },
		TempFile: func() (*os.File, error) { return os.CreateTemp(t.TempDir(), "") },
	}
	return Format(t.Context(), must(place.At(t.Context(), location[1:])))
}

func serverOf(t *testing.T, location string) repository.Repository {
	t.Helper()
	r, _, err := recognise(t, location, "", nil)
	if r == nil {
		t.Fatalf("%s is not recognised (%v)", location, err)
	}
	return r
}

// read returns a small file of the first backup.
func read(t *testing.T, location, name string) (text string, err error) {
	tree, err := serverOf(t, location).Files(t.Context(), first)
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, tree.Close()) }()
	file, err := tree.Open(t.Context(), name)
	if err != nil {
		return "", err
	}
	err = file.Fetch(t.Context(), []repository.Span{{Length: file.Size()}}, func(_ int64, data []byte) error {
		text = string(data)
		return nil
	})
	return text, err
}

func says(err error, want string) bool {
	return err != nil && !source.IsMissing(err) && strings.Contains(err.Error()+sqlstate.From(err).Hint, want)
}

func TestInfo(t *testing.T) {
	for _, end := range []string{"\n", "\r\n"} {
		i := decodeInfo(first, strings.ReplaceAll(infoText, "\n", end))
		got := fmt.Sprintln(i.Name, i.Kind, i.SystemID, i.Timeline, i.Start, i.Stop, i.Ended.Sub(i.Began), i.Began.UTC().Hour(), i.Size, i.Unusable, i.locations)
		if want := "before the release full 17725968576219054565 1 0/2000028 0/2000100 59.75s 13 100  map[pg_tblspc/16385:/srv/café]\n"; got != want || !strings.HasSuffix(i.label, ")\nLABEL: it's\n") {
			t.Errorf("got %s%q", got, i.label)
		}
	}
	for line, want := range map[string]string{
		"status=STARTED": "unfinished", "status=FAILED": "failed", "status=WAITING_FOR_WALS": "", "begin_xlog=x": "damaged",
		"encryption=gpg": "gpg", "snapshots_info={'provider': 'gcp'}": "snapshot",
	} {
		if got := decodeInfo(first, infoText+line).Unusable; !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("with %s: %q", line, got)
		}
	}
}

func FuzzInfo(f *testing.F) {
	f.Add(infoText)
	f.Add("backup_label=u'\\\ntablespaces=[('', 1, \"\\x\")]")
	f.Fuzz(func(t *testing.T, text string) {
		if i := decodeInfo(first, text); i.Unusable == "" && (i.Start == 0 || i.Timeline == 0) {
			t.Errorf("%+v is usable", i)
		}
	})
}

func TestPlaces(t *testing.T) {
	home := makeHome(t, map[string]string{
		"barman/shop/meta/" + first + "-backup.info":      infoText,
		"barman/shop/base/" + first + "/data/PG_VERSION":  "17",
		"barman/shop/meta/" + second + "-backup.info":     infoText + "parent_backup_id=20260101T000000",
		"barman/shop/base/" + second + "/data/PG_VERSION": "17",
		"barman/old/base/" + first + "/backup.info":       infoText,
		"own/base/" + first + "/backup_label":             "",
		"own/wals/000000010000000000000002":               "",
	}, "")
	for place, want := range map[string]string{"shop": "", "shop/base": "", "shop/base/" + first: first, "shop/base/" + second + "/data": second} {
		if r, label, err := recognise(t, home+"/barman/"+place, "", nil); r == nil || label != want || r.Describe() != `Barman server "shop"` {
			t.Errorf("%s gave %v, %q, %v", place, r, label, err)
		}
	}
	r, _, err := recognise(t, home+"/barman", "shop", nil)
	if backups := must(must(r, err).Backups(t.Context())); len(backups) != 2 || backups[0].Unusable != "" || !strings.Contains(backups[1].Unusable, "builds on") {
		t.Errorf("the backups are %+v", backups)
	}
	for _, c := range [][3]string{{"", "", "--stanza: old, shop."}, {"", "shoq", "--stanza: old, shop."}, {"/old", "shop", `no Barman server "shop"`}} {
		if _, _, err := recognise(t, home+"/barman"+c[0], c[1], nil); !says(err, c[2]) {
			t.Errorf("%q gave %v", c, err)
		}
	}
	for _, place := range []string{"/own", "/own/base", "/own/base/" + first, ""} {
		if r, _, err := recognise(t, home+place, "", nil); r != nil || err != nil {
			t.Errorf("%q is taken for Barman's (%v)", place, err)
		}
	}
}

func TestTarLayouts(t *testing.T) {
	files := map[string]string{
		"in/one/base/5/1": "early", "in/two/global/pg_control": "late", "in/two/backup_label": "stored", "in/far/PG_17/5/2": "far",
		"cloud/base/" + first + "/backup.info":           infoText,
		"packed/meta/" + first + "-backup.info":          infoText + "compression=gzip",
		"packed/base/" + first + "/data/backup_manifest": "manifest",
	}
	const script = "c=cloud/base/" + first + "; p=packed/base/" + first + "/data; " +
		"tar -czf $c/data.tar.gz -C in/one .; tar -cf $c/data_0001.tar -C in/two .; tar -czf $c/16385.tar.gz -C in/far PG_17; " +
		"tar -czf $p/base.tar.gz -C in/one base -C ../two .; cp $c/16385.tar.gz $p; "
	home := makeHome(t, files, script)
	for server, own := range map[string]map[string]string{
		"cloud":  {"backup_label": decodeInfo(first, infoText).label},
		"packed": {"backup_label": "stored", "backup_manifest": "manifest"},
	} {
		maps.Copy(own, map[string]string{"base/5/1": "early", "global/pg_control": "late", "pg_tblspc/16385/PG_17/5/2": "far"})
		for name, want := range own {
			if got, err := read(t, home+"/"+server, name); got != want {
				t.Errorf("%s of %s is %q (%v)", name, server, got, err)
			}
		}
	}
	for damage, want := range map[string]string{
		"rm $c/data.tar.gz": "the part before data_0001.tar is missing", "rm $c/16385.tar.gz": "tablespace 16385 is missing", "rm $c/data*": "its files are missing",
	} {
		if _, err := read(t, makeHome(t, files, script+damage)+"/cloud", "pg_tblspc/16385/PG_17/5/2"); !says(err, want) {
			t.Errorf("after %s: %v", damage, err)
		}
	}
}

func TestWALThatIsStillToBeFiled(t *testing.T) {
	const group = "0000000100000000"
	home := makeHome(t, map[string]string{
		"identity.json": "",
		"wals/" + group + "/" + group + "00000001":     "\x85secret",
		"wals/" + group + "/" + group + "00000002":     "filed",
		"wals/" + group + "/" + group + "00000003.tmp": "",
		"incoming/" + group + "00000002":               "again",
		"incoming/" + group + "00000003":               "incoming",
		"streaming/" + group + "00000004.partial":      "finished since",
		"streaming/" + group + "00000005.partial":      "short",
	}, "")
	archive := must(serverOf(t, home).Archive(t.Context(), first))
	objects := must(archive.List(t.Context(), repository.Segments{}))
	must(0, os.Rename(home+"/streaming/"+group+"00000004.partial", home+"/wals/"+group+"/"+group+"00000004"))
	must(0, os.WriteFile(home+"/streaming/"+group+"00000005.partial", []byte("grown since"), 0o600))
	if _, err := archive.Read(t.Context(), objects[0]); !says(err, "gpg") {
		t.Errorf("encrypted WAL gave %v", err)
	}
	var got []string
	for _, object := range objects[1:] {
		body := must(archive.Read(t.Context(), object))
		got = append(got, string(must(io.ReadAll(body))))
		must(0, body.Close())
	}
	if !slices.Equal(got, []string{"filed", "incoming", "finished since", "grown since"}) {
		t.Errorf("got %q", got)
	}
}

func TestConfiguration(t *testing.T) {
	home := makeHome(t, map[string]string{
		".barman.conf":       "\uFEFF; main\r\n[barman]\r\nBarman_Home = /var/lib/barman/\r\nconfiguration_files_directory: ~/d\r\n",
		"d/shop.conf":        "[shop]\nconninfo = host=pg password=50%\n[shop:standby]\nmodel = true\ncluster = shop\n",
		"d/moved.conf":       "[moved]\nwals_directory = \"%(backup_directory)s.wal\"\nbasebackups_directory = %(backup_directory)s.base\nbackup_directory = HERE/%(name)s-1\n",
		"d/unused.conf-save": "[unused]\n",
		"other.conf":         "[global]\nrepo1-path=/x\n",

		"moved-1.base/" + first + "/backup.info": infoText,
		"moved-1.wal/00000002.history":           "",
	}, `sed -i "s|HERE|$PWD|" d/moved.conf`)
	getenv := func(string) string { return home }
	if got := must(Configuration("", "shop", getenv)); got == nil || got.Location != "/var/lib/barman/shop" {
		t.Errorf("got %+v", got)
	}
	moved := must(Configuration(home+"/.barman.conf", "moved", getenv))
	r, _, err := recognise(t, moved.Location, moved.Stanza, moved.Variables)
	if backups := must(must(r, err).Backups(t.Context())); len(backups) != 1 || len(must(must(r.Archive(t.Context(), first)).List(t.Context(), repository.Segments{}))) != 1 {
		t.Errorf("the moved server has %+v, or no WAL", backups)
	}
	if _, err := Configuration(home+"/.barman.conf", "", getenv); !says(err, "--stanza: moved, shop.") {
		t.Errorf("with no choice: %v", err)
	}
	for _, file := range []string{"", home + "/other.conf"} {
		if got, err := Configuration(file, "unused", getenv); got != nil || err != nil {
			t.Errorf("%s gave %+v, %v", cmp.Or(file, "the usual file"), got, err)
		}
	}
}
