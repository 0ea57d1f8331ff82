package spelling

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	names := []string{"orders", "order_items", "customers", "id", "cat", "bat", "größe"}
	for name, want := range map[string]string{
		"order": "orders", "ORDERS": "orders", "odrers": "orders", "orderitem": "order_items", "custommmers": "customers",
		"di": "id", "hat": "bat", "grösse": "größe", "invoices": "", "x": "", "": "",
	} {
		if got := Nearest(name, slices.Values(names)); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", name, got, want)
		}
	}
}
