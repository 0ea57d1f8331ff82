package pgsift_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pgsift/pgsift"
	"github.com/pgsift/pgsift/internal/pgtest"
)

// TestMain keeps what the examples unpack out of the user's cache.
func TestMain(m *testing.M) { pgtest.MainWithOwnCache(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func requireCode(t testing.TB, err error, want string) {
	t.Helper()
	if failure, ok := errors.AsType[*pgsift.Error](err); !ok || failure.SQLState() != want {
		t.Errorf("got %v, want SQLSTATE %s", err, want)
	}
}

func open(t *testing.T, path string, options ...pgsift.Option) (*pgsift.Cluster, *sql.DB) {
	t.Helper()
	cluster, err := pgsift.Open(path, options...)
	must(t, err)
	db := sql.OpenDB(cluster.Connector(""))
	t.Cleanup(func() { must(t, errors.Join(db.Close(), cluster.Close())) })
	return cluster, db
}

func TestValuesAndArguments(t *testing.T) {
	_, db := open(t, backup)
	moment := time.Date(1969, 7, 20, 20, 17, 40, 1000, time.UTC)
	ancient := time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		cast        string
		given, want any
	}{
		{"bool", true, true}, {"int2", uint8(7), int64(7)}, {"int8", 1e15, int64(1e15)}, {"float8", 0.1, 0.1}, {"numeric", "1.50", "1.50"},
		{"text", "", ""}, {"text", nil, nil}, {"text", []byte("é"), "é"}, {"bytea", []byte{0, '\\'}, []byte{0, '\\'}}, {"bytea", []byte{}, []byte{}},
		{"bytea", []byte(nil), nil}, {"jsonb", `{"a":1}`, []byte(`{"a": 1}`)}, {"int4", sql.NullInt32{Int32: 3, Valid: true}, int64(3)},
		{"timestamptz", moment.In(time.FixedZone("", -3*3600)), moment}, {"timestamp", moment, moment}, {"date", ancient, ancient},
		{"date", "infinity", "infinity"}, {"int[]", []int{1, -2}, "{1,-2}"}, {"int[]", []int(nil), nil},
		{"text[]", []*string{new(`a"\`), nil, new("NULL")}, `{"a\"\\",NULL,"NULL"}`}, {"bytea[]", [][]byte{{1}}, `{"\\x01"}`},
	} {
		var got any
		if err := db.QueryRow("SELECT $1::"+c.cast, c.given).Scan(&got); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("%#v as %s gives %#v (%v), want %#v", c.given, c.cast, got, err, c.want)
		}
	}
	for code, err := range map[string]error{
		"22P02": db.QueryRow("SELECT $1::int", "x").Err(), "22021": db.QueryRow("SELECT $1::text", "\xff").Err(),
		"25006": db.QueryRow("DELETE FROM orders").Err(), "0A000": db.QueryRow("SELECT $1::int", sql.Named("n", 1)).Err(),
	} {
		requireCode(t, err, code)
	}
}

func TestResultsStreamSideBySide(t *testing.T) {
	cluster, db := open(t, backup)
	var want int
	must(t, db.QueryRow("SELECT count(*) FROM orders").Scan(&want))
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := countWhileQuerying(db); got != want || err != nil {
				t.Errorf("read %d rows (%v), want %d", got, err, want)
			}
		})
	}
	group.Wait()

	tx, err := db.Begin()
	must(t, err)
	_, err = tx.Exec("SELECT 1 / $1", 0)
	requireCode(t, err, "22012")
	requireCode(t, tx.Commit(), "25P02")

	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if _, err := db.ExecContext(ctx, "SELECT max(md5(repeat(id::text, 1000000))) FROM orders"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a statement past its deadline gave %v", err)
	}

	rows, err := db.Query("SELECT * FROM orders")
	must(t, err)
	must(t, cluster.Close())
	read := 0
	for rows.Next() {
		read++
	}
	requireCode(t, rows.Err(), "08003")
	if read == want {
		t.Error("the whole result was held in memory")
	}
}

func countWhileQuerying(db *sql.DB) (count int, err error) {
	tx, err := db.Begin()
	if err != nil {
		return 0, err
	}
	rows, err := tx.Query("SELECT id FROM orders")
	if err != nil {
		return 0, err
	}
	for ; rows.Next() && err == nil; count++ {
		var id, again int
		if err = rows.Scan(&id); err == nil && count%1000 == 0 {
			if err = tx.QueryRow("SELECT id FROM orders WHERE id = $1", id).Scan(&again); err == nil && again != id {
				err = fmt.Errorf("looked for %d and found %d", id, again)
			}
		}
	}
	return count, errors.Join(err, rows.Err(), tx.Commit())
}

func TestMoments(t *testing.T) {
	server := pgtest.Start(t, pgtest.Config("wal_keep_size=1GB"))
	live := server.Connect(t, "postgres")
	ask := func(sql string) string { return live.Value(t, sql) }
	ask("CREATE TABLE t (i int); SELECT 1")
	base := filepath.Join(t.TempDir(), "base")
	must(t, server.Command(t, "pg_basebackup", "-D", base, "--checkpoint=fast", "--no-sync").Run())
	ask("INSERT INTO t VALUES (1), (2) RETURNING i")
	lsn, before := ask("SELECT pg_current_wal_insert_lsn()"), time.Now()
	xid, err := strconv.ParseUint(ask("DELETE FROM t WHERE i = 1 RETURNING xmax"), 10, 32)
	must(t, err)
	archive := pgsift.WithWALArchive(filepath.Join(server.Stop(t), "pg_wal"))

	for i, c := range []struct {
		option pgsift.Option
		want   int
	}{{pgsift.Option{}, 1}, {pgsift.AtTime(before), 2}, {pgsift.AtLSN(lsn), 2}, {pgsift.BeforeXID(uint32(xid)), 2},
		{pgsift.AtMoment(fmt.Sprint("before:", xid)), 2}, {pgsift.AtMoment(fmt.Sprint("after:", xid)), 1}} {
		var warnings []string
		_, db := open(t, base, archive, c.option, pgsift.WithTempDir(t.TempDir()), pgsift.WithWarnings(func(w *pgsift.Error) { warnings = append(warnings, w.SQLState()) }))
		var got int
		_, err := db.Exec("COMMIT")
		must(t, errors.Join(err, db.QueryRow("SELECT count(*) FROM t").Scan(&got)))
		if got != c.want || fmt.Sprint(warnings) != "[25P01]" {
			t.Errorf("moment %d has %d rows and the warnings %v, want %d", i, got, warnings, c.want)
		}
	}
	for _, options := range [][]pgsift.Option{{pgsift.AtLSN("soon")}, {pgsift.AtMoment("before:")}, {pgsift.BeforeXID(0)}, {pgsift.AtTime(time.Time{})}, {pgsift.AtLSN(lsn), pgsift.AtTime(before)}} {
		_, err := pgsift.Open(base, options...)
		requireCode(t, err, "22023")
	}
	_, err = pgsift.Open(base, pgsift.BeforeXID(uint32(xid)))
	if failure, is := errors.AsType[*pgsift.Error](err); !is || !strings.Contains(failure.Hint(), "WithWALArchive") || strings.Contains(failure.Hint(), "--") {
		t.Errorf("the hint of %#v does not name the package's option", err)
	}
}

func TestPlaceOptions(t *testing.T) {
	cache := t.TempDir()
	open(t, backup, pgsift.WithCacheDir(cache))
	if made, err := os.ReadDir(cache); err != nil || len(made) == 0 {
		t.Errorf("the cache has %v (%v)", made, err)
	}
	// A tar backup has its tablespaces with it.
	_, err := pgsift.Open(backup, pgsift.WithTablespace("/old", "/new"))
	requireCode(t, err, "22023")
}

func TestMemoryLimitOption(t *testing.T) {
	_, db := open(t, backup, pgsift.WithMemoryLimit(48<<20))
	var limit string
	must(t, db.QueryRow("SHOW pgsift.memory_limit").Scan(&limit))
	if limit != "48MB" {
		t.Errorf("the limit is %s", limit)
	}
	_, err := pgsift.Open(backup, pgsift.WithMemoryLimit(512))
	requireCode(t, err, "22023")
}

func TestWarningsAreLogged(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged)
	defer log.SetOutput(os.Stderr)
	for _, options := range [][]pgsift.Option{nil, {pgsift.WithWarnings(func(*pgsift.Error) {})}} {
		_, db := open(t, backup, options...)
		_, err := db.Exec("COMMIT")
		must(t, err)
	}
	if strings.Count(logged.String(), "WARN pgsift: there is no transaction in progress sqlstate=25P01") != 1 {
		t.Errorf("the log has %q", logged.String())
	}
}

func TestConfigFileOption(t *testing.T) {
	config := filepath.Join(t.TempDir(), "postgresql.conf")
	_, err := pgsift.Open(backup, pgsift.WithConfigFile(config))
	requireCode(t, err, "58P01")
	must(t, os.WriteFile(config, []byte("timezone = 'Asia/Tokyo'"), 0o600))
	_, db := open(t, backup, pgsift.WithConfigFile(config))
	var zone string
	must(t, db.QueryRow("SHOW TimeZone").Scan(&zone))
	if zone != "Asia/Tokyo" {
		t.Errorf("the zone is %s", zone)
	}
}
