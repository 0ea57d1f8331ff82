package pgwire

import (
	"context"
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/demo"
	"github.com/pgsift/pgsift/internal/pgtest/differential"
)

// BenchmarkRoundTrip includes the client's time and allocations.
func BenchmarkRoundTrip(b *testing.B) {
	src, err := demo.Open()
	must(b, err)
	c := connect(b, serve(b, differential.EngineOn(b, src), Config{}).conninfo("dbname=shop"))
	const byKey = "SELECT * FROM orders WHERE id = "
	for name, sql := range map[string]string{"constant": "SELECT $1::int", "key": byKey + "$1", "table": "SELECT * FROM orders WHERE id <> $1"} {
		_, err := c.Prepare(b.Context(), name, sql, nil)
		must(b, err)
	}
	run := func(name string, query func(key string) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for i := 0; b.Loop(); i++ {
				must(b, query(strconv.Itoa(i%1000)))
			}
		})
	}
	prepared := func(name string) func(string) error {
		return func(key string) error {
			_, err := c.ExecPrepared(context.Background(), name, [][]byte{[]byte(key)}, nil, nil).Close()
			return err
		}
	}
	run("constant", prepared("constant"))
	run("key", prepared("key"))
	run("key-simple", func(key string) error { return c.Exec(context.Background(), byKey+key).Close() })
	run("table", prepared("table"))
}
