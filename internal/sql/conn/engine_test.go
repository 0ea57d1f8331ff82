package conn_test

import (
	"testing"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
	"github.com/pgsift/pgsift/internal/sql/guc"
	"github.com/pgsift/pgsift/internal/storage/source"
)

func TestClientsStayUnderTheOperatorsMemoryLimit(t *testing.T) {
	// The backup alone needs no replay, which would take a share of the limit.
	files, err := demo.Files()
	if err != nil {
		t.Fatal(err)
	}
	src, err := source.New(source.InMemory("demo", files))
	if err != nil {
		t.Fatal(err)
	}
	engine := differential.EngineOn(t, src)
	engine.LimitMemory(64 << 20)
	requireLimit := func(after string, megabytes int64) {
		t.Helper()
		if got := engine.Pool().Stats().Limit(); got != megabytes<<20 {
			t.Errorf("after %s the limit is %d, want %d MB", after, got, megabytes)
		}
	}
	if _, err := engine.Accept("", "", []guc.Assignment{{Name: "PGSIFT.memory_limit", Value: "65MB"}}); !sqlstate.Is(err, sqlstate.InvalidParameterValue) {
		t.Errorf("a higher limit at login gave %v", err)
	}
	client, err := engine.Accept("", "", []guc.Assignment{{Name: "pgsift.memory_limit", Value: "32MB"}})
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range []struct {
		sql       string
		refused   bool
		megabytes int64
	}{
		{"SET pgsift.memory_limit = '65MB'", true, 32},
		{"SELECT set_config('pgsift.memory_limit', '1TB', false)", true, 32},
		{"SET pgsift.pool_retain = '1TB'", false, 32},
		{"SET pgsift.memory_limit = '64MB'", false, 64},
		{"RESET pgsift.memory_limit", false, 32},
		{"BEGIN; SET LOCAL pgsift.memory_limit = '8MB'", false, 8},
		{"COMMIT", false, 32},
		{"SELECT set_config('pgsift.memory_limit', '2MB', false)", false, 2},
	} {
		if _, err := differential.Query(t.Context(), client, step.sql); (err != nil) != step.refused {
			t.Errorf("%s gave %v", step.sql, err)
		}
		requireLimit(step.sql, step.megabytes)
	}
	client.Close()
	requireLimit("the client left", 64)
}
