package image_test

import (
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.MainWithOwnCache(m) }
