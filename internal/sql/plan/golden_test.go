package plan_test

import (
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest/planfile"
)

func TestGolden(t *testing.T) { planfile.Run(t, "testdata") }
