package pgtest

import (
	"os"
	"path/filepath"
	"reflect"
	"testing"
)

func TestCopyLeavesTheOriginalAlone(t *testing.T) {
	tablespace := TempDir(t)
	server := Start(t, Locale("en_US.UTF-8"), Config("timezone=Asia/Tokyo"))
	server.Script(t, "postgres", `
		CREATE TABLESPACE far LOCATION '`+tablespace+`';
		CREATE TABLE words (word text) TABLESPACE far;
		INSERT INTO words VALUES ('B'), ('a'), (''), (NULL);`)
	dir := server.Stop(t)
	before := Fingerprint(t, dir)

	oracle := StartCopy(t, dir)
	conn := oracle.Connect(t, "postgres")
	got, err := conn.Query("SELECT 1; SELECT word FROM words ORDER BY 1")
	must(t, err)
	want := Result{[]string{"word"}, []uint32{25}, [][]*string{{new("")}, {new("a")}, {new("B")}, {nil}}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	zone, err := conn.CopyOut("COPY (SELECT current_setting('TimeZone')) TO STDOUT")
	if err != nil || string(zone) != "Asia/Tokyo\n" {
		t.Errorf("the copy's time zone is %q (%v)", zone, err)
	}
	if _, err := conn.Query("SELECT 1 / (length(word) - 1) FROM words"); SQLState(err) != "22012" {
		t.Errorf("got %v, want a division by zero", err)
	}
	oracle.Script(t, "postgres", "DELETE FROM words; CHECKPOINT")
	oracle.Crash(t)

	if Fingerprint(t, dir) != before {
		t.Error("writing to the copy changed the original")
	}
	must(t, os.WriteFile(filepath.Join(tablespace, "stray"), nil, 0o600))
	if Fingerprint(t, dir) == before {
		t.Error("the fingerprint missed a new file in a tablespace")
	}
}
