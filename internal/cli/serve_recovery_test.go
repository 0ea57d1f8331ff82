package cli

import (
	"os"
	"strconv"
	"strings"
	"testing"
)

// TestRecoveringRows runs the commands of each way in docs/recovering-rows.md, after a DELETE of its own.
func TestRecoveringRows(t *testing.T) {
	page, err := os.ReadFile("../../docs/recovering-rows.md")
	must(t, err)
	ways := strings.Split(string(page), "\n## ")[1:]
	if len(ways) != 2 {
		t.Errorf("the page has %d ways", len(ways))
	}
	shop := startLiveShop(t)
	for i, way := range ways {
		shop.loseAndRecover(t, command(t).Path, "id % 3 = "+strconv.Itoa(i), shellExamples(way))
	}
}
