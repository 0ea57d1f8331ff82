package pgbackrest

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// variables takes NAME=value.
func variables(pairs ...string) func(string) string {
	return func(name string) string {
		for _, pair := range pairs {
			if value, ok := strings.CutPrefix(pair, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func placeOf(t testing.TB, dir string, pairs ...string) repository.Place {
	t.Helper()
	entries, err := blob.ListAll(t.Context(), blob.Local, dir[1:])
	must(t, err)
	temp := t.TempDir()
	return repository.Place{
		Store: blob.Local, Key: dir[1:], Entries: entries, Variable: variables(pairs...),
		TempFile: func() (*os.File, error) { return os.CreateTemp(temp, "") },
	}
}

func mustOpen(t testing.TB, place repository.Place) (repository.Repository, []repository.Backup) {
	t.Helper()
	r, _, err := Format(t.Context(), place)
	must(t, err)
	backups, err := r.Backups(t.Context())
	must(t, err)
	return r, backups
}

// fetch returns a file's size in bytes, of which those that did not come are 0xEE.
func fetch(t testing.TB, file repository.File, spans ...repository.Span) ([]byte, error) {
	var mu sync.Mutex
	data := bytes.Repeat([]byte{0xEE}, int(file.Size()))
	return data, file.Fetch(t.Context(), spans, func(offset int64, piece []byte) error {
		mu.Lock()
		defer mu.Unlock()
		end := offset + int64(len(piece))
		if offset%blockSizeUnit != 0 || end%blockSizeUnit != 0 && end != file.Size() {
			return fmt.Errorf("bytes %d to %d are not whole pages", offset, end)
		}
		copy(data[offset:end], piece)
		return nil
	})
}

func readFile(t testing.TB, files repository.Tree, name string) ([]byte, error) {
	file, err := files.Open(t.Context(), name)
	if err != nil {
		return nil, err
	}
	return fetch(t, file, repository.Span{Length: file.Size()})
}

func readArchived(t testing.TB, a repository.Archive, object blob.Object) ([]byte, error) {
	body, err := a.Read(t.Context(), object)
	if err != nil {
		return nil, err
	}
	defer func() { must(t, body.Close()) }()
	return io.ReadAll(body)
}

// wantError requires a next step, and no secret: all of the tests' have that word or "passphrase-" in them.
func wantError(t testing.TB, err error, code sqlstate.Code, parts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("there is no error, want %s %q", code, parts)
	}
	report := sqlstate.From(err)
	text := report.Message + " " + report.Detail + " " + report.Hint
	ok := report.Code == code && report.Hint != "" && !strings.Contains(text, "SECRET") && !strings.Contains(text, "passphrase-")
	for _, part := range parts {
		ok = ok && strings.Contains(text, part)
	}
	if !ok {
		t.Errorf("got %s: %s\nwant %s %q", report.Code, text, code, parts)
	}
}

// rewrite changes a file's bytes.
func rewrite(t testing.TB, path string, change func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, change(data), 0o600))
}

func flipAt(offset int64) func([]byte) []byte {
	return func(data []byte) []byte {
		data[offset] ^= 0x10
		return data
	}
}

// signed gives an info file the checksum of its text.
func signed(text string) []byte {
	text, _, _ = strings.Cut(text, "\n[backrest]\nbackrest-checksum")
	sum := newInfoChecksum()
	var section string
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "[") && strings.HasSuffix(line, "]") {
			section = line[1 : len(line)-1]
		} else if e, ok := splitEntry([]byte(line)); ok {
			sum.add(section, e)
		}
	}
	return fmt.Appendf(nil, "%s\n[backrest]\nbackrest-checksum=%q\n", text, sum.finish())
}
