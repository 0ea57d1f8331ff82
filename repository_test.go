package pgsift_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pgsift/pgsift"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// copyMD5 returns the MD5 of a table as COPY prints it in UTC, if it has no text that COPY escapes.
func copyMD5(t *testing.T, db *sql.DB, table string) (sum string) {
	t.Helper()
	db.SetMaxOpenConns(1)
	_, err := db.Exec("SET TimeZone = UTC")
	must(t, err)
	var fields string
	must(t, db.QueryRow(`SELECT string_agg(format('CASE WHEN %1$I IS NULL THEN ''\N'' ELSE concat(%1$I) END', attname), ', ' ORDER BY attnum)
		FROM pg_attribute WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped`, table).Scan(&fields))
	must(t, db.QueryRow(`SELECT md5(string_agg(concat_ws(E'\t', `+fields+`) || E'\n', '' ORDER BY id)) FROM `+table).Scan(&sum))
	return sum
}

func TestRepositoryOptions(t *testing.T) {
	fixture := pgtest.Fixture(t, "pgbackrest-aes-timeline-pg16")
	text := fmt.Sprintf("[global]\nrepo1-path=%s\n", fixture.Dir)
	for name, value := range fixture.Options {
		text += name + "=" + value + "\n"
	}
	file := filepath.Join(t.TempDir(), "pgbackrest.conf")
	must(t, os.WriteFile(file, []byte(text), 0o600))
	config := pgsift.WithRepoConfig(file)

	for _, moment := range fixture.Moments {
		var target pgsift.Option
		switch at := moment.Target; {
		case at.LSN != "":
			target = pgsift.AtMoment(at.LSN)
		case at.BeforeXID != 0:
			target = pgsift.AtMoment(fmt.Sprint("before:", at.BeforeXID))
		case at.Timeline != 0:
			target = pgsift.WithTimeline(at.Timeline)
		}
		for _, backup := range []string{"", fixture.Backups[0].Label} {
			_, db := open(t, "", config, target, pgsift.WithStanza("shop"), pgsift.WithBackup(backup), pgsift.WithCacheSize(64<<20))
			if got, want := copyMD5(t, db, "orders"), moment.Tables["orders"].MD5; got != want {
				t.Errorf("%s, from backup %q: orders has MD5 %s, want %s", moment.Moment, backup, got, want)
			}
		}
	}
	for _, choice := range []pgsift.Option{pgsift.WithStanza("missing"), pgsift.WithBackup("missing")} {
		if _, err := pgsift.Open("", config, choice); err == nil || !strings.Contains(err.Error(), "missing") {
			t.Errorf("a choice that the repository lacks gave %v", err)
		}
	}
}
