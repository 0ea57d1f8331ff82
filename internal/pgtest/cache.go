package pgtest

import (
	"log"
	"os"
	"testing"
)

// MainWithOwnCache runs a package's tests with a default cache folder that is theirs alone, and removes it afterwards.
func MainWithOwnCache(m *testing.M) {
	cache, err := os.MkdirTemp("", "pgsift-cache-")
	if err == nil {
		err = os.Setenv("XDG_CACHE_HOME", cache)
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache) //nolint:errcheck // The tests are over.
	m.Run()
}
