package bench

import (
	"archive/tar"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pierrec/lz4/v4"

	"github.com/pgsift/pgsift/internal/format/backup"
	"github.com/pgsift/pgsift/internal/format/control"
)

// walgPartSize is the size at which WAL-G closes a part, by default.
const walgPartSize = 1<<30 - 1

// inLayoutOfWALG returns a folder that has a plain backup as WAL-G would store it with its defaults.
func inLayoutOfWALG(b *testing.B, plain string) string {
	text, err := os.ReadFile(filepath.Join(plain, backup.LabelFile))
	must(b, err)
	label, err := backup.DecodeLabel(string(text))
	must(b, err)
	segments, err := filepath.Glob(filepath.Join(plain, "pg_wal", "0*"))
	must(b, err)
	root := b.TempDir()
	for _, segment := range segments {
		writeLZ4(b, filepath.Join(root, "wal_005", filepath.Base(segment)), func(w io.Writer) { copyFile(b, w, segment) })
	}
	folder := filepath.Join(root, "basebackups_005", "base_"+filepath.Base(segments[0]))
	list := walgList(b, plain)
	writePart(b, folder, "backup_label.tar", plain, []string{backup.LabelFile})
	writePart(b, folder, "pg_control.tar", plain, []string{"/" + control.Path})
	for part, names := range list.TarFileSets {
		writePart(b, folder, strings.TrimSuffix(part, ".lz4"), plain, names)
	}
	writeJSON(b, filepath.Join(folder, "files_metadata.json"), list)
	writeJSON(b, folder+"_backup_stop_sentinel.json", walgSentinel{2, label.Start, time.Now(), time.Now()})
	return root
}

type walgSentinel struct {
	Version               int
	LSN                   uint64
	StartTime, FinishTime time.Time
}

type walgFiles struct {
	Files       map[string]struct{}
	TarFileSets map[string][]string
}

func walgList(b *testing.B, plain string) walgFiles {
	list := walgFiles{map[string]struct{}{}, map[string][]string{}}
	part, size := 1, int64(0)
	must(b, filepath.Walk(plain, func(file string, info fs.FileInfo, err error) error {
		name := strings.TrimPrefix(file, plain)
		if err != nil || name == "" || strings.HasPrefix(name, "/pg_wal/") || name == "/"+backup.LabelFile || name == "/"+control.Path {
			return err
		}
		list.Files[name] = struct{}{}
		if info.IsDir() {
			return nil
		}
		if size > walgPartSize {
			part, size = part+1, 0
		}
		key := fmt.Sprintf("part_%03d.tar.lz4", part)
		list.TarFileSets[key] = append(list.TarFileSets[key], name)
		size += info.Size()
		return nil
	}))
	return list
}

func writePart(b *testing.B, folder, part, plain string, names []string) {
	writeLZ4(b, path.Join(folder, "tar_partitions", part), func(w io.Writer) {
		members := tar.NewWriter(w)
		for _, name := range names {
			info, err := os.Stat(filepath.Join(plain, name))
			must(b, err)
			must(b, members.WriteHeader(&tar.Header{Name: name, Size: info.Size()}))
			copyFile(b, members, filepath.Join(plain, name))
		}
		must(b, members.Close())
	})
}

func writeLZ4(b *testing.B, name string, fill func(io.Writer)) {
	must(b, os.MkdirAll(filepath.Dir(name), 0o755))
	file, err := os.Create(name + ".lz4")
	must(b, err)
	packer := lz4.NewWriter(file)
	fill(struct{ io.Writer }{packer})
	must(b, packer.Close())
	must(b, file.Close())
}

func copyFile(b *testing.B, to io.Writer, name string) {
	file, err := os.Open(name)
	must(b, err)
	_, err = io.Copy(to, file)
	must(b, err)
	must(b, file.Close())
}

func writeJSON[T walgFiles | walgSentinel](b *testing.B, name string, value T) {
	text, err := json.Marshal(value)
	must(b, err)
	must(b, os.WriteFile(name, text, 0o644))
}
