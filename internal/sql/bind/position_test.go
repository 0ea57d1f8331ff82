package bind_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pgsift/pgsift/internal/base/sqlstate"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// checkPositions requires that errors point where the server's do.
func checkPositions(t *testing.T, pair *differential.Pair) {
	for _, sql := range []string{
		"SELECT 1 +",
		"SELECT FROM WHERE",
		"SELECT 'é', 'open",
		"SELECT 'é日本', nothing FROM edge",
		"SELECT id FROM nothing",
		"SELECT e.id FROM edge",
		"SELECT id, t + 1 FROM edge",
		"SELECT id, nothing(id) FROM edge",
		"SELECT id FROM edge WHERE id = 'x'",
		"SELECT id FROM edge WHERE id + 1",
		"SELECT id FROM edge WHERE b AND abs(id)",
		"SELECT id FROM edge WHERE id IN (1, 'x')",
		"SELECT id FROM edge WHERE id IN (1, t)",
		"SELECT id FROM edge WHERE count(*) > 1",
		"SELECT id::nothing FROM edge",
		"SELECT id::uuid FROM edge",
		"SELECT CAST(id AS uuid) FROM edge",
		"SELECT 'x'::date",
		"SELECT b, t FROM edge GROUP BY b",
		"SELECT id FROM edge ORDER BY 2",
		"SELECT id FROM edge ORDER BY j",
		"SELECT j FROM edge GROUP BY j",
		"SELECT DISTINCT id, j FROM edge",
		"SELECT DISTINCT id FROM edge ORDER BY i4 + 1",
		"SELECT coalesce(id, t) FROM edge",
		"SELECT CASE WHEN b THEN id ELSE t END FROM edge",
		"SELECT sum(count(*)) FROM edge",
		"SELECT id FROM edge LIMIT id",
		"SELECT id COLLATE \"C\" FROM edge",
	} {
		theirs, fromServer := errors.AsType[*pgconn.PgError](pair.Expect(sql).Err())
		_, err := differential.Query(t.Context(), pair.Ours, sql)
		if !fromServer || err == nil {
			t.Errorf("%s\n  did not fail on both sides", sql)
			continue
		}
		want := len(string([]rune(sql)[:theirs.Position-1])) + 1
		if ours := sqlstate.From(err); ours.Position != want || string(ours.Code) != theirs.Code {
			t.Errorf("%s\n  %s at byte %d, want %s at %d", sql, ours.Code, ours.Position, theirs.Code, want)
		}
	}
}
