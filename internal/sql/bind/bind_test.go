package bind_test

import (
	"path/filepath"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

func TestAgainstServer(t *testing.T) {
	cluster := differential.Build(t, differential.ReadFile(t, "testdata/edge.sql"))
	files, err := filepath.Glob("testdata/*.queries")
	if err != nil || len(files) == 0 {
		t.Fatalf("no query files: %v", err)
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) { cluster.Connect(t, "postgres").CheckFile(t, file) })
	}
	t.Run("positions", func(t *testing.T) { checkPositions(t, cluster.Connect(t, "postgres")) })
	t.Run("limits", func(t *testing.T) { checkLimits(t, cluster.Connect(t, "postgres")) })
}

func TestEnglishDatabase(t *testing.T) {
	if path := pgtest.LocalePath(t); path != "" {
		t.Setenv("LOCPATH", path)
	}
	cluster := differential.Build(t, differential.ReadFile(t, "testdata/edge.sql"), pgtest.Locale("en_US.UTF-8"))
	for _, file := range []string{"testdata/collations.queries", "testdata/text.queries"} {
		cluster.Connect(t, "postgres").CheckFile(t, file)
	}
}
