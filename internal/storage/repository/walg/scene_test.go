package walg

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/blob"
	"github.com/pgsift/pgsift/internal/storage/repository"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pages has a page full of each letter, and one of zeros for a dot.
func pages(letters string) (data []byte) {
	for _, letter := range []byte(strings.ReplaceAll(letters, ".", "\x00")) {
		data = append(data, bytes.Repeat([]byte{letter}, page.Size)...)
	}
	return data
}

// incrementOf makes one for a file of as many pages as there are letters. A space is a page that has not changed.
func incrementOf(letters string) []byte {
	changed := strings.ReplaceAll(letters, " ", "")
	data := binary.LittleEndian.AppendUint64([]byte(incrementMagic), uint64(len(letters))*page.Size)
	data = binary.LittleEndian.AppendUint32(data, uint32(len(changed)))
	for block, letter := range letters {
		if letter != ' ' {
			data = binary.LittleEndian.AppendUint32(data, uint32(block))
		}
	}
	return append(data, pages(changed)...)
}

// members has the bytes of each file, or nil for one that is skipped.
type members map[string][]byte

func (m members) tar() []byte {
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, name := range slices.Sorted(maps.Keys(m)) {
		if m[name] != nil {
			must(0, w.WriteHeader(&tar.Header{Name: name, Size: int64(len(m[name]))}))
			must(w.Write(m[name]))
		}
	}
	must(0, w.Close())
	return packed.Bytes()
}

// scene is a repository in a folder.
type scene struct {
	t         *testing.T
	dir       string
	variables map[string]string
	// pack compresses and encrypts a part, whose name ends with suffix.
	suffix string
	pack   func([]byte) []byte
}

func newScene(t *testing.T) *scene {
	return &scene{t: t, dir: t.TempDir(), variables: map[string]string{}, pack: bytes.Clone}
}

func (s *scene) write(name string, data []byte) {
	must(0, os.MkdirAll(filepath.Dir(filepath.Join(s.dir, name)), 0o700))
	must(0, os.WriteFile(filepath.Join(s.dir, name), data, 0o600))
}

func (s *scene) remove(label, name string) {
	must(0, os.Remove(filepath.Join(s.dir, backupsFolder, label, name)))
}

func (s *scene) writeSentinel(label string, fields map[string]any) {
	s.write(path.Join(backupsFolder, label+sentinelSuffix), must(json.Marshal(fields)))
}

func (s *scene) writePart(label, name string, data []byte) {
	s.write(path.Join(backupsFolder, label, partsFolder, name+s.suffix), s.pack(data))
}

// backup writes one whose LSN is the length of its label, and returns its list of files.
func (s *scene) backup(label, parent string, files members) filesMetadata {
	part := "part_001.tar" + s.suffix
	metadata := filesMetadata{Files: map[string]description{"/": {}, "/base": {}, "/base/5": {}, "/pg_wal": {}}, TarFileSets: map[string][]string{}}
	for name, data := range files {
		metadata.Files[name] = description{IsIncremented: bytes.HasPrefix(data, []byte("wi")), IsSkipped: data == nil}
		metadata.TarFileSets[part] = append(metadata.TarFileSets[part], name)
	}
	s.writePart(label, "part_001.tar", files.tar())
	s.writePart(label, labelPart, members{"backup_label": []byte(label), tablespaceMap: {}}.tar())
	s.writePart(label, controlPart, members{"/global/pg_control": []byte("control")}.tar())
	s.write(path.Join(backupsFolder, label, "files_metadata.json"), must(json.Marshal(metadata)))
	s.writeSentinel(label, map[string]any{
		"Version": 2, "LSN": len(label), "DeltaFrom": parent, "DeltaLSN": len(parent), "FinishTime": "2027-01-01T22:20:39.9Z",
		"SystemIdentifier": uint64(7725967716974473847), "Spec": map[string]any{"7": map[string]string{"loc": "/far"}, "base_prefix": "/data"},
	})
	return metadata
}

func (s *scene) place(folder string) repository.Place {
	key := path.Join(s.dir, folder)[1:]
	return repository.Place{
		Store: blob.Local, Key: key, Entries: must(blob.ListAll(s.t.Context(), blob.Local, key)),
		Variable: func(name string) string { return s.variables[name] },
		TempFile: func() (*os.File, error) { return os.CreateTemp(s.t.TempDir(), "") },
	}
}

func (s *scene) open() repository.Repository {
	r, _, err := Format(s.t.Context(), s.place(""))
	return must(r, err)
}

// read returns a file of a backup, after checking that each page of it comes alone too.
func (s *scene) read(label, name string) ([]byte, error) {
	ctx := s.t.Context()
	tree, err := s.open().Files(ctx, label)
	if err != nil {
		return nil, err
	}
	defer func() { must(0, tree.Close()) }()
	file, err := tree.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	fetch := func(span repository.Span) ([]byte, error) {
		data := bytes.Repeat([]byte{'?'}, int(span.Length))
		return data, file.Fetch(ctx, []repository.Span{span}, func(offset int64, piece []byte) error {
			if offset%page.Size != 0 || len(piece)%page.Size != 0 && offset+int64(len(piece)) != file.Size() {
				s.t.Errorf("%s came in a piece of %d bytes at %d", name, len(piece), offset)
			}
			copy(data[offset-span.Offset:], piece)
			return nil
		})
	}
	whole, err := fetch(repository.Span{Length: file.Size()})
	for at := int64(0); err == nil && at+page.Size <= file.Size(); at += page.Size {
		if !bytes.Equal(must(fetch(repository.Span{Offset: at, Length: page.Size})), whole[at:at+page.Size]) {
			s.t.Errorf("%s has another page at %d when that is read alone", name, at)
		}
	}
	return whole, err
}

func (s *scene) expect(label, name string, want []byte) {
	s.t.Helper()
	got, err := s.read(label, name)
	if err != nil || !bytes.Equal(got, want) {
		s.t.Errorf("%s of %s has %d other bytes (%v)", name, label, len(got), err)
	}
}

// expectError also requires that it does not pass for a file that the backup never had.
func expectError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || blob.IsMissing(err) || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func (s *scene) expectError(label, name, words string) {
	s.t.Helper()
	_, err := s.read(label, name)
	expectError(s.t, err, words)
}
