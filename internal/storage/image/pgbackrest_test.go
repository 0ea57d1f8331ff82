package image_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/writeload"
	"github.com/pgsift/pgsift/internal/storage/image"
	"github.com/pgsift/pgsift/internal/storage/moment"
)

// withinPgBackRest adapts the scene's scripts: the tool needs template0, and refuses tablespaces in place.
var withinPgBackRest = strings.NewReplacer(
	"DROP DATABASE template0;", "", "CREATE TABLESPACE near LOCATION '';", "", "SET TABLESPACE near", "SET TABLESPACE pg_default")

func TestPgBackRestUnderLoadEqualsItsRestore(t *testing.T) {
	t.Parallel()
	// Blocks of three pages, in super blocks of four blocks, make even small tables' maps long.
	tool := pgtest.NewPgBackRest(t, "repo1-bundle=y", "repo1-block=y", "compress-type=zst", "compress-level=1",
		"repo1-block-size-map=128KiB=24KiB", "repo1-block-size-map=16KiB=8KiB", "repo1-block-size-super=96KiB",
		"repo1-cipher-type=aes-256-cbc", "repo1-cipher-pass=under load")
	far := pgtest.TempDir(t)
	server := pgtest.Start(t, tool.Archiving())
	tool.Attach(t, server)
	tool.Run(t, "stanza-create")
	c := server.Connect(t, "postgres")
	load := writeload.Start(t, server, "postgres", 15)
	server.Script(t, "postgres", withinPgBackRest.Replace(fmt.Sprintf(setUpFiles, far)))

	round := func() { load.Do(t, load.Round()...) }
	tool.BackUpDuring(t, "full", round)
	diff := tool.BackUpDuring(t, "diff", round)
	server.Script(t, "postgres", "INSERT INTO journal VALUES (0, 'after the diff')")
	between := position(t, c)
	server.Script(t, "postgres", withinPgBackRest.Replace(changeFiles))
	incr := tool.BackUpDuring(t, "incr", round)
	server.Script(t, "postgres", "INSERT INTO journal VALUES (0, 'after the incr')")
	// This switches to a new segment, and waits until the last is archived.
	tool.Run(t, "check")
	server.Crash(t)

	before := pgtest.Fingerprint(t, tool.Dir)
	equalsRestore := func(label string, target moment.Moment, args ...string) {
		restored := tool.Restore(t, append(args, "--set="+label)...)
		var notices strings.Builder
		options := image.Options{RepositoryConfig: tool.ConfigFile, Target: target, Notice: func(text string) { notices.WriteString(text) }}
		compare(t, "", options, recoverCopy(t, restored))
		if !strings.Contains(notices.String(), "reading backup "+label+" ") {
			t.Errorf("want backup %s, but the notices are %q", label, &notices)
		}
	}
	equalsRestore(incr, moment.Moment{})
	equalsRestore(diff, moment.Moment{LSN: between}, "--type=lsn", "--target="+between.String(), "--target-action=promote")
	if pgtest.Fingerprint(t, tool.Dir) != before {
		t.Error("the repository was changed")
	}
}
