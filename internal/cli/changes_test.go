package cli

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// demoAccident is the transaction that deletes the 4 orders of customer 7, and their 10 items.
const demoAccident = "822"

func TestChangesOfTheDemo(t *testing.T) {
	t.Parallel()
	o := run(t, "changes", "--demo", "--table", "PRODUCTS", "--where", "id = 40")
	if _, line, _ := strings.Cut(o.stdout, "+00  "); o.status != statusDone || line != "821  update  shop.public.products  id=40  price: 43.95 -> 44.95\n" {
		t.Errorf("one row's history is %+v", o)
	}
	o = run(t, "changes", "--demo", "--xid", demoAccident, "--table", "orders", "--format", "JSONL")
	lines := strings.Split(strings.TrimSpace(o.stdout), "\n")
	var first map[string]json.RawMessage
	must(t, json.Unmarshal([]byte(lines[0]), &first))
	if len(lines) != 4 || len(first) != 9 || string(first["xid"]) != demoAccident || string(first["operation"]) != `"delete"` || string(first["new"]) != "null" {
		t.Errorf("the deleted orders are %+v", o)
	}
	run(t, "changes", "--demo", "--table", "order").wantError(t, `Did you mean "orders"`)
	run(t, "changes", "--demo", "--xid", "99999").wantError(t, "no commit of transaction 99999")
	run(t, "changes", "--demo", "--table", "orders", "--where", "nope = 1").wantError(t, "nope")
}

func TestChangesInSQL(t *testing.T) {
	t.Parallel()
	for sql, want := range map[string]string{
		`SELECT xid, "table", operation, count(*) FROM pgsift_changes() GROUP BY 1, 2, 3 ORDER BY 1, 2`: "821\tproducts\tupdate\t5\n822\torder_items\tdelete\t10\n" +
			"822\torders\tdelete\t4\n823\tcustomers\tupdate\t1\n",
		`SELECT count(*) FROM pgsift_changes('orders') c JOIN pgsift_at('orders', 'before:822') o ON to_jsonb(o) = c.old`: "4\n",
		`SELECT old ->> 'price', new ->> 'price' FROM pgsift_changes('public.products') LIMIT 1`:                          "43.95\t44.95\n",
		`SET pgsift.until = 'before:822'; SELECT count(*) FROM pgsift_changes()`:                                          "5\n",
	} {
		run(t, "query", "--demo", "--format", "copy", "-c", sql).wantOutput(t, want)
	}
	run(t, "query", "--demo", "-c", "SELECT * FROM pgsift_changes('orders', 1)").wantError(t, "one table's name")
}

func TestUndoOfTheDemo(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "undo.sql")
	run(t, "undo", "--demo", demoAccident, "-o", path).wantStatus(t, statusDone, "insert 10 rows", "insert 4 rows")
	script, err := os.ReadFile(path)
	must(t, err)
	if printed := run(t, "undo", "--demo", demoAccident+","); printed.stdout != string(script) {
		t.Errorf("the script differs on standard output: %.300v", printed)
	}
	run(t, "undo", "--demo", demoAccident, "-o", path).wantError(t, "--force")
	run(t, "undo", "--demo", demoAccident, "--table", "orders", "--where", "id = 4765").wantStatus(t, statusDone, "insert 1 row ")
	run(t, "undo", "--demo").wantStatus(t, statusUsage, "pgsift history")
	run(t, "undo", "--demo", demoAccident, "--on-conflict", "merge").wantStatus(t, statusUsage, "fail, skip or overwrite")
}
