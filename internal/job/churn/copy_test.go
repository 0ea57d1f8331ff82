package churn

import (
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
)

type hugeFile struct{ fs.FileInfo }

func (hugeFile) Size() int64 { return 1 << 60 }

func TestACopyThatCannotFitIsRefused(t *testing.T) {
	if err := checkSpace(t.TempDir(), []entry{{"base", hugeFile{}}}); !sqlstate.Is(err, sqlstate.DiskFull) {
		t.Error(err)
	}
}

func TestBrokenLinks(t *testing.T) {
	for _, c := range []struct {
		link, target string
		harmless     bool
	}{{"pg_wal", "gone", false}, {"pg_tblspc/1", "gone", false}, {"pg_tblspc/1", "..", false}, {"server.crt", "gone", true}} {
		root := t.TempDir()
		must(t, os.Mkdir(filepath.Join(root, "pg_tblspc"), 0o700))
		must(t, os.Symlink(c.target, filepath.Join(root, c.link)))
		if _, err := listCluster(root, ".", nil); (err == nil) != c.harmless {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestAClusterCannotBringItsOwnProgram(t *testing.T) {
	root := t.TempDir()
	program := filepath.Join(root, "postgres")
	must(t, os.WriteFile(program, nil, 0o700))
	must(t, os.WriteFile(filepath.Join(root, "postmaster.opts"), []byte(program+` "-D" "."`), 0o600))
	if folder := lastBinDir(root); folder != "" {
		t.Error(folder)
	}
}
