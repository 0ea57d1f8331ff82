package cli

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/job/verify"
	"github.com/pgsift/pgsift/internal/pgtest"
)

func largestFile(t *testing.T, dir string, isWanted func(path string) bool) (largest string, size int64) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); info.Mode().IsRegular() && info.Size() > size && isWanted(path) {
			largest, size = path, info.Size()
		}
		return err
	}))
	return largest, size
}

func TestVerifyEveryRepository(t *testing.T) {
	t.Parallel()
	for _, name := range fixtureNames(t) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			fixture := pgtest.Fixture(t, name)
			want := func(status int, backups int, variables []string, args ...string) {
				t.Helper()
				got := runWith(t, append(keysOf(fixture), variables...), append([]string{"verify", "--json"}, args...)...)
				var report verify.Report
				_ = json.Unmarshal([]byte(got.stdout), &report) // The counts show a failure.
				if got.status != status || status == statusDone && report.Checked.Backups != int64(backups) {
					t.Errorf("%q: status %d:\n%.2500s\n%.500s", args, got.status, got.stdout, got.stderr)
				}
			}
			all := len(fixture.Backups)
			want(statusDone, all, nil, "-D", fixture.Dir)
			want(statusDone, all, nil, "-D", fixture.Dir, "--quick")
			want(statusDone, 1, pgtest.S3Environment(pgtest.ServeS3(t, fixture.Dir)), "-D", "s3://backups", "--backup", "latest")

			isWAL := func(path string) bool {
				return strings.Contains(path, "/archive/") || strings.Contains(path, "/wals/") || strings.Contains(path, "/wal_005/")
			}
			isData := func(path string) bool {
				return !isWAL(path) && !strings.Contains(path, "manifest") && !strings.Contains(path, "/pg_wal/")
			}
			for _, isWanted := range []func(string) bool{isWAL, isData} {
				victim, size := largestFile(t, fixture.Dir, isWanted)
				whole, err := os.ReadFile(victim)
				must(t, err)
				must(t, os.Truncate(victim, size/2))
				want(statusLosses, 0, nil, "-D", fixture.Dir)
				must(t, os.WriteFile(victim, whole, 0o600))
			}
		})
	}
}

func TestVerifyCommand(t *testing.T) {
	t.Parallel()
	s := newSalvageScene(t, "")
	before := pgtest.Fingerprint(t, s.backup)
	sound := run(t, "verify", "-D", s.backup+"/")
	sound.wantStatus(t, statusDone)
	wantParts(t, sound.stdout, "Checked 1 copy", "Found no damage.")
	if pgtest.Fingerprint(t, s.backup) != before {
		t.Error("the backup was changed")
	}
	run(t, "verify", "-D", s.backup+"/none").wantError(t, "none")
	run(t, "verify", "-D", s.backup, "-d", "none").wantStatus(t, statusError)
	run(t, "verify", s.backup).wantStatus(t, statusUsage, "-D")

	damageAt(t, filepath.Join(s.stopped, s.table), 8192+8000, "xx")
	damaged := run(t, "verify", "-D", s.stopped)
	damaged.wantStatus(t, statusLosses)
	wantParts(t, damaged.stdout, "DAMAGED: table public.t, in database shop", "block 1 of file", "checksum", "other rows can be read", "damage in 1 object.")
	run(t, "verify", "-D", s.stopped, "--quick").wantStatus(t, statusDone)
	run(t, "verify", "-D", s.stopped, "-d", "postgres").wantStatus(t, statusDone)
	without(t, s.stopped, func() { run(t, "verify", "-D", s.stopped, "--quick").wantStatus(t, statusLosses) }, "global/pg_control")
}
