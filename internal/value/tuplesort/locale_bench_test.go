//go:build cgo && linux

package tuplesort

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
	"github.com/pgsift/pgsift/internal/value/collation"
	"github.com/pgsift/pgsift/internal/value/types"
)

func BenchmarkLocales(b *testing.B) {
	if path := pgtest.LocalePath(b); path != "" {
		b.Setenv("LOCPATH", path)
	}
	for _, spec := range []collation.Spec{
		{Name: "libc", Provider: 'c', Collate: "en_US.UTF-8", Deterministic: true},
		{Name: "icu", Provider: 'i', Locale: "en-US", Deterministic: true},
	} {
		for _, c := range []struct {
			name, format string
			values       int
		}{
			{"hashes", "%016x", 1 << 62},
			{"shared-start", "https://example.com/a/long/way/down/%d", 1e9},
			{"duplicates", "%d is one of a few categories", 100},
		} {
			b.Run(spec.Name+"/"+c.name, func(b *testing.B) {
				w := newWorkload(b, types.Text, 2, func(random *rand.Rand, _ int) types.Datum {
					return types.Datum{Bytes: fmt.Appendf(nil, c.format, random.IntN(c.values))}
				})
				w.config.Keys[0].Collation, w.config.Offset = collation.New(spec), 0
				w.run(b, 1<<30)
			})
		}
	}
}
