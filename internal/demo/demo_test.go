package demo

import (
	"path"
	"strings"
	"testing"
)

func TestArchiveHoldsOneSmallCleanDatabase(t *testing.T) {
	if len(archive) > 3_000_000 {
		t.Errorf("the archive has %d bytes", len(archive))
	}
	src, err := Open()
	if err != nil {
		t.Fatal(err)
	}
	if !src.Control().Checksums {
		t.Error("the cluster has no checksums")
	}
	files, err := unpack()
	if err != nil {
		t.Fatal(err)
	}
	databases := map[string]bool{}
	for name := range files {
		if strings.HasPrefix(name, "base/") {
			databases[path.Dir(name)] = true
		}
	}
	if len(databases) != 1 {
		t.Errorf("the archive has the databases %v, want one", databases)
	}
}
