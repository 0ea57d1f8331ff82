package cli

import (
	"os"
	"strings"
	"testing"
)

// TestRecoveringRows runs the commands of each way in docs/recovering-rows.md, after a mistake of its own.
func TestRecoveringRows(t *testing.T) {
	page, err := os.ReadFile("../../docs/recovering-rows.md")
	must(t, err)
	ways := strings.Split(string(page), "\n## ")[1:]
	// This leaves multixacts in some rows, and a subtransaction's xid in the others.
	const underSavepoint = "DO $$ BEGIN PERFORM FROM orders WHERE id < 500 FOR UPDATE; " +
		"BEGIN DELETE FROM orders WHERE id % 3 = 1; EXCEPTION WHEN division_by_zero THEN END; END $$"
	mistakes := []string{underSavepoint, "UPDATE orders SET total = 0, note = NULL WHERE id > 99", "DROP TABLE order_items", "DELETE FROM orders WHERE id % 3 = 0"}
	if len(ways) != len(mistakes) {
		t.Fatalf("the page has %d ways", len(ways))
	}
	shop := startLiveShop(t)
	for i, way := range ways {
		shop.loseAndRecover(t, command(t).Path, mistakes[i], shellExamples(way))
	}
}
