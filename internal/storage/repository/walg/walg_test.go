package walg

import (
	"bytes"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/pgsift/pgsift/internal/format/page"
	"github.com/pgsift/pgsift/internal/storage/repository"
	"github.com/pgsift/pgsift/internal/storage/source"
	"github.com/pgsift/pgsift/internal/storage/tarscan"
)

const (
	full   = "base_000000010000000000000004"
	first  = "base_000000010000000000000006_D_000000010000000000000004"
	second = "base_0000000A0000000000000008_D_000000010000000000000006_U_00"
)

func newChain(t *testing.T) *scene {
	s := newScene(t)
	s.backup(full, "", members{
		"/base/5/1": pages("abcdef"), "/base/5/2": pages("abc"), "/base/5/3": pages("ab")[:page.Size+512],
		"/base/5/dropped": pages("a"), "/base/5/anew": pages("abc"), "/PG_VERSION": []byte("17\n"),
	})
	s.backup(first, full, members{
		"/base/5/1": incrementOf(" B "), "/base/5/2": nil, "/base/5/3": incrementOf("   D "), "/base/5/anew": pages("X"), "/PG_VERSION": nil,
	})
	s.backup(second, first, members{
		"/base/5/1": incrementOf("1 3 56 "), "/base/5/2": incrementOf("  "), "/base/5/3": nil, "/base/5/anew": incrementOf("  "), "/PG_VERSION": nil,
		"/pg_tblspc/7/PG_17/5/4": {},
	})
	return s
}

func TestDeltas(t *testing.T) {
	s := newChain(t)
	for name, want := range map[string][]byte{
		"base/5/1": pages("1B3.56."), "base/5/2": pages("ab"), "base/5/anew": pages("X."), "pg_tblspc/7/PG_17/5/4": nil,
		"base/5/3":   slices.Concat(pages("ab")[:page.Size+512], make([]byte, page.Size-512), pages(".D.")),
		"PG_VERSION": []byte("17\n"), "backup_label": []byte(second), "global/pg_control": []byte("control"),
	} {
		s.expect(second, name, want)
	}
	s.expect(first, "base/5/1", pages("aBc"))
	if _, err := s.read(second, "base/5/dropped"); !source.IsMissing(err) {
		t.Errorf("a dropped file gives %v", err)
	}
	tree := must(s.open().Files(t.Context(), second))
	for folder, want := range map[string]string{".": "PG_VERSION backup_label tablespace_map", "base/5": "1 2 3 anew", "base": "", "pg_tblspc/7/PG_17/5": "4"} {
		if got := strings.Join(must(tree.List(t.Context(), folder)), " "); got != want {
			t.Errorf("%s has %q", folder, got)
		}
	}
	if tree.TablespaceLocation(7) != "/far" || tree.TablespaceLocation(8) != "" {
		t.Errorf("the tablespace is at %q", tree.TablespaceLocation(7))
	}
}

func TestLostPiecesAreErrors(t *testing.T) {
	for _, c := range []struct {
		damage      func(*scene)
		name, words string
	}{
		{func(s *scene) { s.remove(full, "tar_partitions/part_001.tar") }, "base/5/2", "part_001.tar\" is missing"},
		{func(s *scene) { s.remove(second, "tar_partitions/backup_label.tar") }, "backup_label", "lack \"backup_label\""},
		{func(s *scene) { s.remove(second, "tar_partitions/pg_control.tar") }, "global/pg_control", "lack \"global/pg_control\""},
		{func(s *scene) { s.remove(first, "files_metadata.json") }, "base/5/1", "files_metadata.json\" is missing"},
		{func(s *scene) { s.write(path.Join(backupsFolder, first, "files_metadata.json"), []byte("{")) }, "base/5/1", "damaged file"},
		{func(s *scene) { s.write(path.Join(backupsFolder, first, "files_metadata.json"), []byte("{}")) }, "base/5/1", "no list of files"},
		{func(s *scene) { s.writePart(first, "part_001.tar", members{}.tar()) }, "base/5/1", "lack \"base/5/1\""},
		{func(s *scene) { s.writePart(first, "part_002.tar.lzo", nil) }, "base/5/1", "lzo"},
		{func(s *scene) { s.backup(first, full, members{"/base/5/1": []byte("wi2U and more bytes")}) }, "base/5/1", "no version"},
		{func(s *scene) { s.backup(first, full, members{"/base/5/1": incrementOf("a")[:100]}) }, "base/5/1", "has 100 bytes"},
		{func(s *scene) { s.backup(first, full, members{}) }, "base/5/1", "a delta of it needs"},
		{func(s *scene) { s.backup(full, "", members{"/base/5/2": nil}) }, "base/5/2", "only the changes"},
		{func(s *scene) { s.remove("", full+sentinelSuffix) }, "base/5/1", "it is unfinished"},
		{func(s *scene) { s.writeSentinel(full, map[string]any{"LSN": 1}) }, "base/5/1", "another backup has replaced"},
		{func(s *scene) { s.writeSentinel(second, map[string]any{"Version": 3}) }, "base/5/1", "version 3"},
		{func(s *scene) { s.writeSentinel(second, map[string]any{"LSN": "x"}) }, "base/5/1", "sentinel is damaged"},
		{func(s *scene) { s.backup(second, "base_00000001", nil) }, "base/5/1", "which is gone"},
		{func(s *scene) { s.backup(first, second, nil) }, "base/5/1", "builds on itself"},
	} {
		s := newChain(t)
		c.damage(s)
		s.expectError(second, c.name, c.words)
	}
}

func TestPlacesAndCatalog(t *testing.T) {
	s := newChain(t)
	s.writePart("base_0000000A0000000000000009", "part_001.tar", nil)
	for folder, want := range map[string]string{"": "", backupsFolder: "", path.Join(backupsFolder, first): first} {
		r, label, err := Format(t.Context(), s.place(folder))
		backups := must(must(r, err).Backups(t.Context()))
		slices.SortFunc(backups, func(a, b repository.Backup) int { return strings.Compare(a.Label, b.Label) })
		if label != want || len(backups) != 4 || backups[0].Kind != repository.Full || backups[3].Unusable != "it is unfinished" {
			t.Fatalf("%q gives %q and %+v", folder, label, backups)
		}
		b := backups[2]
		if b.Kind != repository.Incremental || b.Parent != first || b.Timeline != 10 || b.SystemID != 7725967716974473847 || b.Ended.Year() != 2027 || b.Unusable != "" {
			t.Errorf("a delta is %+v", b)
		}
	}
	if r, _, err := Format(t.Context(), s.place("..")); r != nil || err != nil {
		t.Errorf("another folder gives %v, %v", r, err)
	}
	place := s.place("")
	place.Stanza = "shop"
	_, _, err := Format(t.Context(), place)
	expectError(t, err, "no stanza")
}

func TestOldSentinel(t *testing.T) {
	s := newChain(t)
	files := s.backup(first, full, members{"/base/5/1": incrementOf(" Z")}).Files
	s.remove(first, "files_metadata.json")
	s.writeSentinel(first, map[string]any{"LSN": 9, "DeltaFrom": full, "DeltaFromLSN": len(full), "Files": files})
	s.write(path.Join(backupsFolder, first, "metadata.json"), []byte(`{"finish_time":"2020-01-01T00:00:00Z"}`))
	s.expect(first, "base/5/1", pages("aZ"))
	if !slices.ContainsFunc(must(s.open().Backups(t.Context())), func(b repository.Backup) bool { return b.Ended.Year() == 2020 }) {
		t.Error("its time is not known")
	}
}

func TestBackupWithNoList(t *testing.T) {
	s := newChain(t)
	s.remove(full, "files_metadata.json")
	more := members{"/base/5/9": pages("q"), "/global/pg_control": []byte("too early")}.tar()
	s.writePart(full, "part_002.tar", more)
	s.writeSentinel(full, map[string]any{"Version": 2, "LSN": 9, "FilesMetadataDisabled": true, "CompressedSize": 16 * page.Size})
	s.expect(full, "base/5/9", pages("q"))
	s.expect(full, "global/pg_control", []byte("control"))
	if _, err := s.read(full, "base/5/8"); !source.IsMissing(err) {
		t.Errorf("another file gives %v", err)
	}
	s.remove(full, "tar_partitions/part_002.tar")
	s.expectError(full, "base/5/9", "that were written")
}

func TestStreamedBackupHasUnclosedParts(t *testing.T) {
	s := newScene(t)
	s.suffix, s.pack = ".br", packBrotli
	s.writePart(full, "part_001.tar", members{"backup_label": []byte("label")}.tar()[:tarscan.BlockSize+len("label")])
	s.writePart(full, controlPart, members{"global/pg_control": pages("c")}.tar()[:tarscan.BlockSize+page.Size])
	s.write(path.Join(backupsFolder, full, "files_metadata.json"), []byte(`{"Files":{"backup_label":{},"base/5/1":{}}}`))
	s.writeSentinel(full, map[string]any{"Version": 2, "LSN": 9})
	s.expect(full, "backup_label", []byte("label"))
	s.expect(full, "global/pg_control", pages("c"))
	s.expectError(full, "base/5/1", "lack")
}

func TestArchiveListing(t *testing.T) {
	s := newChain(t)
	want := []string{"00000002.history.lz4", "00000003.history", "000000030000000000000007.br", "000000030000000000000008.partial.lzma", "000000030000000000000009.lzo"}
	for _, name := range append([]string{
		"000000020000000000000009.lz4", "000000030000000000000006.lz4", "000000030000000000000007.00000028.backup.lz4",
		"000000030000000000000010_delta.lz4", "000000030000000000000007.json",
	}, want...) {
		s.write(path.Join(walFolder, name), []byte("x"))
	}
	archive := must(s.open().Archive(t.Context(), full))
	for from, count := range map[string]int{"000000030000000000000007": len(want), strings.Repeat("F", 24): 2} {
		var got []string
		for _, object := range must(archive.List(t.Context(), repository.Segments{From: from})) {
			got = append(got, object.Name())
		}
		if !slices.Equal(got, want[:count]) {
			t.Errorf("from %s it has %v", from, got)
		}
	}
	_, err := archive.Read(t.Context(), must(archive.List(t.Context(), repository.Segments{From: "000000030000000000000009"}))[2])
	expectError(t, err, "lzo")
}

func FuzzIncrement(f *testing.F) {
	f.Add(incrementOf(""))
	f.Add(incrementOf("a cd "))
	f.Fuzz(func(t *testing.T, data []byte) {
		i, err := decodeIncrement(int64(len(data)), func(offset, length int64) ([]byte, error) { return data[offset:][:length], nil })
		if err != nil {
			return
		}
		wanted := min(i.fileSize, 64*page.Size)
		from := locate([]increment{i}, []repository.Span{{Length: wanted}})
		times := make([]byte, wanted/page.Size)
		for _, span := range from.changed[0] {
			if span.End() > int64(len(data)) {
				t.Fatalf("%+v is not in %d bytes", span, len(data))
			}
			from.unchanged = append(from.unchanged, repository.Span{Offset: i.fileOffset(span.Offset), Length: span.Length})
		}
		for _, span := range from.unchanged {
			for at := span.Offset; at < span.End(); at += page.Size {
				times[at/page.Size]++
			}
		}
		if bytes.Count(times, []byte{1}) != len(times) {
			t.Errorf("the pages come %v times", times)
		}
	})
}
