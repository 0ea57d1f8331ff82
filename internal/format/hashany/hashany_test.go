package hashany

import (
	"strconv"
	"testing"

	"github.com/pgsift/pgsift/internal/pgtest"
)

func TestAgainstServer(t *testing.T) {
	result, err := pgtest.Start(t).Connect(t, "postgres").Query(`
		select t, hashtext(t) from generate_series(0, 99) n, left(repeat(md5(n::text), 4), n / 2) a, concat(a, repeat('é', n % 2)) t`)
	if err != nil || len(result.Rows) == 0 {
		t.Fatalf("%d rows, %v", len(result.Rows), err)
	}
	for _, row := range result.Rows {
		if got := strconv.Itoa(int(int32(Sum([]byte(*row[0]))))); got != *row[1] {
			t.Errorf("the hash of %q is %s, want %s", *row[0], got, *row[1])
		}
	}
}
