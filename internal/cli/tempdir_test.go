package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTemporaryFilesStayOutOfClusters(t *testing.T) {
	cluster, outside := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(cluster, "global"), 0o700))
	must(t, os.WriteFile(filepath.Join(cluster, "global", "pg_control"), nil, 0o600))
	link := filepath.Join(outside, "link")
	must(t, os.Symlink(filepath.Join(cluster, "global"), link))
	spilling := []string{"query", "--demo", "--format=copy", "-c", "SET work_mem = '64kB'", "-c", "SELECT 'last' FROM order_items ORDER BY line OFFSET 30000 LIMIT 1"}

	run(t, append(spilling, "--temp-dir", outside+"/")...).wantOutput(t, "last\n")

	byEnvironment := command(t, spilling...)
	byEnvironment.Env = append(byEnvironment.Env, "TMPDIR="+cluster)
	for want, got := range map[string]outcome{
		cluster + `" is inside a data directory`: finish(t, byEnvironment),
		link + `" is inside a data directory`:    run(t, append(spilling, "--temp-dir", link)...),
		"could not create":                       run(t, append(spilling, "--temp-dir", filepath.Join(outside, "absent"))...),
	} {
		if got.status != statusError || got.stdout != "" || !strings.Contains(got.stderr, want) || !strings.Contains(got.stderr, "--temp-dir") {
			t.Errorf("got %+v, want an error with %q", got, want)
		}
	}
}
