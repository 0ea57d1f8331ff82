package pgsift_test

import (
	"database/sql"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/pgsift/pgsift"
)

// backup is the demo cluster in a checkout. A data directory or a pg_basebackup opens the same way.
const backup = "internal/demo/shop.tar.zst"

func Example() {
	cluster, err := pgsift.Open(backup)
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(cluster.Connector("shop"))

	rows, err := db.Query("SELECT id, placed_at, total FROM orders WHERE customer_id = $1 ORDER BY id LIMIT 2", 42)
	if err != nil {
		log.Fatal(err)
	}
	for rows.Next() {
		var id int
		var placed time.Time
		var total string
		if err := rows.Scan(&id, &placed, &total); err != nil {
			log.Fatal(err)
		}
		fmt.Println(id, placed.Format(time.DateOnly), total)
	}
	if err := errors.Join(rows.Err(), db.Close(), cluster.Close()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 3345 2024-04-09 120.85
	// 4551 2024-05-15 135.90
}

func ExampleError() {
	cluster, err := pgsift.Open(backup)
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(cluster.Connector("shop"))

	_, err = db.Exec("SELECT count(*) FROM ordres")
	if failure, ok := errors.AsType[*pgsift.Error](err); ok {
		fmt.Println(failure.SQLState(), failure.Hint())
	}
	if err := errors.Join(db.Close(), cluster.Close()); err != nil {
		log.Fatal(err)
	}
	// Output: 42P01 Did you mean public.orders?
}
