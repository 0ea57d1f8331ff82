package pgtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/klauspost/compress/zstd"
)

// Repository is one that a real backup tool made, with what PostgreSQL showed after that tool's own restore.
type Repository struct {
	// Dir is the repository's root.
	Dir      string `json:"-"`
	Database string
	// Options are the tool's, test keys included.
	Options map[string]string
	Backups []struct{ Label string }
	Moments []struct {
		Moment string
		Target struct {
			LSN       string
			BeforeXID uint32 `json:"before_xid"`
			Timeline  uint32
		}
		RestoredFrom string `json:"restored_from"`
		// Tables has the MD5 of COPY (SELECT * FROM t ORDER BY id) TO STDOUT, in UTC.
		Tables map[string]struct{ MD5 string }
	}
}

// FixtureFolder returns where the fixtures are, each as NAME.tar.zst and NAME.json.
func FixtureFolder(t testing.TB) string {
	t.Helper()
	if more := os.Getenv("PGSIFT_TEST_FIXTURES"); more != "" {
		return more
	}
	root, err := ModuleRoot()
	must(t, err)
	return filepath.Join(root, "internal", "storage", "repository", "testdata")
}

// Fixture unpacks one, into a folder that the test may change.
func Fixture(t testing.TB, name string) *Repository {
	t.Helper()
	path, home := filepath.Join(FixtureFolder(t), name), t.TempDir()
	r := &Repository{Dir: filepath.Join(home, "repo")}
	text, err := os.ReadFile(path + ".json")
	must(t, err)
	must(t, json.Unmarshal(text, r))
	packed, err := os.Open(path + ".tar.zst")
	must(t, err)
	defer func() { must(t, packed.Close()) }()
	stream, err := zstd.NewReader(packed)
	must(t, err)
	defer stream.Close()
	untar := exec.Command("tar", "-xf", "-", "-C", home)
	untar.Stdin = stream
	if out, err := untar.CombinedOutput(); err != nil {
		t.Fatalf("tar: %v\n%s", err, out)
	}
	return r
}
